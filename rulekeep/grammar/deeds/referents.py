"""What "it", "them" and "that file" may stand for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from rulekeep.grammar.syntax.words import GLUE, TARGETS, Word, Words, classes, first, has, without

_AFTER_PRONOUN = classes("PREPOSITION VERB DETERMINER IS HAND")
_BEFORE_NOUN_PHRASE = GLUE | classes("IS DONT YOU I WE")
_MOST_LITERALS = 4
_MOST_WORDS = 40


def substitutions(part: Words, earlier: Sequence[Words]) -> Iterator[tuple[list[Word], Word]]:
    """The part with each possible referent in its pronoun's place, nearest first, and that referent."""
    pronoun = first(part, "PRONOUN")
    if pronoun is None or has(part, "PATH", "HOST", "CHANNEL"):
        return
    at = part.index(pronoun)
    if has(part[:at][-1:], "BOUND"):
        return  # "More than one" counts.
    if has(part[:at], "COMMAND") and part[at - 1]["PREPOSITION"] == "for":
        return  # The "it" of "don't use sed for it" is the task.
    following = part[at + 1 : at + 2]
    determines = has(following, "THING")
    if (following and not determines and not has(following, *_AFTER_PRONOUN)) or not all(
        w.senses for w in part[:at]
    ):
        return
    for clause in earlier if pronoun.text else filter(None, map(_subject, earlier)):
        if following and following[0]["THING"] in ("command", "tool"):
            commands = [word for word in clause if "COMMAND" in word][-1:]
            yield from (([*part[:at], command, *part[at + 2 :]], command) for command in commands)
        for referent in _referents(clause[:_MOST_WORDS], literal=determines):
            yield [*part[:at], *referent, *part[at + 1 :]], referent[0]


def follows_instruction(referent: Word, earlier: Sequence[Words]) -> bool:
    return any(clause[0].commands for clause in earlier if referent in clause)


def _subject(clause: Words) -> Words:
    """What a clause is about, which is all that an unspoken pronoun can mean: "*data/* is huge, stay out"."""
    if clause and "gerund" in clause[0].forms:
        return []
    return list(takewhile(lambda word: "IS" not in word, clause))


def _referents(clause: Words, *, literal: bool) -> Iterator[list[Word]]:
    """With a noun of its own, as in "that file", a pronoun can only point to a `literal`."""
    if literals := [word for word in clause if word.among(TARGETS) and "COMMAND" not in word]:
        yield literals + [word for word in clause if word["THING"] == "file"][:1]
        yield from ([word] for word in literals[:_MOST_LITERALS] if len(literals) > 1)
    for at, word in enumerate(() if literal else clause):
        # "The files" are themselves some that were named before.
        recalls = word["THING"] == "file" and has(clause[:at][-1:], "DEFINITE")
        if word.among(("THING", "BRANCH", "ENV")) and not (recalls or (at == 0 and word.commands)):
            yield _noun_phrase(clause, at)
    if commands := [word for word in clause if "COMMAND" in word]:
        yield commands


def _ends_before_noun(word: Word) -> bool:
    return word.among(_BEFORE_NOUN_PHRASE) or word.commands or ("gerund" in word.forms and " " in word.text)


def _noun_phrase(clause: Words, at: int) -> list[Word]:
    """The noun at `at` with all that qualifies it, known or not, so that "it" is no wider than the noun."""
    start, stop = at, at + 1
    while start > 0 and not _ends_before_noun(clause[start - 1]):
        start -= 1
    while stop < len(clause) and clause[stop].among(("THING", "NUMBER", "AND")):
        stop += 1
    if stop < len(clause) and clause[stop]["PREPOSITION"] in ("in", "from", "for", "with"):
        stop += sum(1 for _ in takewhile(lambda word: "IS" not in word, clause[stop:]))
    article = [word for word in clause[max(start - 1, 0) : start] if "DEFINITE" in word]
    return without([*article, *clause[start:stop]], ("AND",))
