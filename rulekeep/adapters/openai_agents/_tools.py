"""Guarded copies of an agent's tools. `needs_approval` asks, and an input guardrail denies."""

from __future__ import annotations

import asyncio
import copy
import json
from contextlib import suppress
from typing import Any

from agents import (
    FunctionTool,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolSearchTool,
)
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from rulekeep.adapters._frameworks import ToolCall, proposing, with_defaults
from rulekeep.adapters.openai_agents import _local
from rulekeep.adapters.openai_agents._turn import Turn


async def guarded_tools(turn: Turn | None, tools: list[Tool]) -> list[Tool]:
    if turn is None:
        for tool in tools:  # `RunState.from_string` notes them as they are, before any run.
            _local.guard(tool)
        return tools
    if turn.run.proposes and turn.run.outermost:
        propose = _propose_tool()
        tools = [*(tool for tool in tools if tool.name != propose.name), propose]
    return [_guarded(turn, tool) for tool in tools]


def _guarded(turn: Turn, tool: Tool) -> Tool:
    if isinstance(tool, FunctionTool):
        is_guarded = isinstance(getattr(tool.needs_approval, "__self__", None), _Function)
        return tool if is_guarded else _Function(turn, tool).guarded()
    if not (_local.guard(tool) or isinstance(tool, ToolSearchTool)):
        turn.warn([tool.name])
    return tool


class _Function:
    def __init__(self, turn: Turn, tool: FunctionTool) -> None:
        self._turn = turn
        self._tool = tool

    def guarded(self) -> FunctionTool:
        """With its own invoker, the SDK would pause unasked whenever the model leaves out a default."""
        tool = copy.copy(self._tool)
        guardrail: ToolInputGuardrail[Any] = ToolInputGuardrail(self.guardrail, "rulekeep")
        tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), guardrail]
        tool.needs_approval, tool.on_invoke_tool = self.needs_approval, self.invoke
        return tool

    async def needs_approval(self, context: Any, args: dict[str, Any], call_id: str) -> bool:
        own = await evaluate_function_tool_approval(self._tool, context, json.dumps(args), call_id)
        return await self._turn.must_ask(self._call(call_id, args), anyway=own.outcome != "invoke")

    async def guardrail(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        context = data.context
        call = self._call(context.tool_call_id, _parsed(context.tool_arguments))
        if not self._comes_before_the_pause(context) and (reason := await self._turn.refusal_of(call)):
            return ToolGuardrailFunctionOutput.reject_content(reason)
        return ToolGuardrailFunctionOutput.allow()

    async def invoke(self, context: ToolContext[Any], arguments: str) -> Any:
        """The SDK turns a tool's exception into text, so only its error function sees the failure."""
        errors: list[Exception] = []

        async def on_error(_: Any, error: Exception) -> Any:
            errors.append(error)
            return await maybe_invoke_function_tool_failure_error_function(
                function_tool=self._tool, context=context, error=error
            )

        tool = set_function_tool_failure_error_function(copy.copy(self._tool), on_error)
        with self._turn.calling():
            result = await tool.on_invoke_tool(context, arguments)
        await asyncio.to_thread(self._turn.run.record, context.tool_call_id, ok=not errors)
        return result

    def _call(self, call_id: str, args: dict[str, Any]) -> ToolCall:
        hints = self._tool.mcp_annotations
        return ToolCall(
            call_id,
            self._tool.name,
            with_defaults(args, self._tool.params_json_schema.get("properties", {})),
            annotations=hints.model_dump(by_alias=True, exclude_none=True) if hints else None,
        )

    def _comes_before_the_pause(self, context: ToolContext[Any]) -> bool:
        """An application may have guardrails run then too. They run again after the answer."""
        execution, call_id = context.run_config and context.run_config.tool_execution, context.tool_call_id
        return (
            bool(execution and execution.pre_approval_tool_input_guardrails)
            and call_id in self._turn.asked
            and not context.get_approval_status(
                self._tool.name, call_id, tool_namespace=context.tool_namespace
            )
        )


def _parsed(arguments: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(args := json.loads(arguments or "{}"), dict):
            return args
    return {"input": arguments}


def _propose_tool() -> FunctionTool:
    tool = proposing.tool()

    async def invoke(_: ToolContext[Any], arguments: str) -> str:
        return await asyncio.to_thread(tool.function, **_parsed(arguments))

    return FunctionTool(tool.name, tool.description, tool.schema, invoke, strict_json_schema=False)
