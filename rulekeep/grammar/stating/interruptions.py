"""Halts and holds in wordings that no frame reads: "whoa whoa STOP", "no code yet, let's talk"."""

from __future__ import annotations

from rulekeep.grammar.hints import hints_of, only_hints
from rulekeep.grammar.stating.gates import ALL_WORK, Statement, hold_on
from rulekeep.grammar.syntax.words import has
from rulekeep.grammar.texts.stance import follows_complaint
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.policies import Halt

_LIKELY_HOLD = 0.5
_FIRST_CLAUSES = 6


def interruption_of(said: Utterance, turn: list[Utterance]) -> Statement:
    if _halts(said, turn):
        return Statement([Halt()], hold=True)
    return hold_on(ALL_WORK[:1]) if _holds(said, turn) else Statement()


def _halts(said: Utterance, turn: list[Utterance]) -> bool:
    """A "stop" amid nothing but outcry, unless it ends a list of steps. A "wait" must be the whole turn."""
    if not _is_outcry(said) or said.standing or follows_complaint(said):
        return False
    hints, outcry = hints_of(said), hints_of(*filter(_is_outcry, turn[:_FIRST_CLAUSES]))
    if not hints("stops"):
        alone = said is turn[0] and hints("waits") and all(map(_is_outcry, turn))
        return alone or (hints("desists") and outcry("stops", "waits"))
    others = [other for other in said.earlier() if other.core and not _is_outcry(other)]
    sequel = said.clause.joint is not None and said.clause.joint.among(("AND", "JOINT"))
    instructed = any(other.core[0].commands or has(other.core, "KEEPS", "IF", "AFTER") for other in others)
    return not (instructed or (sequel and others))


def _is_outcry(said: Utterance) -> bool:
    return only_hints(said, "stops", "desists", "waits", "outcry")


def _holds(said: Utterance, turn: list[Utterance]) -> bool:
    """Work is set aside as a whole, and only for the time being."""
    if not (hints_of(said)("idles") and only_hints(said, "idles", "yet", "outcry", "reserves")):
        return False
    sentence = hints_of(*(other for other in turn if other.sentence is said.sentence))
    return not said.standing and (sentence("yet") or said.score.hold >= _LIKELY_HOLD)
