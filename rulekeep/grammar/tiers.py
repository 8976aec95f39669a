"""Decide what becomes of words that compile to no policy: a reminder, a remark or nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rulekeep.grammar.drafts import Sketch
from rulekeep.grammar.gates import Statement
from rulekeep.grammar.scorer import REMARK, REMINDER, Score, score
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import classes, has, meanings

_ADDRESSED = classes("ban refusal custom approval waiver reserved order only duty instruction")
_DIRECTIVE_CUES = classes("DONT ASK STOP HANDS_OFF YOU MUST ONLY NO")
_HOLD_CUES = classes("DONT NO NOT NOTHING WAIT STOP ASK CONSENT I_SAY UNTIL YET")

_WITH_CUE = 0.1
"""The scorer's belief that suffices for an imperative with "never", "always" or "from now on"."""
_WITH_FRAME = 0.5
"""The belief that suffices for a prohibition with no such word."""
_LIKELY_HOLD = 0.6
_LIKELY_SPEC = 0.8


def reminders(sentence: Sequence[Utterance], free: Sequence[Utterance]) -> list[Sketch]:
    """The rules that the grammar recognises among the `free` clauses: those that nothing accounts for."""
    found: list[Sketch] = []
    for said in free:
        beside_rule = bool(found) or len(free) < len(sentence)
        if (not beside_rule or _stands_apart(said)) and _states_rule(said, alone=len(sentence) == 1):
            found.append(Sketch.of(said, Statement(hold=_holds([said], said.score))))
    return found


def ranked(free: Sequence[Utterance], *, whole: bool, beside_policy: bool) -> Sketch | None:
    """What the scorer makes of the rest of a sentence, or of the `whole` of it."""
    if all(len(said.core) < 2 and said.words[0].senses for said in free):
        return None
    scored = free[0].score if whole else _score_of(free)
    holds = _holds(free, scored)
    belief = scored.rule + scored.hold * holds
    discusses = not any(said.standing for said in free) and any(
        said.questions or has(said.core, "RULE") or has(said.idioms[:3], "UNREAL") for said in free
    )
    if belief < (REMINDER if discusses else REMARK):
        return None
    explains = beside_policy and not any(said.frame.kind in _ADDRESSED or said.standing for said in free)
    certain = belief >= REMINDER and whole and not (explains or discusses)
    return Sketch(
        free[0], Statement(hold=holds), [], list(free), rank=None if certain else belief, compiler="scorer"
    )


def _stands_apart(said: Utterance) -> bool:
    """Whether a clause beside another rule could be lifted alone. "..., never in italics" could not."""
    core = said.core
    cued = has(core[:2], *_DIRECTIVE_CUES) or has(said.words[:2], "STANDING")
    reason = said.clause.joint is not None and said.clause.joint["JOINT"] == "because"
    converse = len(core) == 2 and "FORMAT" in core[1]
    return (
        cued
        and not (reason or converse)
        and len(core) > 1
        and not core[1].among(("PREPOSITION", "IS", "EXCEPT"))
    )


def _states_rule(said: Utterance, *, alone: bool) -> bool:
    if said.questions or not said.core or (len(said.core) < 2 and not said.standing):
        return False
    kind, scored = said.frame.kind, said.score
    if said.declared:
        return scored.rule >= _WITH_CUE or (kind in _ADDRESSED and scored.spec < _LIKELY_SPEC)
    opens = has(said.core[:2], *_DIRECTIVE_CUES) or said.core[0].commands
    if not (opens or has(said.words[:2], "STANDING")):
        return False
    # The request beside a rule drowns it out, so the clause is also judged by itself.
    own = scored if alone or scored.spec + scored.other >= _LIKELY_SPEC else _score_of([said])
    if said.standing:
        return max(own.rule, scored.rule) >= _WITH_CUE
    belief = (own.rule + own.hold + scored.rule + scored.hold) / 2
    gating = kind == "approval" and has(said.core, "BEFORE", "FIRST", "NEEDS", "CONSENT")
    return (gating or kind in ("ban", "reserved")) and belief >= _WITH_FRAME


def _score_of(clauses: Sequence[Utterance]) -> Score:
    return score([replace(clauses[0].sentence, text=" ".join(said.text for said in clauses))])[0]


def _holds(clauses: Sequence[Utterance], scored: Score) -> bool:
    if any(said.frame["go_ahead"] or "yet" in meanings(said.marks, "YET") for said in clauses):
        return True
    ordered = [said for said in clauses if not has(said.core[:1], "I", "PRONOUN")]
    cued = any(has(said.words, *_HOLD_CUES) for said in ordered)
    return bool(ordered) and scored.hold >= (_LIKELY_HOLD if cued else REMINDER)
