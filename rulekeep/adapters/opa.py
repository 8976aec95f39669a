"""The Open Policy Agent: consult a company's own policy, or ask an OPA that holds the exported rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rulekeep.engine.opa.inputs import call_input
from rulekeep.engine.opa.policy import OpaPolicy
from rulekeep.engine.session import BaseSession
from rulekeep.errors import RulekeepError

__all__ = ["OpaPolicy", "input_for"]


def input_for(session: BaseSession, tool: str, args: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The input with which to ask `data.rulekeep.decision` about a call. It spends and logs nothing."""
    decision = session.explain(tool, args)
    if decision.error:
        raise RulekeepError(decision.error)
    return call_input(session.id, tool, decision.effects)
