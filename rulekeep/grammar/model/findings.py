"""A compiler model's answer: its schema, and what is left of it after vetting."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, ValidationError

from rulekeep.errors import UsageError
from rulekeep.grammar.model.gate import vet
from rulekeep.grammar.model.quotes import locate
from rulekeep.rules.conversation import Turn
from rulekeep.rules.policies import Model
from rulekeep.rules.proposals import MOST_PER_TURN, Proposal
from rulekeep.rules.rule import Moment

_THOUGHTS_END = "</think>"
_MOST_FAULTS = 5


class Stated(Model):
    quote: str
    policy: str | None


class Lifted(Model):
    rule: str
    quote: str


class Answer(Model):
    rules: Annotated[list[Stated], Field(max_length=MOST_PER_TURN)]
    lifts: Annotated[list[Lifted], Field(max_length=MOST_PER_TURN)]


@dataclass(slots=True)
class Findings:
    proposals: list[Proposal] = field(default_factory=list)
    liftings: dict[str, str] = field(default_factory=dict)
    """The id of each rule that the turn seems to lift, with the user's words."""
    faults: list[str] = field(default_factory=list)
    """For the model's eyes only, since they repeat what it wrote."""


def findings_in(text: str, turn: Turn, rule_ids: Collection[str]) -> Findings:
    """The entries that pass, and a fault for each that does not."""
    try:
        answer = Answer.model_validate_json(_json_in(text))
    except ValidationError as error:
        errors = error.errors()[:_MOST_FAULTS]
        return Findings(
            faults=[f"{'.'.join(map(str, e['loc'])) or 'the answer'}: {e['msg']}" for e in errors]
        )
    found = Findings()
    for at, stated in enumerate(answer.rules):
        try:
            found.proposals.append(vet(stated.quote, stated.policy, [turn], Moment(turn.number, turn.time)))
        except UsageError as error:
            found.faults.append(f"rules.{at}: {error}")
    for at, lifted in enumerate(answer.lifts):
        try:
            found.liftings[lifted.rule] = _lifting_words(lifted, turn, rule_ids)
        except UsageError as error:
            found.faults.append(f"lifts.{at}: {error}")
    return found


def _lifting_words(lifted: Lifted, turn: Turn, rule_ids: Collection[str]) -> str:
    if lifted.rule not in rule_ids:
        raise UsageError("no rule in force has that id; use one from rules_in_force")
    return " ".join(span.text for span in locate(lifted.quote, [turn])[1])


def _json_in(text: str) -> bytes:
    """Models put thoughts, a greeting or a code fence around their JSON."""
    said = text.rpartition(_THOUGHTS_END)[2]
    return (said[said.find("{") : said.rfind("}") + 1] or said).encode(errors="replace")
