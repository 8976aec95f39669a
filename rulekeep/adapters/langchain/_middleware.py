"""The middleware's hooks, each in the sync and the async form that LangChain asks for."""

from __future__ import annotations

import asyncio
import warnings
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.runtime import Runtime, get_runtime

from rulekeep.adapters._frameworks import Keeper, Options, Run, enclosing_run
from rulekeep.adapters.langchain import _calls, _messages, _nodes
from rulekeep.adapters.langchain._calls import Result
from rulekeep.adapters.langchain._subagents import binding_subagents


class RulekeepMiddleware(Keeper[Runtime[Any]], AgentMiddleware[AgentState[Any], Any, Any]):
    """Keeps each thread's rules. Put it last in the list, where it sees calls as they will run.

    For a graph built by hand there are `before_agent` as its first node, `wrap_model` and `tool_node`.
    """

    _HOW_TO_NAME = 'invoke it with {"configurable": {"thread_id": ...}}'

    def __init__(self, **options: Unpack[Options[Runtime[Any]]]) -> None:
        super().__init__(**options)
        self.tools = [_calls.propose_tool()] if self._proposes else []

    def wrap_model(self, model: Runnable[Any, AIMessage]) -> Runnable[LanguageModelInput, AIMessage]:
        """A model, with its tools bound, that is sent the rules and has its replies checked."""
        return _nodes.wrapped_model(self, model)

    def tool_node(self, tools: Sequence[BaseTool | Callable[..., Any]], **options: Any) -> Runnable[Any, Any]:
        """A node in place of `ToolNode(tools, **options)`, which checks each call."""
        return _nodes.tool_node(self, [*self.tools, *tools], options)

    def before_agent(self, state: Any, runtime: Runtime[Any]) -> None:
        run = self._current()
        for message in _messages.new_turns(_messages.of(state)):
            run.hear(message.text, message.id or "")
        if not (run.outermost or self._is_subagent or enclosing_run() or run.has_heard()):
            warnings.warn(
                "this agent runs inside another graph, so rulekeep takes no rules from its prompts; make the "
                "middleware's before_agent that graph's first node, or pass subagent=False or subagent=True",
                stacklevel=1,
            )

    async def abefore_agent(self, state: Any, runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        run, request = self._prepare(request)
        response = handler(request)
        while again := _messages.retry_of(run, request, response):
            request, response = again, handler(again)
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        run, request = await asyncio.to_thread(self._prepare, request)
        response = await handler(request)
        while again := await asyncio.to_thread(_messages.retry_of, run, request, response):
            request, response = again, await handler(again)
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        run = self._current()
        if refusal := _calls.refusal_of(run, request):
            return refusal
        try:
            with binding_subagents(run, request):
                result = handler(request)
        except Exception as error:
            return _calls.after_error(run, request, error)
        return _calls.after_result(run, request, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        run = self._current()
        if refusal := await asyncio.to_thread(_calls.refusal_of, run, request):
            return refusal
        try:
            with binding_subagents(run, request):
                result = await handler(request)
        except Exception as error:
            return await asyncio.to_thread(_calls.after_error, run, request, error)
        return await asyncio.to_thread(_calls.after_result, run, request, result)

    def _prepare(self, request: ModelRequest[Any]) -> tuple[Run, ModelRequest[Any]]:
        run = self._current()
        self._warn_unguarded(_messages.hosted_tools(request))
        return run, _messages.with_rules(run, request)

    def _current(self) -> Run:
        config = get_config()
        thread = config["configurable"].get("thread_id")
        nested = _nodes.is_in_subgraph(config)
        name = config.get("metadata", {}).get("lc_agent_name", "") if nested else ""
        return self._run(get_runtime(), None if thread is None else str(thread), agent=name, nested=nested)
