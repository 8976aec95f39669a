"""Rules for a loop written on OpenAI's client: Responses, Chat Completions and the Agents API."""

from __future__ import annotations

import asyncio
import functools
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from rulekeep.adapters._clients import agents_api, chat_api, responses_api
from rulekeep.adapters._clients.api import Json, plain
from rulekeep.adapters._clients.conversation import BaseConversation
from rulekeep.adapters._clients.executing import Execution, Function, Refusal, by_name
from rulekeep.adapters._clients.step import HeldCall, Step
from rulekeep.adapters._frameworks import Keeper, Run, ToolCall
from rulekeep.adapters._frameworks.history import superseding
from rulekeep.engine import validation
from rulekeep.engine.extras import extra
from rulekeep.errors import UsageError

with extra("openai"):
    from openai.lib.beta.agents import AgentTurnResult

__all__ = ["Conversation", "HeldCall", "RulekeepLoop", "Step"]

Handler = Callable[[Json], Any]


class Conversation(BaseConversation):
    """One conversation's side of the loop. Get it from `RulekeepLoop.conversation`."""

    _APIS = (responses_api.ResponsesApi(), chat_api.ChatApi(), agents_api.AgentsApi())

    def request(self, **params: Any) -> Json:
        """The parameters of a Responses or Chat Completions request, with the rules after the static text.

        Nothing that was passed in is changed.
        """
        run, is_chat = self._run(), "messages" in params
        if (rules := run.instructions()) and is_chat:
            params["messages"] = chat_api.with_rules(params["messages"], rules)
        elif rules:
            params = responses_api.with_rules(params, rules)
        tools = list(params.get("tools") or ())
        searches = ["web_search"] if isinstance(params.get("web_search_options"), dict) else []
        self._warn_unguarded([*responses_api.hosted(tools), *searches])
        if run.proposes:
            tools.append((chat_api if is_chat else responses_api).propose_tool())
        return params | {"tools": tools} if tools else params

    def agent_input(self, text: str) -> list[Any]:
        """The `input` of an Agents API turn: the rules, then the text. Its instructions cannot be changed."""
        run, text = self._run(), validation.text("text", text)
        return [agents_api.message(superseding(run, run.instructions()), text)]

    async def aagent_input(self, text: str) -> list[Any]:
        """`agent_input`, without blocking the event loop."""
        return await asyncio.to_thread(self.agent_input, text)

    def handlers(self, handlers: Mapping[str, Handler]) -> dict[str, Handler]:
        """The Agents API's `tool_handlers`, guarded. A stopped call returns the reason."""
        return self._wrapped(handlers, _handle)

    def ahandlers(self, handlers: Mapping[str, Handler]) -> dict[str, Handler]:
        """`handlers` for the async client. Plain ones run in a thread."""
        return self._wrapped(handlers, _ahandle)

    def _wrapped(self, handlers: Mapping[str, Handler], handle: Function) -> dict[str, Handler]:
        if not isinstance(handlers, Mapping):
            raise UsageError("handlers is not a dict; pass what you would pass as tool_handlers")
        run = self._run()
        return {name: functools.partial(handle, run, name, it) for name, it in by_name(handlers).items()}

    def _as_json(self, response: object) -> Json:
        if isinstance(response, AgentTurnResult):
            return {agents_api.FINAL_TEXT: response.output_text}
        data = plain(response)
        self._warn_unguarded(agents_api.hosted(plain(data.get("session", data))))
        return data


class RulekeepLoop(Keeper[str | None]):
    """Holds the options. One serves any number of conversations at once."""

    _HOW_TO_NAME = "pass one to conversation()"

    def conversation(self, id: str | None = None, *, owner: str | None = None) -> Conversation:
        """Used inside a tool, it is a subagent of the conversation that called the tool, and needs no id."""
        return Conversation(lambda: self._run(id, id, user=owner), self._warn_unguarded)


def _execution(run: Run, name: str, handler: Handler, arguments: Json) -> Execution:
    call = ToolCall(uuid.uuid4().hex, name, arguments)
    return Execution(run, call, functools.partial(handler, arguments), {})


def _handle(run: Run, name: str, handler: Handler, arguments: Json) -> Any:
    """The SDK would hide the text of an exception from the model, so the reason is returned."""
    try:
        return _execution(run, name, handler, arguments).now()
    except Refusal as refusal:
        return refusal.decision.reason


async def _ahandle(run: Run, name: str, handler: Handler, arguments: Json) -> Any:
    try:
        return await _execution(run, name, handler, arguments).awaited()
    except Refusal as refusal:
        return refusal.decision.reason
