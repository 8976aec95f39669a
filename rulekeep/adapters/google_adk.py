"""Google ADK: `App(name=..., root_agent=agent, plugins=[RulekeepPlugin()])`."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Iterator
from typing import Any, Unpack

from rulekeep.adapters._api import Session
from rulekeep.adapters._frameworks import Keeper, Options, Run, ToolCall, proposing, with_defaults
from rulekeep.adapters._frameworks.sessions import digest
from rulekeep.engine.extras import extra

with extra("google-adk"):
    from google.adk.agents.callback_context import CallbackContext
    from google.adk.agents.invocation_context import InvocationContext
    from google.adk.models.llm_request import LlmRequest
    from google.adk.models.llm_response import LlmResponse
    from google.adk.plugins.base_plugin import BasePlugin
    from google.adk.tools.agent_tool import AgentTool
    from google.adk.tools.base_tool import BaseTool
    from google.adk.tools.function_tool import FunctionTool
    from google.adk.tools.tool_context import ToolContext
    from google.adk.utils.content_utils import SKIP_THOUGHT_SIGNATURE_VALIDATOR
    from google.genai import types

__all__ = ["RulekeepPlugin"]


async def rulekeep_check_reply(reply: str, feedback: str) -> dict[str, str]:
    """ADK cannot send a reply back, so a bad one becomes a call of this. No model is offered it."""
    return {"error": feedback}


_FEEDBACK = FunctionTool(rulekeep_check_reply)


class RulekeepPlugin(Keeper[InvocationContext], BasePlugin):
    """Keeps each session's rules, under the id `user_id/session_id`. Put it first in the list."""

    def __init__(self, **options: Unpack[Options[InvocationContext]]) -> None:
        Keeper.__init__(self, **options)
        BasePlugin.__init__(self, "rulekeep")

    def session(self, id: str, *, owner: str | None = None) -> Session:
        """A session that is opened before its first run belongs to the user whom its id names."""
        named = None if any(self._chosen.values()) else id.rpartition("/")[0]
        return super().session(id, owner=owner or named or None)

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: types.Content | None
    ) -> None:
        text = _text(user_message)
        turn_id = f"{invocation_context.invocation_id}/{digest(text)}"
        await asyncio.to_thread(self._of(invocation_context).hear, text, turn_id)

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        """An earlier plugin that changes the message keeps it from the callback above."""
        await self.on_user_message_callback(
            invocation_context=invocation_context, user_message=invocation_context.user_content
        )

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        context = callback_context.get_invocation_context()
        run = self._of(context)
        self._warn_unguarded(_unguarded(context, llm_request))
        if compactions := [event for event in context.session.events if event.actions.compaction]:
            await asyncio.to_thread(run.compacted, compactions[-1].id)
        if rules := await asyncio.to_thread(run.instructions):
            llm_request.append_instructions([rules])
        llm_request.tools_dict[_FEEDBACK.name] = _FEEDBACK
        if run.proposes and run.outermost:
            llm_request.append_tools([_Propose()])

    async def after_model_callback(
        self, *, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> LlmResponse | None:
        if llm_response.partial or not (text := _text(llm_response.content)):
            return None
        context = callback_context.get_invocation_context()
        if not (feedback := await asyncio.to_thread(_review, self._of(context), context, llm_response)):
            return None
        call = types.FunctionCall(name=_FEEDBACK.name, args={"reply": text, "feedback": feedback})
        part = types.Part(function_call=call, thought_signature=SKIP_THOUGHT_SIGNATURE_VALIDATOR)
        return llm_response.model_copy(update={"content": types.Content(role="model", parts=[part])})

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        if tool is _FEEDBACK:
            return None
        run, call = self._of(tool_context.get_invocation_context()), _call(tool, tool_args, tool_context)
        decision = await asyncio.to_thread(lambda: run.decide(call, _answer(run, tool_context)))
        if decision.verdict == "allow":
            run.enter()
            return None
        # ADK discards the session of an AgentTool's agent, so a pause there could never be resumed.
        if decision.verdict == "ask" and run.outermost:
            tool_context.request_confirmation(
                hint=decision.reason, payload={"rulekeep": run.question(decision)}
            )
            tool_context.actions.skip_summarization = True
        return {"error": decision.reason}

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, result: Any
    ) -> None:
        run, call_id = self._of(tool_context.get_invocation_context()), _id_of(tool_context)
        if tool_context.function_call_id in tool_context.actions.requested_tool_confirmations:
            await asyncio.to_thread(run.suspend, call_id)
        else:
            failed = isinstance(result, dict) and any(map(result.get, ("error", "isError", "is_error")))
            await asyncio.to_thread(run.record, call_id, ok=not failed)

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, error: Exception
    ) -> None:
        run = self._of(tool_context.get_invocation_context())
        await asyncio.to_thread(run.record, _id_of(tool_context), ok=False)

    def _of(self, context: InvocationContext) -> Run:
        """ADK's session ids are only unique for one user."""
        session, agent = context.session, context.agent
        name = agent.name if agent and getattr(agent, "parent_agent", None) else ""
        return self._run(context, f"{session.user_id}/{session.id}", user=session.user_id, agent=name)


class _Propose(BaseTool):
    def __init__(self) -> None:
        self._tool = proposing.tool()
        super().__init__(name=self._tool.name, description=self._tool.description)

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(
            name=self.name, description=self.description, parameters_json_schema=self._tool.schema
        )

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> str:
        return await asyncio.to_thread(self._tool.function, **args)


def _review(run: Run, context: InvocationContext, response: LlmResponse) -> str:
    text = _text(response.content)
    if response.get_function_calls():
        run.said(text)
    elif getattr(context.agent, "output_schema", None):
        run.answered()
    else:
        streamed = context.run_config and context.run_config.streaming_mode.name != "NONE"
        return run.review(text, can_retry=not streamed)
    return ""


def _call(tool: BaseTool, args: dict[str, Any], context: ToolContext) -> ToolCall:
    if isinstance(tool, FunctionTool):
        parameters = inspect.signature(tool.func).parameters.values()
        args = with_defaults(
            args, {p.name: {"default": p.default} for p in parameters if p.default is not p.empty}
        )
    hints = getattr(getattr(tool, "raw_mcp_tool", None), "annotations", None)
    annotations = hints.model_dump(by_alias=True, exclude_none=True) if hints else None
    return ToolCall(_id_of(context), tool.name, args, annotations=annotations)


def _answer(run: Run, context: ToolContext) -> bool | None:
    """The answer to a tool's own question is none of rulekeep's business."""
    confirmation = context.tool_confirmation
    return confirmation.confirmed if confirmation and run.has_asked(_id_of(context)) else None


def _id_of(context: ToolContext) -> str:
    return context.function_call_id or context.invocation_id


def _text(content: types.Content | None) -> str:
    parts = content.parts if content and content.parts else []
    return "\n".join(part.text for part in parts if part.text and not part.thought)


def _unguarded(context: InvocationContext, request: LlmRequest) -> Iterator[str]:
    """What the provider runs, what runs code without a tool call, and agents that get no plugins."""
    for tool in request.config.tools or ():
        if isinstance(tool, types.Tool):
            yield from (kind for kind, given in tool if given is not None and kind != "function_declarations")
    if getattr(context.agent, "code_executor", None):
        yield "code_execution"
    for own in request.tools_dict.values():
        if isinstance(own, AgentTool) and not own.include_plugins:
            yield f"the tools of {own.name}"
