"""Clauses that have the words of a change, and are about something else."""

from __future__ import annotations

from itertools import pairwise, takewhile

from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.syntax.tokens import fold
from rulekeep.grammar.syntax.words import PLACES, Word, classes, has
from rulekeep.grammar.utterance import Utterance

_BINDING = classes("DONT HANDS_OFF BANNED ALLOWED APPLIES CONSENT ASK")
_SUBJECT = 3
"""How many words into a clause its subject is looked for."""


def is_hearsay(said: Utterance) -> bool:
    """Whether the clause is about what happened, others or the program, and so gives the agent no leave."""
    hints = hints_of(said)
    before = hints_of(*(other for other in said.earlier() if other.sentence is said.sentence))
    if hints("reports", "recalls") or sentence_hints(said)("afar") or before("dictates"):
        return True
    elsewhere = hints("built_in") or any("others" in own for own in hints.by_word[:_SUBJECT])
    if hints("rule") and len(hints.rest) <= 1:
        elsewhere |= hints_of(*said.earlier(), *filter(None, [said.following]))("built_in")
    return (elsewhere or (hints("permits") and before("built_in"))) and not has(said.words, "YOU")


def is_about_the_work(said: Utterance) -> bool:
    """Whether an "only" says what to do or how things are: "only push to dev", "only a.py is broken"."""
    words, hints = said.words, hints_of(said)
    verbs = (verb for cue, verb in pairwise(words) if is_only(cue) and verb.commands)
    ordered = any(fold(verb.text) in hints.rest for verb in verbs)
    after = list(takewhile(lambda word: not word.among((*PLACES, "NUMBER", "AMOUNT")), reversed(words)))
    predicated = has(after, "IS", "MUST", "NEEDS") and len(after) < len(words)
    return ordered or has(said.marks, "YET") or (predicated and not (has(after, *_BINDING) or hints("rule")))


def is_only(word: Word) -> bool:
    return "ONLY" in word or word["FILLER"] == "just"
