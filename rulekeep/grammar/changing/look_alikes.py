"""Clauses that have the words of a change, and are about something else."""

from __future__ import annotations

from itertools import dropwhile, pairwise, takewhile

from rulekeep.grammar.changing.descriptions import PLACES
from rulekeep.grammar.hints import hints_of
from rulekeep.grammar.syntax.tokens import fold
from rulekeep.grammar.syntax.words import Word, classes, has
from rulekeep.grammar.utterance import Utterance

_BINDING = classes("DONT HANDS_OFF BANNED ALLOWED APPLIES CONSENT ASK")
_SUBJECT = 3
"""How many words into a clause its subject is looked for."""


def is_hearsay(said: Utterance) -> bool:
    """Whether the clause is about what happened, others or the program, and so gives the agent no leave."""
    hints = hints_of(said)
    subject = hints.by_word[:_SUBJECT]
    elsewhere = hints("built_in") or any("others" in own for own in subject)
    if hints("rule") and len(hints.rest) <= 1:
        elsewhere |= any(hints_of(other)("built_in") for other in said.earlier())
    return hints("reports", "recalls") or (elsewhere and not has(said.words, "YOU"))


def is_about_the_work(said: Utterance) -> bool:
    """Whether an "only" says what to do or how things are: "only push to dev", "only a.py is broken"."""
    words, hints = said.words, hints_of(said)
    verbs = (verb for cue, verb in pairwise(words) if is_only(cue) and verb.commands)
    ordered = any(fold(verb.text) in hints.rest for verb in verbs)
    after = list(takewhile(lambda word: not word.among((*PLACES, "NUMBER", "AMOUNT")), reversed(words)))
    predicated = has(after, "IS", "MUST", "NEEDS") and len(after) < len(words)
    return ordered or has(said.marks, "YET") or (predicated and not (has(after, *_BINDING) or hints("rule")))


def is_qualified(said: Utterance) -> bool:
    """Whether a part of the leave is taken back at once: "pushing is fine, *just never on Fridays*"."""
    if left_out(said) or (hints_of(said)("waives") and has(said.core, "VAGUE")):
        return True
    after = said.following
    if after is None or after.sentence is not said.sentence or hints_of(after)("once", "lasts", "briefly"):
        return False
    cue, *rest = after.core or [Word("")]
    elliptical = bool(rest) and not (rest[0].commands or has(rest, "IS", "PRONOUN", "ASK"))
    return cue.among(("DONT", "NOT", "ONLY")) and elliptical


def left_out(said: Utterance) -> list[Word]:
    """The end of "pushing is fine but *not to main*"."""
    words = list(dropwhile(lambda word: "NOT" not in word, said.core[1:]))
    return words if hints_of(said)("excepts") or has(words[1:2], "PREPOSITION") else []


def is_only(word: Word) -> bool:
    return "ONLY" in word or word["FILLER"] == "just"
