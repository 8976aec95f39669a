"""Binding an agent that a tool starts without the middleware. It inherits callbacks, if nothing else."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook
from langgraph.prebuilt.tool_node import ToolCallRequest

from rulekeep.adapters._frameworks import Run, ToolCall, enclosing_run
from rulekeep.errors import RulekeepError


class SubagentStopped(RulekeepError):
    """Ends the subagent, since a callback cannot answer in a tool's place. Its caller gets the reason."""


class _Veto(BaseCallbackHandler):
    raise_error = True

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **details: Any) -> None:
        """A call with no id is made by the tool's own code, and not by a model."""
        run, name, call_id = enclosing_run(), serialized["name"], details.get("tool_call_id")
        if run is None or call_id is None or _is_checked(call_id):
            return
        call = ToolCall(str(details["run_id"]), name, details.get("inputs") or {"input": input_str})
        decision = replace(run, agent="subagent").decide(call)
        if decision.verdict != "allow":
            raise SubagentStopped(f"The subagent was stopped at {name}. {decision.reason}")


_VETO = _Veto()
_veto: ContextVar[_Veto | None] = ContextVar("rulekeep_veto", default=None)
_checked: ContextVar[list[str | None]] = ContextVar("rulekeep_checked_call")
register_configure_hook(_veto, inheritable=True)


def _is_checked(call_id: str) -> bool:
    """True once, for the call that the middleware has let through: a subagent's may have the same id."""
    checked = _checked.get([])
    return call_id in checked and checked.pop() == call_id


@contextmanager
def binding_subagents(run: Run, request: ToolCallRequest) -> Iterator[None]:
    veto, checked = _veto.set(_VETO), _checked.set([request.tool_call["id"]])
    try:
        with run.calling():
            yield
    finally:
        _veto.reset(veto)
        _checked.reset(checked)
