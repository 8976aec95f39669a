"""Rules for a loop written on Anthropic's client, and for its tool runner."""

from __future__ import annotations

import asyncio
import copy
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rulekeep.adapters._clients import messages_api
from rulekeep.adapters._clients.api import Json
from rulekeep.adapters._clients.conversation import BaseConversation
from rulekeep.adapters._clients.executing import Execution, Refusal, as_bound
from rulekeep.adapters._clients.step import HeldCall, Step
from rulekeep.adapters._frameworks import Keeper, Run, ToolCall
from rulekeep.engine.extras import extra
from rulekeep.grammar.model import prompts

with extra("anthropic"):
    from anthropic.lib import tools as sdk

__all__ = ["Conversation", "HeldCall", "RulekeepLoop", "Step"]

_SYNC = (sdk.BetaFunctionTool, sdk.BetaBuiltinFunctionTool)
_ASYNC = (sdk.BetaAsyncFunctionTool, sdk.BetaAsyncBuiltinFunctionTool)
_TOOLSETS = (sdk.BetaRunnableToolset, sdk.BetaAsyncRunnableToolset)


class Conversation(BaseConversation):
    """One conversation's side of the loop. Get it from `RulekeepLoop.conversation`."""

    _APIS = (messages_api.MessagesApi(),)

    def request(self, **params: Any) -> Json:
        """The parameters for `create`, `stream` or `tool_runner`, with the rules as the last system block.

        Tools that the runner would run come back guarded. Nothing that was passed in is changed.
        """
        run = self._run()
        if rules := run.instructions():
            params["system"] = messages_api.with_rules(params.get("system"), rules)
        tools = list(params.get("tools") or ())
        toolsets = [type(tool).__name__ for tool in tools if isinstance(tool, _TOOLSETS)]
        self._warn_unguarded([*messages_api.hosted(tools), *toolsets])
        proposing = [_propose_tool(run, beside=tools)] if run.proposes else []
        if tools or proposing:
            params["tools"] = [*(_guarded(run, tool) for tool in tools), *proposing]
        return params


class RulekeepLoop(Keeper[str | None]):
    """Holds the options. One serves any number of conversations at once."""

    _HOW_TO_NAME = "pass one to conversation()"

    def conversation(self, id: str | None = None, *, owner: str | None = None) -> Conversation:
        """Used inside a tool, it is a subagent of the conversation that called the tool, and needs no id."""
        return Conversation(lambda: self._run(id, id, user=owner), self._warn_unguarded)


def _guarded(run: Run, tool: Any) -> Any:
    """A copy, since one tool may serve many conversations at once."""
    if not isinstance(tool, _SYNC + _ASYNC):
        return tool
    original: Any = tool

    def execution(input: Json) -> Execution:
        arguments = as_bound(original.func, input) if hasattr(tool, "func") else input
        return Execution(
            run, ToolCall(uuid.uuid4().hex, tool.name, arguments), original.call, {"input": input}
        )

    def call(input: Json) -> Any:
        with _as_tool_error():
            return execution(input).now()

    async def acall(input: Json) -> Any:
        with _as_tool_error():
            return await execution(input).awaited()

    guarded = copy.copy(original)
    guarded.call = acall if isinstance(tool, _ASYNC) else call
    return guarded


@contextmanager
def _as_tool_error() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise sdk.ToolError(refusal.decision.reason) from None


def _propose_tool(run: Run, beside: list[Any]) -> Any:
    """Of the same kind as the other tools: a definition, or one that the runner runs."""

    def propose(quote: str, policy: str | None = None) -> str:
        return run.propose(quote, policy)

    async def apropose(quote: str, policy: str | None = None) -> str:
        return await asyncio.to_thread(run.propose, quote, policy)

    definition: Json = {
        "name": prompts.TOOL_NAME,
        "description": prompts.tool_description(),
        "input_schema": prompts.tool_schema(),
    }
    if any(isinstance(tool, _ASYNC) for tool in beside):
        return sdk.beta_async_tool(apropose, **definition)
    return sdk.beta_tool(propose, **definition) if any(isinstance(t, _SYNC) for t in beside) else definition
