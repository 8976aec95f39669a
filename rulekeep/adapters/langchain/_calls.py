"""One tool call: deciding it, asking through `interrupt`, and noting how it ended."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, cast

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt
from pydantic import StrictBool
from typing_extensions import TypedDict

from rulekeep.adapters._frameworks import Run, ToolCall, pauses, proposing, with_defaults
from rulekeep.adapters.langchain._subagents import SubagentStopped
from rulekeep.engine.calls import Decision, failure
from rulekeep.errors import StoreError

Result = ToolMessage | Command[Any]


class Answer(TypedDict):
    """As `HumanInTheLoopMiddleware` takes it."""

    type: Literal["approve", "reject"]
    message: NotRequired[str]


_ANSWERS = cast("type[bool | Answer]", StrictBool | Answer)


def refusal_of(run: Run, request: ToolCallRequest) -> ToolMessage | None:
    """None if the call may run. It raises LangGraph's interrupt if the user must be asked."""
    try:
        reason = _settle(run, request, _call_of(request))
    except StoreError as error:
        reason = failure(error).reason
    return _error(request, reason) if reason else None


def _settle(run: Run, request: ToolCallRequest, call: ToolCall) -> str:
    """On a resume LangGraph starts over, and replays every answer so far. Only the last one counts."""
    replayed = 0
    while True:
        pause = pauses.find(run.session(), call.id)
        answer = None if pause is None else Answer(type="approve")
        while pause and pause.waiting and replayed < pause.times:
            answer = _ask(run, request, call, Decision("ask", pause.reason, (*pause.rules,), pause.approval))
            replayed += 1
        decision = run.decide(call, None if answer is None else answer["type"] == "approve")
        if decision.verdict == "allow":
            return ""
        if decision.verdict == "deny":
            remark = answer and answer.get("message")
            return f"{decision.reason} They said: {remark}" if remark else decision.reason


def _ask(run: Run, request: ToolCallRequest, call: ToolCall, decision: Decision) -> Answer:
    question = {
        "type": "tool_approval",
        "tool_call_id": request.tool_call["id"],
        "name": call.tool,
        "args": call.args,
        "description": decision.reason,
        "rulekeep": run.question(decision),
    }
    answer = interrupt(question, response_schema=_ANSWERS)
    return Answer(type="approve" if answer else "reject") if isinstance(answer, bool) else answer


def _call_of(request: ToolCallRequest) -> ToolCall:
    """A reviewer's edit is applied further in if `HumanInTheLoopMiddleware` comes later in the list."""
    edits = request.state.get("hitl_edited_tool_calls") if isinstance(request.state, Mapping) else None
    call = (edits or {}).get(request.tool_call["id"], request.tool_call)
    tool = request.tool
    if tool is None or tool.name != call["name"]:
        return ToolCall(_id_of(request), call["name"], call["args"])
    annotations = (tool.metadata or {}).get("mcp", {}).get("tool", {}).get("annotations")
    args = with_defaults(call["args"], tool.args)
    return ToolCall(_id_of(request), tool.name, args, annotations=annotations)


def _id_of(request: ToolCallRequest) -> str:
    """A task keeps its id over a resume, and tells apart the calls of a model that reuses ids."""
    task = request.runtime.execution_info
    return f"{task.task_id if task else ''}/{request.tool_call['id']}"


def after_result(run: Run, request: ToolCallRequest, result: Result) -> Result:
    run.record(_id_of(request), ok=getattr(result, "status", None) != "error")
    return result


def after_error(run: Run, request: ToolCallRequest, error: Exception) -> Result:
    """Raises the error again, unless it is rulekeep's own."""
    if isinstance(error, GraphInterrupt):
        run.suspend(_id_of(request))
    else:
        run.record(_id_of(request), ok=isinstance(error, GraphBubbleUp))
    if isinstance(error, SubagentStopped):
        return _error(request, str(error))
    raise error


def _error(request: ToolCallRequest, reason: str) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(reason, name=call["name"], tool_call_id=call["id"], status="error")


def propose_tool() -> BaseTool:
    tool = proposing.tool()
    return StructuredTool(
        name=tool.name, description=tool.description, args_schema=tool.schema, func=tool.function
    )
