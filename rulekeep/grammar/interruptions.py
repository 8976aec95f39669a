"""Halts and holds in wordings that no frame reads: "whoa whoa STOP", "no code yet, let's talk"."""

from __future__ import annotations

from rulekeep.grammar.gates import ALL_WORK, Statement, hold_on
from rulekeep.grammar.hints import hints_of, only_hints
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import has
from rulekeep.rules.policies import Halt

_LIKELY_HOLD = 0.5


def interruption_of(said: Utterance, turn: list[Utterance]) -> Statement:
    if _halts(said, turn):
        return Statement([Halt()], hold=True)
    return hold_on(ALL_WORK[:1]) if _holds(said) else Statement()


def _halts(said: Utterance, turn: list[Utterance]) -> bool:
    """A "stop" amid nothing but outcry, unless it ends a list of steps. A "wait" must be the whole turn."""
    if not _is_outcry(said):
        return False
    if not hints_of(said)("stops"):
        return said is turn[0] and hints_of(said)("waits") and all(map(_is_outcry, turn))
    before = [other for other in said.earlier() if other.sentence is said.sentence]
    sequel = said.clause.joint is not None and said.clause.joint.among(("AND", "JOINT"))
    complaint = any(has(other.core, "KEEPS") for other in said.earlier())
    ordered = any(other.core[0].commands and not _is_outcry(other) for other in before if other.core)
    return not (complaint or ordered or (sequel and not all(map(_is_outcry, before))))


def _is_outcry(said: Utterance) -> bool:
    return only_hints(said, "stops", "waits", "outcry")


def _holds(said: Utterance) -> bool:
    hints = hints_of(said)
    if not (hints("idles") and only_hints(said, "idles", "yet", "outcry", "reserves")) or said.standing:
        return False
    return hints("yet") or said.score.hold >= _LIKELY_HOLD
