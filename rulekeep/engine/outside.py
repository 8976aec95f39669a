"""A policy outside rulekeep, such as a company's OPA, that is asked about every call."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from rulekeep.engine import validation
from rulekeep.rules.decide import Verdict
from rulekeep.rules.effects import Effect
from rulekeep.rules.policies import Action, ActionApproval, ActionDeny
from rulekeep.rules.rule import Rule, Source, Span

OUTSIDE_IDS: Mapping[Verdict, str] = {"ask": "X1", "deny": "X2"}
"""Two ids, so that the approval of a held call does not excuse a later denial."""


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
PolicyChoice = OutsidePolicy | Literal[False] | None


def chosen_policy(choice: PolicyChoice) -> OutsidePolicy | None:
    """None stands for the OPA policy that the environment names, if any, and False for none."""
    if choice is None and os.environ.get("RULEKEEP_OPA_POLICY", "").strip():
        from rulekeep.engine.opa.policy import ask_configured

        return ask_configured
    return None if choice is None or choice is False else validation.function("policy", choice)


def as_rules(opinion: Opinion) -> list[Rule]:
    """An objection as a locked rule against this call, so that it is weighed, held and logged like any."""
    if opinion.verdict == "allow":
        return []
    this_call = Action(effect="tool")
    policy = ActionApproval(action=this_call) if opinion.verdict == "ask" else ActionDeny(action=this_call)
    words = Span(text=opinion.reason or "The operator's policy objects to this call.", speaker="operator")
    source = Source(turn=0, time=datetime.fromtimestamp(0, UTC), compiler="file")
    return [Rule(id=OUTSIDE_IDS[opinion.verdict], spans=(words,), policies=(policy,), source=source)]


def standing_in(rule_id: str) -> Rule | None:
    """What a stopped call's rule id stands for. The policy's own reason is not stored."""
    rules = (rule for verdict in OUTSIDE_IDS for rule in as_rules(Opinion(verdict)))
    return next((rule for rule in rules if rule.id == rule_id.upper()), None)
