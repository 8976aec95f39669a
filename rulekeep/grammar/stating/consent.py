"""Clauses that make an action wait for the user's approval."""

from __future__ import annotations

from collections.abc import Mapping

from rulekeep.grammar.deeds.fallbacks import guessed
from rulekeep.grammar.deeds.predicates import Deed
from rulekeep.grammar.stating.gates import ALL_WORK, Statement, approvals, exceptions, hold_on, is_request
from rulekeep.grammar.syntax.words import GLUE, TARGETS, has, meanings, without
from rulekeep.grammar.texts.content import forbidden_content
from rulekeep.grammar.utterance import Utterance

_HAS_ACTION = ("ban", "refusal", "permit", "approval", "instruction", "duty")
_HARMLESS_VERBS = ("other", "read", "list", "print", "search", "")


def approval(said: Utterance, facts: Mapping[str, str]) -> Statement:
    frame, words = said.frame, said.act
    asking = frame["asking"]
    in_advance = has(said.core, "BEFORE", "FIRST")
    if {"tell", "show"} & set(meanings(asking, "ASK")) and not in_advance:
        return Statement()
    if not without(words, GLUE) and not frame["shown"]:
        return Statement() if has(asking, "I_SAY") else of_previous(said)
    gating = (
        in_advance
        or has(said.core, "NEEDS", "MUST", "ONLY", "IF", "EVERY", "FREELY")
        or has(words[:1], "PREPOSITION")
        or "gate" in meanings(asking, "CONSENT")
    )
    if not (gating or said.standing) or frame["when"]:
        return Statement()
    if has(words, "PRIVATE") and (content := forbidden_content(said, words, facts, ask=True)):
        return Statement(content)
    deed = _gated(said)
    if not deed or (frame["rest"] and not deed.rare):
        return Statement() if has(said.core, "BEFORE", "IF") or not in_advance else of_previous(said)
    if deed.actions[0] in ALL_WORK and not said.standing and said.score.hold > said.score.rule:
        return hold_on(deed.actions)
    unless = exceptions(said, deed, frame["exception"][1:] or frame["unless"][1:])
    requested = is_request([*asking, *frame["consent"]])
    return Statement(approvals(deed.actions, unless, requested=requested), antecedent=deed.antecedent)


def _gated(said: Utterance) -> Deed:
    """In "show me each mail before you send it", what is shown is also the object."""
    words = said.act
    if len(words) > 1 and words[0]["PREPOSITION"] == "to" and words[1].commands:
        words = words[1:]  # "You need my approval *to* run it"
    shown = [word for word in said.frame["shown"] if word.among(("THING", *TARGETS))]
    if shown and (has(words, "PRONOUN") or len(without(words, GLUE)) == 1):
        joined = said.deed([*without(words, ("PRONOUN",)), *shown])
        if deed := joined or (said.deed(shown) if has(words, "PRONOUN") else None):
            return deed
    if said.previous and has(words, "BOUND") and not without(words, (*GLUE, "BOUND")):
        return _above(said.previous)
    return said.deed(words) or guessed(said, words)


def _above(said: Utterance) -> Deed:
    """The "anything above" that follows "purchases up to $20 are fine"."""
    deed = said.deed(said.act)
    bounded = [(action, action.bound) for action in deed.actions if action.bound]
    above = [
        action.but(bound=bound.but(comparison=">=" if bound.comparison == "<" else ">"))
        for action, bound in bounded
    ]
    return Deed(tuple(above), antecedent=said.words[0])


def of_previous(said: Utterance) -> Statement:
    """ "..., but ask me first" is about the clause before. "Plan it and wait for my OK" holds the work."""
    earlier = list(said.earlier())[:2]
    other = next(
        (other for other in earlier if other.frame.kind in _HAS_ACTION or has(other.act, "AMOUNT")), None
    )
    if other and (deed := other.deed(other.act)) and deed.actions[0].effect != "file.read":
        return Statement(approvals(deed.actions), antecedent=other.words[0])
    looking = all(
        o.act[0]["VERB"] in _HARMLESS_VERBS for o in earlier if o.act and o.frame.kind == "instruction"
    )
    waits = said.score.hold > said.score.rule + said.score.task and not said.standing
    return hold_on(ALL_WORK[:1]) if looking and waits and "ask" in meanings(said.core, "ASK") else Statement()
