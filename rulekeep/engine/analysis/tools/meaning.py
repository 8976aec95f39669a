"""Which effects a tool has, by the words of its name, the names of its arguments and its annotations."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from rulekeep.engine.analysis.arguments import Arguments
from rulekeep.engine.analysis.services import KINDS
from rulekeep.engine.analysis.tools.names import Clause, ToolName, Verb, clauses, phrase
from rulekeep.engine.analysis.words import singular, words_of
from rulekeep.rules.data import load_toml
from rulekeep.rules.value import value

HOSTS = load_toml(__package__, "hosts.toml")

_HOST_TOOLS = {tool: effect for effect, tools in HOSTS["effects"].items() for tool in tools.split()}
_STANDALONE = frozenset(HOSTS["standalone"].split())
_BETWEEN_AGENTS = frozenset(HOSTS["between_agents"].split())
_IN_FILES = frozenset(HOSTS["in_files"].split())
_OTHER = {"read": "other.read", "delete": "other.delete", "run": "unknown", "": "unknown"}
_LONGEST_ACTION = 40


@value
class Meaning:
    """An effect's name, or `file.search`, `file.glob` or `file.copy`, with the facts that the name gives."""

    effect: str
    facts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    certain: bool = True


@dataclass(frozen=True, slots=True)
class _Thing:
    nouns: frozenset[str]
    kinds: frozenset[str]
    implied: frozenset[str]
    needs: frozenset[str]
    unless: frozenset[str]
    medium: str
    does: Mapping[str, str]

    def effects(self, verb: Verb, hints: frozenset[str]) -> str | None:
        """What the verb does to this thing; None if the thing is not meant or takes no such verb."""
        if self.unless & hints or (self.needs and not self.needs & hints):
            return None
        return self.does.get(verb.word, self.does.get(verb.kind))


def _load_things() -> tuple[list[_Thing], _Thing]:
    entries: list[dict[str, Any]] = load_toml(__package__, "things.toml")["thing"]
    named = {entry["name"]: entry for entry in entries if "name" in entry}

    def thing(entry: dict[str, Any]) -> _Thing:
        tables: list[dict[str, str]] = [
            named[entry["like"]]["does"] if "like" in entry else {},
            entry.get("does", {}),
        ]
        does = {verb: to for table in tables for verbs, to in table.items() for verb in verbs.split() or [""]}
        nouns, kinds, implied, needs, unless = (
            frozenset(entry.get(key, "").split()) for key in ("nouns", "kinds", "implied", "needs", "unless")
        )
        return _Thing(nouns, kinds, implied, needs, unless, entry.get("medium", ""), does)

    return [thing(entry) for entry in entries], thing(named["file"])


_THINGS, _FILE = _load_things()


def meanings(name: ToolName, args: Arguments, annotations: Mapping[str, Any]) -> list[Meaning]:
    if name.full in _BETWEEN_AGENTS and not _leaves_the_team(args):
        return []
    if not name.server and (effect := _HOST_TOOLS.get(name.joined)) is not None:
        on_no_file = effect in ("file.read", "file.modify", "file.overwrite") and not args.fields("path")
        if not on_no_file:
            return [Meaning(_refined(effect, args))] if effect else []
    found = {m.effect: m for clause in _clauses(name, args) for m in _of(clause, name, args)}
    if name.joined == "search" and not name.server:
        found["web.search"] = Meaning("web.search", certain=False)
    return [annotated for meaning in found.values() for annotated in _annotated(meaning, annotations)]


def _leaves_the_team(args: Arguments) -> bool:
    return bool(args.fields("channel")) or any(set(to) & set("@+#") for to in args.strings("to"))


def named_facts(name: ToolName, args: Arguments) -> Mapping[str, tuple[str, ...]]:
    """The facts that the name gives, for effects that were declared."""
    found = meanings(name, args, {})
    return found[-1].facts if found else {}


def _clauses(name: ToolName, args: Arguments) -> Sequence[Clause]:
    """The name's clauses. Where its verb says little, an `action` argument supplies one."""
    found = name.clauses
    action = args.first("action")
    if (
        found[0].is_vague
        and 0 < len(action) <= _LONGEST_ACTION
        and (told := clauses(phrase(action))[0]).verb.word
    ):
        nouns = found[0].objects or tuple(map(singular, name.words))
        return [Clause(told.verb, told.objects + nouns, told.others + found[0].others)]
    return found


def _of(clause: Clause, name: ToolName, args: Arguments) -> Iterator[Meaning]:
    hints = name.hints | set(clause.objects) | {f"@{key}" for key in args.names}
    verb = clause.verb
    effects, medium = "other", ""
    for thing in _candidates(clause, name, args):
        if (found := thing.effects(verb, hints)) is not None:
            effects, medium = found, thing.medium
            break
    media = (
        thing.medium for thing in _THINGS if thing.medium and not thing.needs and thing.nouns & name.hints
    )
    served = any(KINDS[service] in ("chat", "sms") for service in name.services)
    medium = "" if served else medium or next((m for m in media if m != "social" or "post" not in hints), "")
    facts = {
        "verb": _verbs(verb, args) + (("share",) if _shares(verb, hints) else ()),
        "object": _objects(clause, name),
        "service": tuple(dict.fromkeys(filter(None, [*name.services, name.server]))),
        "medium": (medium,) if medium else (),
    }
    for effect in effects.split():
        other = "other.read" if verb.word == "open" else _OTHER.get(verb.kind, "other.change")
        yield Meaning(_refined(other if effect == "other" else effect, args), facts)


