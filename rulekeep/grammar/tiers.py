"""Decide what becomes of words that compile to no policy: a reminder, a remark or nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rulekeep.grammar.drafts import Sketch
from rulekeep.grammar.scorer import REMARK, REMINDER, Score, score
from rulekeep.grammar.gates import Statement
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import has, meanings

_ADDRESSED = (
    "ban",
    "approval",
    "waiver",
    "reserved",
    "duty",
    "instruction",
    "order",
    "only",
    "custom",
    "refusal",
)
_WITH_CUE = 0.1
"""The scorer's belief that suffices for an imperative with "never", "always" or "from now on"."""
_WITH_FRAME = 0.5
"""The belief that suffices for a prohibition with no such word."""
_HOLD = 0.6


def uncompiled(
    sentence: Sequence[Utterance], free: Sequence[Utterance], *, beside_policy: bool
) -> Iterator[Sketch]:
    """Reminders and remarks from the `free` clauses of one sentence: those that no directive accounts for."""
    if all(len(said.core) < 2 and said.words[0].senses for said in free):
        return
    ruling = [said for said in free if _states_rule(said, _own_score(said, sentence))]
    for said in ruling:
        yield Sketch.of(said, Statement(hold=_holds(said, said.score)))
    if (
        ruling
        or not free
        or any(
            said.questions and not said.standing or has(said.idioms, "UNREAL") and "I" in said.words[0]
            for said in free[-1:]
        )
        and free[0].score.rule < REMINDER
    ):
        return
    whole = len(free) == len(sentence)
    scored = free[0].score if whole else _score_of(free)
    belief = scored.rule + (scored.hold if scored.hold >= _HOLD else 0)
    explains = beside_policy and not any(said.frame.kind in _ADDRESSED or said.standing for said in free)
    certain = (
        belief >= REMINDER
        and whole
        and not explains
        and not any(said.questions or has(said.core, "RULE") for said in free if not said.standing)
    )
    if certain or belief >= REMARK:
        statement = Statement(hold=scored.hold >= _HOLD)
        yield Sketch(free[0], statement, [], list(free), rank=None if certain else belief, compiler="scorer")


def _own_score(said: Utterance, sentence: Sequence[Utterance]) -> Score:
    """A rule in a long sentence is judged by itself as well, since the request beside it drowns it out."""
    if len(sentence) == 1 or said.frame.kind not in _ADDRESSED:
        return said.score
    return max(said.score, _score_of([said]), key=lambda scored: scored.rule)


def _score_of(clauses: Sequence[Utterance]) -> Score:
    return score([replace(clauses[0].sentence, text=" ".join(said.text for said in clauses))])[0]


def _states_rule(said: Utterance, scored: Score) -> bool:
    kind = said.frame.kind
    if said.questions or len(said.core) < 2:
        return False
    if {"onward", "decree"} & set(meanings(said.marks, "STANDING")) or has(said.marks, "REACH"):
        return scored.rule >= _WITH_CUE or (kind in _ADDRESSED and scored.spec < 0.8)
    opens = (
        has(said.core[:2], "DONT", "ASK", "STOP", "HANDS_OFF", "YOU", "MUST", "ONLY", "NO")
        or said.core[0].commands
    )
    unknown_verb = (
        "STANDING" in said.words[0] or has(said.words[:2], "STANDING") and "FILLER" in said.words[0]
    )
    if said.standing and (opens or unknown_verb):
        return scored.rule >= _WITH_CUE
    return kind in ("ban", "approval", "reserved") and opens and scored.rule + scored.hold >= _WITH_FRAME


def _holds(said: Utterance, scored: Score) -> bool:
    return bool(said.frame["go_ahead"]) or "yet" in meanings(said.marks, "YET") or scored.hold >= _HOLD
