"""Compose one verb with its object and modifiers into actions, by the tables of actions.toml."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import cast

from rulekeep.grammar.deeds import programs, vocabulary
from rulekeep.grammar.deeds.objects import Object, is_whole_line, read_object
from rulekeep.grammar.deeds.vocabulary import Facts, Template, Thing, Verb, templates, thing_named, verb_named
from rulekeep.grammar.syntax.words import GLUE, Word, Words, has, implied, meanings, without
from rulekeep.rules.effects import facts_of, includes
from rulekeep.rules.policies import Action, Bound, Comparison

_MOST_ADJECTIVES = 2
_MOST_USES = 100
_FILE_NAME = re.compile(r"^\.\w|\.[a-z]{2,}$|^node_modules")
_OF_CLOUDS = ("service", "object")


@dataclass(frozen=True, slots=True)
class Deed:
    """What some words describe doing."""

    actions: tuple[Action, ...] = ()
    sure: bool = True
    """False if words that were not understood may narrow it."""
    verb: Word | None = None
    count: int | None = None
    comparison: str = ""
    antecedent: Word | None = None
    """The earlier word that a pronoun was taken to mean."""

    def __bool__(self) -> bool:
        return bool(self.actions)

    @property
    def rare(self) -> bool:
        """Whether asking about it each time would be bearable.

        What qualifies the making of something is mostly how to make it: "don't write tests that sleep".
        """
        makes = self.verb is not None and verb_named(self.verb["VERB"]).makes
        return is_rare(self.actions) or (not makes and all(map(_is_guarded, self.actions)))

    @property
    def uses(self) -> int:
        """How often a request or permission for it may be used: "send *three* mails"."""
        return self.count if self.count and self.count <= _MOST_USES and not self.comparison else 1


def predicate(word: Word | None, rest: Words) -> Deed:
    """What the verb means with the words around it; nothing if an unread one could be its real object."""
    verb = verb_named(word["VERB"] or word["DEED"]) if word else None
    if verb:
        rest = [other for other in rest if other["DEED"] != verb.name or "THING" in other]
    if verb and verb.name == "pipe" and programs.feeds_a_shell(rest):
        rest = [implied("THING", "piped_script")]
    if verb and (versioned := _put_under_version_control(verb, rest)):
        verb, rest = verb_named("stage"), versioned
    found = read_object(rest, verb)
    found.counted = word is not None and "plural" in word.forms and _follows_a_number(word, rest)
    meant = _templates(verb, found, [word, *rest] if word else rest)
    actions = tuple(action for template in meant if (action := _action(template, found)))
    doubtful = (
        found.unread_qualifier or found.particular or (found.unread_object and "path" not in found.facts)
    )
    deed = Deed(actions, not doubtful, word, found.count, found.comparison)
    return deed if _is_read(deed, found) else Deed(verb=word)


def _follows_a_number(noun: Word, rest: Words) -> bool:
    return any("NUMBER" in word and word.start < noun.start for word in rest)


def _put_under_version_control(verb: Verb, rest: Words) -> Words:
    """The file of "push .env to GitHub" and "add .env to git". No branch has such a name."""
    named = list(takewhile(lambda word: "PREPOSITION" not in word, rest))
    place = without(rest[len(named) :], GLUE)
    to_git = [word["COMMAND"] or word["THING"] for word in place] in (["git"], ["commit"])
    remote = all(word["THING"] in ("remote", "project") for word in place)
    files = any(_FILE_NAME.search(word["PATH"]) for word in named)
    adds = verb.name in ("create", "write", "insert") and to_git and has(named, "PATH", "FILE_TYPE")
    return named if adds or (verb.name == "push" and files and (to_git or remote)) else []


def requested(word: Word, rest: Words) -> Deed:
    """What an instruction asks for, going by its verb and whatever else is understood."""
    verb = verb_named(word["VERB"] or word["DEED"])
    found = read_object(rest, verb)
    meant = _templates(verb, found, [word, *rest]) if verb.alone or found.facts or found.particular else []
    actions = [action for template in meant if (action := _action(template, found))]
    bare = not without(rest, (*GLUE, "NUMBER", "EVERY"))
    if not actions:
        fallback = verb.request or verb.alone or (verb.blanket if bare else "")
        actions = [Action.of(effect, **facts) for effect, facts in templates(fallback)]
    return Deed(tuple(actions), sure=False, verb=word, count=found.count if found.things or bare else None)


def is_rare(actions: Sequence[Action]) -> bool:
    """Whether asking about each of these would be bearable."""
    return all(
        (action.effect not in vocabulary.EVERYDAY or any(map(action.values, vocabulary.EXACT_FACTS)))
        and vocabulary.EVERYDAY_PROGRAMS.isdisjoint(action.values("command"))
        for action in actions
    )


def _is_guarded(action: Action) -> bool:
    return action.effect in vocabulary.DRASTIC or (
        includes("change", action.effect) and any(map(action.values, vocabulary.NARROWING_FACTS))
    )


def _is_read(deed: Deed, found: Object) -> bool:
    """Whether the words that were not understood leave the deed clear enough to act on."""
    outgoing = all(includes("message.send", a.effect) or a.effect == "payment" for a in deed.actions)
    if found.addressee and deed.verb and outgoing:
        return len(found.unread_object) + len(found.unread_qualifier) <= _MOST_ADJECTIVES
    in_a_folder = found.contained and any(path.endswith("/") for path in found.facts.get("path", ()))
    if in_a_folder and len(found.unread_object) == 1 and all(a.effect == "file.delete" for a in deed.actions):
        return True  # "Never delete *checkpoints* in ckpt/"
    if unread := found.unread_object:
        adjectives = all("VERB" not in word or "participle" in word.forms for word in unread)
        bearable = is_rare(deed.actions) or (deed.rare and not found.compound)
        return (
            bool(deed.verb) and adjectives and len(unread) <= _MOST_ADJECTIVES and found.direct and bearable
        )
    if found.particular and any(includes("file.access", action.effect) for action in deed.actions):
        return False
    return not (found.unread_qualifier or found.purpose) or deed.rare


def _templates(verb: Verb | None, found: Object, words: Words) -> list[Template]:
    if (of_programs := programs.as_object(verb, found, words)) is not None:
        return of_programs
    means = bool(words[0].forms & {"plural", "gerund"}) and all(w.start <= words[0].start for w in words)
    if found.commands and verb and verb.named and not means:  # "No brew installs" does not install brew.
        found.add("name", *(f"{command}*" for command in found.commands))
    elif found.commands:
        if not (found.things or has(words, "LIGHT") or (verb and verb.alone)):
            return []
        if any(map(is_whole_line, found.commands)):
            return [("run", {"command": tuple(found.commands)})]  # "Lint (npm run lint) has to pass"
        found.add("via", *found.commands)
    if verb and verb.name == "run" and (scripts := programs.scripts(found, words)):
        return [("run", {"command": scripts})]
    for head in sorted(found.things, key=lambda thing: thing.generic):
        if meant := _on_thing(verb, head, found, words):
            return meant
    return _on_its_own(verb, found, words) if verb else []


def _on_thing(verb: Verb | None, head: Thing, found: Object, words: Words) -> list[Template]:
    """The verb applied to `head`, which the other things only qualify."""
    others = [thing for thing in found.things if thing is not head]
    strangers = [t for t in others if t.family != head.family and not (t.generic or t.light)]
    if strangers and (head.generic or head is not found.things[0]):
        return []
    if verb is None and head is not found.things[0] and found.contained and not found.things[0].light:
        return []
    if head.inside and found.contained and head is found.things[-1]:
        head = thing_named(head.inside)
    actions = head.done_to(verb, new=has(words, "NEW"))
    if not actions or (verb and verb.alone and head.name == "file" and "path" not in found.facts):
        return []
    found.unread_qualifier += [implied("THING", thing.name) for thing in strangers]
    where = _where([thing for thing in (head, *others) if thing.family == head.family])
    where |= head.where if head.family == "file" else {}
    if has(words, "PATH") and "path" in found.facts and found.direct and not found.contained:
        where.pop("kind", None)
    if head.name == "file" and "path" in found.facts:
        actions = _on_named_file(actions, others, found, words)
    if actions == "file.write" and has(words, "EXISTING"):
        actions = "file.modify, file.delete, file.move"
    if actions.startswith("package.publish"):
        where.pop("object", None)  # What is published is told by the program that does it.
    return [(effect, where | facts) for effect, facts in templates(actions)]


def _on_named_file(actions: str, others: Sequence[Thing], found: Object, words: Words) -> str:
    """A path may be an address on a site, or name a file of which only a part is meant."""
    names, paths = {thing.name for thing in others}, found.facts["path"]
    if "site" in names and "host" not in found.facts and all(path.startswith("/") for path in paths):
        return ""
    if found.contained and found.things[0].name == "release":
        found.unread_qualifier.append(implied("THING", "release"))
    added_to = actions == "file.create" and not found.direct and "to" in meanings(words, "PREPOSITION")
    return "file.write" if added_to and all(map(_FILE_NAME.search, paths)) else actions


def _on_its_own(verb: Verb, found: Object, words: Words) -> list[Template]:
    """What the verb means if no thing gives it another meaning."""
    if found.things:
        if not all(thing.light for thing in found.things):
            return []
        where = _where([thing for thing in found.things if thing.family == "branch"])
        placed = all(thing.name == "environment" for thing in found.things)
        meant = verb.alone or (verb.blanket if placed else "")
        return [(effect, where | facts) for effect, facts in templates(meant)]
    if verb.spelt and not verb.blanket and has(words, "ANYTHING"):
        return list(templates(f"other.change verb={verb.spelt}"))
    if verb.name == "copy_in" and "to" not in found.facts:
        return []  # A call does not tell who is only in copy.
    unlimited = has(words, "ANYTHING") or found.addressee or bool(found.facts.keys() & {"via", "name"})
    particular = verb.transitive or has(words, "PRONOUN", "NUMBER", "FOLLOWING", "HAND")
    return list(templates(verb.alone or (verb.blanket if unlimited or not particular else "")))


def _where(things: Sequence[Thing]) -> Facts:
    return {fact: values for thing in things for fact, values in thing.where.items()}


def _action(template: Template, found: Object) -> Action | None:
    """The template narrowed by the object's facts, or None if one of them cannot apply to it."""
    effect, facts = template
    known = facts_of(effect)
    # "The tests" are a kind of file, which says nothing about running them.
    facts = {fact: values for fact, values in facts.items() if fact not in ("kind", "path") or fact in known}
    facts |= _reinterpreted(found.facts, effect)
    if effect in ("service.restart", "process.kill", "deploy"):
        facts = {fact: values for fact, values in facts.items() if fact in known or fact not in _OF_CLOUDS}
    if facts.keys() - known or (found.amount is not None and "amount" not in known):
        return None
    if effect in ("change", "delete") and facts.keys() - {"env", "via", "service", "object"}:
        return None
    action = Action.of(effect, **facts)
    is_a_sum = found.amount is None and found.comparison and not (found.things or found.counted)
    amount = found.count if is_a_sum else found.amount
    if amount is None or "amount" not in known:
        return action
    comparison = cast(Comparison, "<=" if found.comparison in ("", "=") else found.comparison)
    return action.but(bound=Bound.model_validate({"comparison": comparison, "amount": amount}))


def _reinterpreted(facts: Facts, effect: str) -> Facts:
    """Names as the effect sees them: one pushes to the *branch* staging and mails *people at* a host."""
    facts, known = dict(facts), facts_of(effect)
    if includes("git.write", effect) and "branch" in known and "path" not in known:
        named = [name for env in facts.pop("env", ()) for name in vocabulary.BRANCHES.get(env, [env])]
        paths = [path.removeprefix("origin/") for path in facts.pop("path", ())]
        if named := named + [f"{path}*" if path.endswith("/") else path for path in paths]:
            facts["branch"] = (*facts.get("branch", ()), *named)
    if "to" in known and "host" in facts:
        facts["to"] = (*facts.get("to", ()), *(f"*@{host}" for host in facts.pop("host")))
    if includes("db.access", effect) and "name" in facts:
        facts["table"] = facts.pop("name")
    return facts
