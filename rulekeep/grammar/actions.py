"""Compose a verb, its objects and their modifiers into actions, by the tables of actions.toml."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import cast

from rulekeep.grammar.objects import Object, read_object
from rulekeep.grammar.vocabulary import BRANCHES, COMMANDS, EVERYDAY, Facts, Template, Thing, Verb, templates, thing_named, verb_named  # fmt: skip
from rulekeep.grammar.words import GLUE, TARGETS, Word, Words, has, implied, without
from rulekeep.rules.effects import facts_of, includes
from rulekeep.rules.policies import Action, Bound, Comparison

_CONJUNCTIONS = ("AND", "OR", "COMMA")
_RUNS = ("run", "use", "call", "start", "act", "touch")
_ADDRESSES = ("email", "message", "text", "invite", "pay")
_REFERENTS = (*TARGETS, "BRANCH", "ENV", "SERVICE", "THING")
_MOST_PARTS = 24


@dataclass(frozen=True, slots=True)
class Deed:
    """What some words describe doing."""

    actions: tuple[Action, ...] = ()
    sure: bool = True
    """False if an unread qualifier may narrow it."""
    verb: Word | None = None
    count: int | None = None
    comparison: str = ""
    antecedent: Word | None = None
    """The earlier word that a pronoun was taken to mean."""

    def __bool__(self) -> bool:
        return bool(self.actions)


def compose(words: Words, earlier: Sequence[Words] = (), *, loosely: bool = False) -> Deed:
    """The actions that the words name. `earlier` holds the clauses that "it" may point to, nearest first.

    With `loosely`, unknown words do not matter where the verb says enough: "commit the tooltip fix".
    That suits a request, and never a prohibition, which they could narrow.
    """
    parts = _parts(words)
    deeds: list[Deed] = []
    for at in range(len(parts)):
        inherited = next((deed.verb for deed in reversed(deeds) if deed.verb), None) or _final_verb(
            parts[at:]
        )
        readings = (_with_antecedent(part, inherited, earlier, loosely) for part in _completions(parts, at))
        deeds.append(next(filter(None, readings), Deed(verb=_opening_verb(parts[at]))))
    found = [deed for deed in deeds if deed]
    if not found:
        return Deed()
    return replace(
        found[0],
        actions=merged([action for deed in found for action in deed.actions]),
        sure=all(deed.sure for deed in found),
        antecedent=next((deed.antecedent for deed in found if deed.antecedent), None),
    )


def merged(actions: Sequence[Action]) -> tuple[Action, ...]:
    """Without repeats, and with actions that differ in a single selector made one."""
    kept: list[Action] = []
    for action in actions:
        for at, other in enumerate(kept):
            if union := _union(other, action):
                kept[at] = union
                break
        else:
            kept.append(action)
    return tuple(kept)


def _union(one: Action, other: Action) -> Action | None:
    facts = [selector.fact for selector in one.where]
    if (one.effect, one.bound, facts) != (other.effect, other.bound, [s.fact for s in other.where]):
        return None
    if sum(one.values(fact) != other.values(fact) for fact in facts) > 1:
        return None
    united = {fact: tuple(dict.fromkeys(one.values(fact) + other.values(fact))) for fact in facts}
    return Action.of(one.effect, **united).model_copy(update={"bound": one.bound})


def _parts(words: Words) -> list[list[Word]]:
    parts: list[list[Word]] = [[]]
    for word in words:
        if word.among(_CONJUNCTIONS):
            parts.append([])
        else:
            parts[-1].append(word)
    return [part for part in parts if part][:_MOST_PARTS]


def _opening_verb(part: Words) -> Word | None:
    return part[0] if "VERB" in part[0] and "plural" not in part[0].forms else None


def _final_verb(parts: Sequence[Words]) -> Word | None:
    """The verb that German puts after all of its objects."""
    return next((part[-1] for part in parts[1:] if "infinitive" in part[-1].forms), None)


def _completions(parts: Sequence[list[Word]], at: int) -> Iterator[list[Word]]:
    """A part with the words that it may share with its neighbours, and then by itself.

    In "read or edit .env" the first verb shares the object, and in "files or folders in src/" the first
    noun shares the place.
    """
    part, later = parts[at], parts[at + 1 :]
    if len(part) == 1 and _opening_verb(part):
        if following := next((other for other in later if len(other) > 1), None):
            yield [*part, *following[1:]] if _opening_verb(following) else part
        elif at and "infinitive" in parts[at - 1][-1].forms:
            yield [*parts[at - 1][:-1], *part]
    if later and not has(part, "PREPOSITION", *TARGETS) and not any(map(_opening_verb, later)):
        place = next((index for index, word in enumerate(later[-1]) if "PREPOSITION" in word), None)
        if place and not has(later[-1][:place], "ANYTHING"):
            yield [*part, *later[-1][place:]]
            if not has(later[-1][place:], *_REFERENTS):
                return
    yield part


def _with_antecedent(
    part: list[Word], inherited: Word | None, earlier: Sequence[Words], loosely: bool
) -> Deed:
    pronoun = next((word for word in part if "PRONOUN" in word), None)
    if pronoun and not has(part, "PATH", "HOST", "CHANNEL"):
        at = part.index(pronoun)
        nouns = [word for word in part[at + 1 : at + 2] if "THING" in word]
        for referent in _referents(earlier, nouns) if nouns or _stands_alone(part, at) else ():
            deed = _reading([*part[:at], *referent, *part[at + 1 :]], inherited, loosely=False)
            if deed and not (deed.actions[0].effect == "git.add" and _follows_instruction(referent, earlier)):
                return replace(deed, antecedent=referent[0])
    return _reading(part, inherited, loosely=loosely)


def _stands_alone(part: Words, at: int) -> bool:
    following = part[at + 1 : at + 2]
    return not following or has(following, "PREPOSITION", "VERB", "DETERMINER", "IS", "HAND")


def _follows_instruction(referent: Words, earlier: Sequence[Words]) -> bool:
    """After "fix a.py", the "it" of "don't commit it" is the fix."""
    return any(clause[0].commands for clause in earlier if referent[0] in clause)


def _referents(earlier: Sequence[Words], nouns: Words) -> Iterator[list[Word]]:
    """What a pronoun could stand for. With a noun ("that file"), only a literal will do."""
    for clause in earlier:
        if literals := [word for word in clause if word.among(TARGETS)]:
            yield literals + [word for word in clause if word["THING"] == "file"][:1]
            yield from ([word] for word in literals[:4] if len(literals) > 1)
        for at, word in enumerate(clause[:40] if not nouns else ()):
            if word.among(("THING", "BRANCH", "ENV")) and not (at == 0 and word.commands):
                yield _noun_phrase(clause, at)


def _noun_phrase(clause: Words, at: int) -> list[Word]:
    """The noun at `at` with all that qualifies it, known or not, so that "it" is no wider than the noun."""
    start, stop = at, at + 1
    while start > 0 and not (clause[start - 1].among((*GLUE, "IS", "DONT")) or clause[start - 1].commands):
        start -= 1
    while stop < len(clause) and clause[stop].among(("THING", "NUMBER", "AND")):
        stop += 1
    return without(clause[start:stop], ("AND",))


def _reading(part: list[Word], inherited: Word | None, *, loosely: bool) -> Deed:
    """The way of picking the verb that makes most sense of the part."""
    verbs = _candidates(part, inherited)
    if loosely and part[0].commands and "LIGHT" not in part[0]:
        verbs = [part[0]]
    deeds = [_deed(verb, [word for word in part if word is not verb], loosely=False) for verb in verbs]
    best = max(deeds, key=lambda deed: (bool(deed), deed.sure), default=Deed())
    if best or not loosely:
        return best
    verb = part[-1] if "infinitive" in part[-1].forms else _opening_verb(part)
    return _deed(verb, [word for word in part if word is not verb], loosely=True) if verb else Deed()


def _candidates(part: Words, inherited: Word | None) -> list[Word | None]:
    """What the verb could be, likeliest first. None stands for no verb, as in "no subagents"."""
    own: list[Word | None] = [word for word in part if word.among(("VERB", "DEED"))][:4]  # type: ignore[assignment]
    opener = _opening_verb(part)
    if opener and not opener.among(("THING", "COMMAND")):
        return own
    if inherited:
        return [*own, inherited] if opener and len(part) > 1 and "THING" not in part[1] else [inherited, *own]
    return [*own, implied("VERB", "create"), None] if has(part, "NEW") else [*own, None]


def _deed(word: Word | None, rest: Words, *, loosely: bool) -> Deed:
    verb = verb_named(word["VERB"] or word["DEED"]) if word else None
    rest = [other for other in rest if not (verb and other["DEED"] == verb.name and "THING" not in other)]
    found = read_object(rest, addressed=verb is not None and verb.name in _ADDRESSES)
    if verb and verb.named and len(rest) == 1 and not rest[0].senses:
        found = Object(facts={"name": (f"{rest[0].text}*",)})
        rest = [implied("ANYTHING")]
    if found.flags or (found.commands and (verb is None or verb.name in _RUNS or word and "LIGHT" in word)):
        meant = _commands(found, [word, *rest] if word else rest)
    elif found.commands and verb and verb.named and verb.alone == "":
        found.add("name", *(f"{command}*" for command in found.commands))
        meant = _on_things(verb, found, rest)
    elif found.commands:
        found.add("via", *found.commands)
        meant = (
            _on_things(verb, found, rest)
            if found.things or has(rest, "LIGHT") or (verb and verb.alone)
            else []
        )
    else:
        meant = _on_things(verb, found, rest)
    actions = [action for template in meant if (action := _action(template, found, loosely=loosely))]
    if loosely and verb and (not actions or (found.unread_object and not (verb.alone or found.facts))):
        fallback = (
            verb.request or verb.alone or (verb.blanket if not without(rest, (*GLUE, "NUMBER")) else "")
        )
        actions = [Action.of(effect, **facts) for effect, facts in templates(fallback)]
    elif not loosely and not _is_read(actions, found):
        actions = []
    sure = loosely or not (found.unread_qualifier or (found.unread_object and not _is_exact(found)))
    return Deed(tuple(actions), sure, word, found.count, found.comparison)


def _is_read(actions: Sequence[Action], found: Object) -> bool:
    """Whether the words that were not understood leave the actions clear enough to act on."""
    rare = not any(action.effect in EVERYDAY for action in actions)
    if unread := found.unread_object:
        adjectives = len(unread) <= 2 and all(
            "VERB" not in word or "participle" in word.forms for word in unread
        )
        return adjectives and found.direct and (_is_exact(found) or rare)
    return not found.unread_qualifier or rare or _is_exact(found) or "branch" in found.facts


def _is_exact(found: Object) -> bool:
    return bool(found.commands or found.flags or found.facts.keys() & {"path", "host", "channel"})


def _commands(found: Object, words: Words) -> list[Template]:
    """Running the named commands. A flag with no command holds for any program."""
    if found.flags and not found.commands:
        subcommand = next(
            (f" {w.text.lower()}" for w in words if "SUBCOMMAND" in w and w["VERB"] != "run"), ""
        )
        if subcommand or found.flags[0].startswith("--"):
            found.commands.append(f"*{subcommand}")
        found.unread_qualifier[:] = without(found.unread_qualifier, ("VERB", "DEED"))
    patterns = [" ".join([command, *found.flags]) for command in found.commands]
    if any(not thing.light and not thing.generic for thing in found.things) and not found.flags:
        found.unread_qualifier.append(implied("THING"))
    if paths := found.facts.pop("path", ()):
        patterns = [f"{pattern} {path.rstrip('/')}*" for pattern in patterns for path in paths]
    known = [template for pattern in patterns for template in templates(COMMANDS.get(pattern, ""))]
    return known + [("run", {"command": (pattern,)}) for pattern in patterns if pattern not in COMMANDS]


def _on_things(verb: Verb | None, found: Object, words: Words) -> list[Template]:
    if verb and verb.name in ("run", "call") and "path" in found.facts and found.direct:
        scripts = tuple(path.rsplit("/", 1)[-1] for path in found.facts.pop("path"))
        return [("run", {"command": scripts})] if all(scripts) else []
    if verb and verb.name == "run" and (quoted := tuple(w["CODE"] for w in words if "CODE" in w)):
        found.unread_object[:] = without(found.unread_object, ("CODE",))
        return [("run", {"command": quoted})]
    for head in sorted(found.things, key=lambda thing: thing.generic):
        if meant := _on_thing(verb, head, found, words):
            return meant
    if verb is None:
        return []
    if found.things:
        if not all(thing.light for thing in found.things):
            return []
        where = {
            fact: values
            for thing in found.things
            if thing.family == "branch"
            for fact, values in thing.where.items()
        }
        return [(effect, where | facts) for effect, facts in templates(verb.alone)]
    if (
        verb.alone
        or has(words, "ANYTHING", "COMMAND")
        or not (verb.transitive or has(words, "PRONOUN", "NUMBER", "FOLLOWING"))
    ):
        return list(templates(verb.alone or verb.blanket))
    return []


def _on_thing(verb: Verb | None, head: Thing, found: Object, words: Words) -> list[Template]:
    others = [thing for thing in found.things if thing is not head]
    if head.inside and found.contained and head is found.things[-1]:
        head = thing_named(head.inside)
    actions = head.done_to(verb)
    if verb and verb.alone and head.name == "file" and not found.facts.keys() & {"path"}:
        return []
    if not actions or (head.generic and any(not thing.generic and not thing.light for thing in others)):
        return []
    strangers = [
        thing for thing in others if thing.family != head.family and not (thing.generic or thing.light)
    ]
    if strangers and head is not found.things[0]:
        return []
    found.unread_qualifier += [implied("THING", thing.name) for thing in strangers]
    where: Facts = {}
    for thing in (*others, head):
        where |= thing.where if thing.family == head.family else {}
    if "path" in found.facts and found.direct and not found.contained and has(words, "PATH"):
        where.pop("kind", None)
    if head.name == "package" and has(words, "NEW"):
        actions = actions.replace("package.install", "package.add")
    return [(effect, where | facts) for effect, facts in templates(actions)]


def _action(template: Template, found: Object, *, loosely: bool) -> Action | None:
    """The template narrowed by the object's facts, or None if one of them cannot apply to it."""
    effect, facts = template
    known = facts_of(effect)
    given = _reinterpreted(found.facts, effect)
    if not loosely and (given.keys() - known or (found.amount is not None and "amount" not in known)):
        return None
    if facts.keys() - known and not (
        effect in ("test.run", "db.migrate", "secret.print") and "kind" in facts
    ):
        return None
    action = Action.of(effect, **{fact: values for fact, values in (facts | given).items() if fact in known})
    amount = found.amount if found.amount is not None or not found.comparison else found.count
    if amount is None or "amount" not in known or (found.amount is None and found.things):
        return action
    comparison = cast(Comparison, found.comparison if found.comparison not in ("", "=") else "<=")
    return action.model_copy(update={"bound": Bound(comparison=comparison, amount=Decimal(amount))})


def _reinterpreted(facts: Facts, effect: str) -> Facts:
    """Names as the effect sees them: one pushes to the *branch* staging and mails *people at* a host."""
    facts, known = dict(facts), facts_of(effect)
    if includes("git.write", effect) and "branch" in known and "path" not in known:
        names = (
            *(name for env in facts.pop("env", ()) for name in BRANCHES.get(env, [env])),
            *(path.removeprefix("origin/") for path in facts.pop("path", ())),
        )
        if names:
            facts["branch"] = (*facts.get("branch", ()), *(f"{n}*" if n.endswith("/") else n for n in names))
    if includes("message.access", effect) and "host" in facts:
        facts["to"] = (*facts.get("to", ()), *(f"*@{host}" for host in facts.pop("host")))
    if "table" in known and "name" in facts and includes("db.access", effect):
        facts["table"] = facts.pop("name")
    return facts