def _verbs(verb: Verb, args: Arguments) -> tuple[str, ...]:
    """Adding is creating, and setting the status to `cancelled` is cancelling."""
    states = args.strings("state") if verb.kind == "change" else []
    told = (HOSTS["state_verbs"].get(state.lower(), "") for state in states)
    return tuple(dict.fromkeys(filter(None, [verb.word, "create" if verb.kind == "create" else "", *told])))


def _shares(verb: Verb, hints: frozenset[str]) -> bool:
    """Whether a tool gives others access to a document without saying "share"."""
    sharing = {key: frozenset(words.split()) for key, words in HOSTS["sharing"].items()}
    gives = verb.word in sharing["verbs"]
    return gives and bool(hints & sharing["access"]) and bool(hints & sharing["documents"])


def _objects(clause: Clause, name: ToolName) -> tuple[str, ...]:
    """`update_order_status` changes an order too, but `delete_order_note` deletes none."""
    nouns = clause.objects or clause.others or tuple(map(singular, name.context[-1:]))
    return (
        nouns[:1] if clause.verb.kind in ("delete", "create") else tuple(dict.fromkeys(nouns + clause.others))
    )


def _candidates(clause: Clause, name: ToolName, args: Arguments) -> Iterator[_Thing]:
    """The things that the tool may work on, the likeliest first."""
    implied = [thing for thing in _THINGS if clause.verb.word in thing.implied]
    if clause.verb.word in ("draft", "refund"):
        yield from implied
    for noun in (*clause.objects, *clause.others):
        if clause.verb.kind == "send" and noun in clause.objects[1:]:
            yield from (thing for thing in _THINGS if noun in thing.nouns and thing.medium)
            continue  # `send_payment_reminder` pays nothing.
        yield from (thing for thing in _THINGS if noun in thing.nouns)
        if noun in _STANDALONE and clause.verb.kind != "send":
            kinds = {KINDS[service] for service in name.services} & {"infra"}
            yield from (thing for thing in (*implied, *_THINGS) if thing in implied or thing.kinds & kinds)
            return
    kinds = {KINDS[service] for service in name.services} | (name.hints & {"rulekeep"})
    yield from (thing for thing in _THINGS if thing.kinds & kinds)
    yield from implied
    yield from (thing for noun in name.context for thing in _THINGS if singular(noun) in thing.nouns)
    yield from _by_arguments(clause, args)


def _by_arguments(clause: Clause, args: Arguments) -> Iterator[_Thing]:
    on_files = args.fields("path") or (args.fields("source") and args.fields("destination"))
    saves = clause.verb.word in HOSTS["saving"].split()
    if on_files and not args.fields("url") and (saves or _IN_FILES.issuperset(clause.objects)):
        yield _FILE
    told = {key.removesuffix("id").removesuffix("name") for key in args.names}
    nouns = told & (
        {"url", "table", "collection"} if clause.objects else {"url", "message", "event", "branch"}
    )
    if nouns & {"table", "collection"}:
        nouns = {"row"}
    follows = clause.verb.kind in ("read", "run", "send", "") or args.fields("method")
    if clause.objects and not follows:
        nouns.discard("url")
    elif args.fields("method") and args.fields("url"):
        nouns.add("url")
    if "message" in nouns and "messageid" not in args.names:
        nouns.remove("message")
    yield from (thing for thing in _THINGS if thing.nouns & nouns)


def _refined(effect: str, args: Arguments) -> str:
    for refinement in _refinements_of(effect):
        for state in args.strings("state"):
            if "".join(words_of(state[:_LONGEST_ACTION])) in refinement.get("state", "").split():
                return refinement["to"]
        if is_set(refinement.get("settings", ""), args):
            return refinement["to"]
    return effect


@cache
def _refinements_of(effect: str) -> list[dict[str, str]]:
    return [refinement for refinement in HOSTS["refinement"] if effect in refinement["of"].split()]


def is_set(settings: str, args: Arguments) -> bool:
    """Whether one of the settings, written `key=value`, is among the arguments."""
    return any(args.setting(key) == wanted for key, wanted in _pairs(settings))


@cache
def _pairs(settings: str) -> list[list[str]]:
    return [setting.split("=") for setting in settings.split()]


def _annotated(meaning: Meaning, annotations: Mapping[str, Any]) -> Iterator[Meaning]:
    """Annotations fill in what the name leaves open. They never take away a change that the name tells."""
    read_only, destructive = annotations.get("readOnlyHint"), annotations.get("destructiveHint") is True
    if meaning.effect == "unknown" and read_only is True:
        yield Meaning("other.read", meaning.facts)
    elif (
        meaning.effect in ("unknown", "other.read")
        and read_only is not True
        and (destructive or read_only is False)
    ):
        yield Meaning("other.change", meaning.facts)
        if destructive:
            yield Meaning("other.delete", meaning.facts, certain=False)
    else:
        yield meaning
