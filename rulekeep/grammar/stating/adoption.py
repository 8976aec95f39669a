"""Rules that the user adopts rather than states: an offer of the agent's, or their own earlier words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rulekeep.grammar.changing.answers import is_assent
from rulekeep.grammar.changing.questions import Question
from rulekeep.grammar.stating.drafts import Sketch
from rulekeep.grammar.stating.statements import statement_of
from rulekeep.grammar.syntax.words import implied, without
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.directives import Answer, State
from rulekeep.rules.rule import Moment


def accepted(
    question: Question, answer: Answer, turn: Sequence[Utterance], facts: Mapping[str, str], now: Moment
) -> Iterator[State]:
    """The rules that the agent offered to keep, as far as the answer takes them."""
    offers = _offers(question)
    assent = list(filter(is_assent, turn)) or list(turn[:1])
    for at, (said, words) in enumerate(offers):
        places = {at, at - len(offers)}
        passed_over = len(offers) > 1 and answer.picked and places.isdisjoint(answer.picked)
        if not passed_over and places.isdisjoint(answer.spared):
            statement = statement_of(said, facts)
            yield Sketch(said, statement, list(statement.policies), assent).state(
                now, asks=False, offer=words
            )


def _offers(question: Question) -> list[tuple[Utterance, str]]:
    """Each rule on offer, with the words to keep for it."""
    proposal = question.proposal
    is_rule = proposal is not None and (proposal.standing or proposal.frame.kind in ("ban", "approval"))
    if proposal and is_rule and len(question.habits) <= 1:
        return [(proposal, question.text)]
    return [(said, said.text) for said in question.habits]


def as_standing(clauses: Sequence[Utterance], facts: Mapping[str, str], now: Moment) -> Iterator[State]:
    """The policies that the clauses would have stated with "always" in place of "this time"."""
    for said in clauses:
        if not said.core or said.questions or statement_of(said, facts):
            continue
        words = [*without(said.words, ("ONCE",)), implied("STANDING", "always")]
        lasting = replace(said, clause=replace(said.clause, words=words))
        if statement := statement_of(lasting, facts):
            yield replace(Sketch.of(lasting, statement), clauses=[said]).state(now, asks=False)
