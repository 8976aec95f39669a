"""A ban that rides on a clause of another kind: "fix it *without adding packages*"."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import dropwhile, pairwise

from rulekeep.grammar.stating.gates import ALL_WORK, Statement, approvals, hold_on
from rulekeep.grammar.stating.statements import statement_of
from rulekeep.grammar.syntax.clauses import Clause
from rulekeep.grammar.syntax.words import Word, Words, has, meanings, without
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.policies import Gate

_LIKELY_SPEC = 0.5


def rider_of(said: Utterance, facts: Mapping[str, str]) -> tuple[Utterance, Statement] | None:
    """The ban as a clause of its own, if there is one and it compiles."""
    if not has(said.core, "WITHOUT", "NOT", "EXCEPT", "IS") or said.score.spec >= _LIKELY_SPEC:
        return None
    if said.supposes or (said.questions and not has(said.core, "KINDLY")):
        return None
    forgone = _forgone(said)
    if not (words := forgone or _kept_back(said) or _likewise(said)):
        return None
    never = Word(words[0].text, words[0].start, words[0].end, {"DONT": "plain"})
    rider = replace(said, clause=Clause([never, *words[1:]]), idioms=[], previous=said)
    stated = statement_of(rider, facts)
    if not (stated and stated.sure and all(isinstance(policy, Gate) for policy in stated.policies)):
        return None
    return rider, _for_this_task(stated) if forgone and not said.standing else stated


def _for_this_task(stated: Statement) -> Statement:
    """A means that one task rules out may well be asked for in the next."""
    actions = [policy.action for policy in stated.policies if isinstance(policy, Gate)]
    if actions[0] in ALL_WORK:
        return hold_on(actions)
    return replace(stated, policies=approvals(actions, requested=True))


def _forgone(said: Utterance) -> list[Word]:
    """The end of "port it *without touching vendor/*" and of "stell es um, *ohne zu rebasen*"."""
    words = _from(said.core, "WITHOUT")
    pleads = "plea" in meanings(said.words, "FILLER")
    ordered = said.frame.kind == "instruction" or (
        has(said.core[:1], "WITHOUT") and (pleads or not said.opens_sentence)
    )
    if len(words) < 2 or not ordered or has(said.core, "ASK", "CONSENT", "I_SAY", "FREELY", "MAY", "THEN"):
        return []
    if "infinitive" in words[-1].forms:
        marks = (word for word, verb in pairwise(words) if "infinitive" in verb.forms)
        particles = [word for word in marks if word["PREPOSITION"] == "to"]
        return [word for word in words if word not in particles]
    nominal = words == said.core and (has(words[1:], "DEED") or has(words[1:2], "NEW"))  # "Bitte ohne Rebase"
    return words if "gerund" in words[1].forms or nominal else []


def _kept_back(said: Utterance) -> list[Word]:
    """The end of "you may commit *but not push*" and of "anything is fine *except pushing*"."""
    core = said.core
    if not has(core, "MAY", "ALLOWED") or has(core, "DONT", "NEEDNT", "ASK"):
        return []
    if (words := _from(core[1:], "NOT")) and len(words) > 1 and words[1].commands:
        return words if words[0].text.lower() != "not" else []
    words = _from(core, "EXCEPT")
    doing = len(words) > 1 and ("gerund" in words[1].forms or "DEED" in words[1])
    return words if doing and has(without(core[: -len(words)], ("DETERMINER",)), "ANYTHING") else []


def _likewise(said: Utterance) -> list[Word]:
    """ "Rebasing is forbidden, *and so is* amending", "..., *as is* ...", "..., *nor is* ..."."""
    before = said.previous
    words = _from(said.core, "IS")
    if before is None or not before.frame["verdict"] or len(said.core) - len(words) > 1:
        return []
    words = [*words[:1], *dropwhile(lambda word: "IS" in word, words)]
    return words if len(words) > 1 and "gerund" in words[1].forms and not has(words[1:], "IS") else []


def _from(words: Words, word_class: str) -> list[Word]:
    return list(dropwhile(lambda word: word_class not in word, words))
