"""Pydantic AI: `Agent(model, capabilities=[RulekeepCapability()])`."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, Unpack

from rulekeep.adapters._frameworks import Keeper, Options, Run, ToolCall, proposing, with_defaults
from rulekeep.engine.extras import extra

with extra("pydantic-ai"):
    from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext, Tool, ToolDefinition
    from pydantic_ai import messages as m
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, RetryModelRequest, ToolFailed
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.tools import ToolDenied
    from pydantic_ai.toolsets import AbstractToolset, CombinedToolset, FunctionToolset

__all__ = ["RulekeepCapability"]

Context = RunContext[Any]


class _Capability(AbstractCapability[Any]):
    def get_ordering(self) -> CapabilityOrdering:
        """Last, so that it sees arguments as they will be used, and the pauses that nobody has handled."""
        return CapabilityOrdering(position="innermost")


class RulekeepCapability(Keeper[Context], _Capability):
    """Keeps each conversation's rules. Give it to subagents too: Pydantic AI passes nothing on to them."""

    _HOW_TO_NAME = "run it with conversation_id="

    def __init__(self, **options: Unpack[Options[Context]]) -> None:
        super().__init__(**options)
        self.id = "rulekeep"

    async def for_run(self, ctx: Context) -> AbstractCapability[Any]:
        run = self._run(ctx, ctx.conversation_id, user=ctx.user_id)
        if not run.outermost and ctx.agent and ctx.agent.name:
            run = replace(run, agent=ctx.agent.name)
        return _ForRun(self, run, id=self.id)


