"""A policy outside rulekeep, such as a company's OPA, that is asked about every call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from rulekeep.rules.decide import Verdict
from rulekeep.rules.effects import Effect
from rulekeep.rules.policies import Action, ActionApproval, ActionDeny
from rulekeep.rules.rule import Rule, Source, Span

OUTSIDE_ID = "L00"


@dataclass(frozen=True, slots=True)
class Question:
    session: str
    owner: str
    agent: str
    tool: str
    args: Mapping[str, object]
    effects: tuple[Effect, ...]


@dataclass(frozen=True, slots=True)
class Opinion:
    verdict: Verdict
    reason: str = ""


OutsidePolicy = Callable[[Question], Opinion]
"""If it raises, the call is denied with the cause."""


def as_rules(opinion: Opinion) -> list[Rule]:
    """An objection as a locked rule against this call, so that it is weighed, held and logged like any."""
    if opinion.verdict == "allow":
        return []
    this_call = Action(effect="tool")
    policy = ActionApproval(action=this_call) if opinion.verdict == "ask" else ActionDeny(action=this_call)
    words = Span(text=opinion.reason or "The operator's policy objects to this call.", speaker="operator")
    source = Source(turn=0, time=datetime.fromtimestamp(0, UTC), compiler="file")
    return [Rule(id=OUTSIDE_ID, spans=(words,), policies=(policy,), source=source)]
