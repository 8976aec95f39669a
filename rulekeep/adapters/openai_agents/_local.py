"""The local shell and `apply_patch`. They take no guardrails, so their handlers answer with the reason.

The SDK resumes one only if it is the very object that paused, so they are changed in place.
"""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from agents import ApplyPatchOperation, ApplyPatchResult, ApplyPatchTool, ShellCommandRequest, ShellTool, Tool
from agents.util._approvals import evaluate_needs_approval_setting

from rulekeep.adapters._frameworks import ToolCall
from rulekeep.adapters.openai_agents._turn import current

_HEADINGS = {"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}


def guard(tool: Tool) -> bool:
    """Returns whether it is such a tool."""
    if isinstance(tool, ShellTool) and tool.executor:
        if not isinstance(tool.executor, _Shell):
            tool.executor = _Shell(tool.name, tool.executor)
        tool.needs_approval = _Approval.around(tool.needs_approval, tool.executor.call_of)
    elif isinstance(tool, ApplyPatchTool):
        if not isinstance(tool.editor, _Editor):
            tool.editor = _Editor(tool.editor)
        tool.needs_approval = _Approval.around(tool.needs_approval, _patch_call)
    else:
        return False
    return True


class _Approval:
    def __init__(self, own: Any, call_of: Callable[[str, Any], ToolCall]) -> None:
        self._own = own
        self._call_of = call_of

    @classmethod
    def around(cls, own: Any, call_of: Callable[[str, Any], ToolCall]) -> _Approval:
        return own if isinstance(own, cls) else cls(own, call_of)

    async def __call__(self, context: Any, action: Any, call_id: str) -> bool:
        own = await evaluate_needs_approval_setting(self._own, context, action, call_id)
        turn = current.get()
        return await turn.must_ask(self._call_of(call_id, action), anyway=own) if turn else own


class _Shell:
    def __init__(self, name: str, executor: Callable[[ShellCommandRequest], Any]) -> None:
        self._name = name
        self._executor = executor

    def call_of(self, call_id: str, action: Any) -> ToolCall:
        return ToolCall(call_id, self._name, {"command": "\n".join(action.commands)})

    async def __call__(self, request: ShellCommandRequest) -> Any:
        call = self.call_of(request.data.call_id, request.data.action)
        return await _handle(call, lambda: self._executor(request), refuse=str)


class _Editor:
    def __init__(self, editor: Any) -> None:
        self._editor = editor

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_editor"), name)

    async def update_file(self, operation: ApplyPatchOperation) -> Any:
        return await _handle(
            _patch_call(operation.call_id or "patch", operation),
            lambda: getattr(self._editor, operation.type)(operation),
            refuse=lambda reason: ApplyPatchResult(status="failed", output=reason),
        )

    create_file = delete_file = update_file


def _patch_call(call_id: str, operation: ApplyPatchOperation) -> ToolCall:
    lines = (
        "*** Begin Patch",
        f"*** {_HEADINGS[operation.type]} File: {operation.path}",
        operation.move_to and f"*** Move to: {operation.move_to}",
        operation.diff and operation.diff.removesuffix("\n"),
        "*** End Patch",
    )
    return ToolCall(call_id, "apply_patch", {"command": "\n".join(filter(None, lines))})


async def _handle(call: ToolCall, handler: Callable[[], Any], refuse: Callable[[str], Any]) -> Any:
    turn = current.get()
    if turn and (reason := await turn.refusal_of(call)):
        return refuse(reason)
    result = handler()
    result = await result if inspect.isawaitable(result) else result
    if turn:
        await asyncio.to_thread(turn.run.record, call.id, ok=_succeeded(result))
    return result


def _succeeded(result: Any) -> bool:
    if isinstance(outputs := getattr(result, "output", None), list):
        return all(output.status == "completed" and not output.exit_code for output in outputs)
    return getattr(result, "status", None) != "failed"