@dataclass
class _ForRun(_Capability):
    keeper: RulekeepCapability
    run: Run
    drafts: list[m.ModelMessage] = field(default_factory=list)
    """The replies that were sent back in this step, with their feedback. They stay out of the history."""
    held: set[str] = field(default_factory=set)
    """The calls that wait for an answer in the chat, since this run cannot pause."""

    async def before_run(self, ctx: Context) -> None:
        for prompt in [ctx.prompt] if ctx.prompt is not None else _unanswered(ctx.messages):
            await asyncio.to_thread(self.run.hear, _text(prompt))

    def get_instructions(self) -> Any:
        async def rules(_: Context) -> str:
            return await asyncio.to_thread(self.run.instructions)

        return rules

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any] | None:
        if not (self.run.proposes and self.run.outermost):
            return None
        tool = proposing.tool()
        propose = Tool.from_schema(tool.function, tool.name, tool.description, tool.schema)
        return CombinedToolset([toolset, FunctionToolset([propose])])

    async def before_model_request(
        self, ctx: Context, request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self.drafts.clear()
        self.keeper._warn_unguarded(t.kind for t in request_context.model_request_parameters.native_tools)
        for part in ctx.messages[-1].parts:
            denied = isinstance(part, m.ToolReturnPart) and part.outcome == "denied" and part.tool_call_id
            if denied and denied not in self.held:
                await asyncio.to_thread(self.run.refused, denied)
        return request_context

    async def prepare_model_request(
        self, ctx: Context, request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if not self.drafts:
            return request_context
        return replace(request_context, messages=[*request_context.messages, *self.drafts])

    async def after_model_request(
        self, ctx: Context, *, request_context: ModelRequestContext, response: m.ModelResponse
    ) -> m.ModelResponse:
        """`ModelRetry` would spend the agent's own budget of one, and then end the run with an error."""
        if feedback := await asyncio.to_thread(self._review, ctx, request_context, response):
            self.drafts += [response, m.ModelRequest([m.UserPromptPart(feedback)])]
            raise RetryModelRequest
        return response

    def _review(self, ctx: Context, request: ModelRequestContext, response: m.ModelResponse) -> str:
        parts = (part for message in (*ctx.messages, response) for part in message.parts)
        if summaries := [part for part in parts if isinstance(part, m.CompactionPart)]:
            self.run.compacted(summaries[-1].encrypted_content or summaries[-1].content or "")
        if response.tool_calls:
            self.run.said(response.text or "")
        elif response.text and request.model_request_parameters.output_object is None:
            return self.run.review(response.text, can_retry=not request.streaming)
        return ""

    async def before_tool_execute(
        self, ctx: Context, *, call: m.ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        approved = ctx.tool_call_approved or None
        edited = bool(approved) and _is_edited(call, ctx.messages)
        decision = await asyncio.to_thread(
            self.run.decide, _call(call, tool_def, args), approved, edited=edited
        )
        if decision.verdict == "ask":
            raise ApprovalRequired({"rulekeep": self.run.question(decision)})
        if decision.verdict == "deny":
            raise ToolFailed(decision.reason)
        return args

    async def wrap_tool_execute(
        self, ctx: Context, *, call: m.ToolCallPart, handler: Any, **given: Any
    ) -> Any:
        try:
            with self.run.calling():
                return await handler(given["args"])
        except (ApprovalRequired, CallDeferred) as pause:
            if isinstance(pause, ApprovalRequired) and "rulekeep" not in (pause.metadata or {}):
                await asyncio.to_thread(self.run.suspend, call.tool_call_id)
            raise

    async def after_tool_execute(self, ctx: Context, *, call: m.ToolCallPart, result: Any, **_: Any) -> Any:
        await asyncio.to_thread(self.run.record, call.tool_call_id, ok=True)
        return result

    async def on_tool_execute_error(
        self, ctx: Context, *, call: m.ToolCallPart, error: Exception, **_: Any
    ) -> Any:
        await asyncio.to_thread(self.run.record, call.tool_call_id, ok=False)
        raise error

    async def wrap_output_process(self, ctx: Context, *, output: Any, handler: Any, **_: Any) -> Any:
        """An output function may hand over to another agent."""
        with self.run.calling():
            return await handler(output)

    async def after_run(self, ctx: Context, *, result: Any) -> Any:
        await asyncio.to_thread(self.run.answered)
        return result

    async def handle_deferred_tool_calls(
        self, ctx: Context, *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        """Checks the calls that pause before any hook has seen them, and ends a pause that has no way out."""
        results = DeferredToolResults()
        for call in (*requests.approvals, *requests.calls):
            id = call.tool_call_id
            tool = ctx.tool_manager.get_tool_def(call.tool_name) if ctx.tool_manager else None
            if question := requests.metadata.get(id, {}).get("rulekeep"):
                if not _can_pause(ctx):
                    self.held.add(id)
                    results.approvals[id] = ToolDenied(question["reason"])
            elif tool and tool.kind in ("external", "unapproved"):
                args = requests.validated_args.get(id, call.args_as_dict())
                decision = await asyncio.to_thread(self.run.decide, _call(call, tool, args))
                if tool.kind == "external" and decision.verdict != "allow":
                    results.calls[id] = ToolFailed(decision.reason)
                elif decision.verdict == "deny":
                    results.approvals[id] = ToolDenied(decision.reason)
        return results if results.approvals or results.calls else None


def _call(call: m.ToolCallPart, tool: ToolDefinition, args: dict[str, Any]) -> ToolCall:
    """A tool whose one parameter is a model is given that model, under a name that its schema lacks."""
    properties = tool.parameters_json_schema.get("properties", {})
    args = with_defaults(args, properties) if args.keys() <= properties.keys() else args
    return ToolCall(
        call.tool_call_id, call.tool_name, args, annotations=(tool.metadata or {}).get("annotations")
    )


def _is_edited(call: m.ToolCallPart, history: Sequence[m.ModelMessage]) -> bool:
    """Whether the approval came with `override_args`."""
    made = (
        part for message in reversed(history) for part in message.parts if isinstance(part, m.ToolCallPart)
    )
    original = next((part for part in made if part.tool_call_id == call.tool_call_id), call)
    return original.args_as_dict() != call.args_as_dict()


def _can_pause(ctx: Context) -> bool:
    """Whether `DeferredToolRequests` is among this run's output types, which the context does not show."""
    submitter: Any = ctx._output_submitter
    try:
        return bool(submitter.deps().output_schema.allows_deferred_tools)
    except AttributeError:  # A later release keeps it elsewhere. If it cannot pause, it will say so itself.
        return True


def _unanswered(history: Sequence[m.ModelMessage]) -> list[str | Sequence[m.UserContent]]:
    """Prompts that came at the end of the history. Beside a tool's result, such a part is the tool's."""
    requests = takewhile(lambda message: isinstance(message, m.ModelRequest), reversed(history))
    parts = [part for request in reversed([*requests]) for part in request.parts]
    if any(isinstance(part, m.ToolReturnPart) for part in parts):
        return []
    return [part.content for part in parts if isinstance(part, m.UserPromptPart)]


def _text(prompt: str | Sequence[m.UserContent]) -> str:
    parts = [prompt] if isinstance(prompt, str) else prompt
    texts = (part.content if isinstance(part, m.TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
