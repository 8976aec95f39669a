"""The middleware's hooks as parts for a graph that is built by hand."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from concurrent import futures
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolCall, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.errors import GraphInterrupt
from langgraph.func import task
from langgraph.prebuilt import ToolNode
from langgraph.runtime import get_runtime
from langgraph.types import Command

from rulekeep.adapters.langchain import _messages

Middleware = AgentMiddleware[Any, Any, Any]
_TASK = "rulekeep_call"


def is_in_subgraph(config: RunnableConfig) -> bool:
    path = config["configurable"].get("checkpoint_ns", "").split("|")
    return sum(not step.startswith(f"{_TASK}:") for step in path) > 1


def wrapped_model(middleware: Middleware, model: Any) -> Runnable[LanguageModelInput, AIMessage]:
    def request_of(prompt: LanguageModelInput) -> ModelRequest[Any]:
        messages: list[Any] = convert_to_messages([prompt] if isinstance(prompt, str) else prompt)
        system = messages.pop(0) if messages and isinstance(messages[0], SystemMessage) else None
        tools = getattr(model, "kwargs", {}).get("tools")
        return ModelRequest(
            model=model, messages=messages, system_message=system, tools=tools, runtime=get_runtime()
        )

    def prompt_of(request: ModelRequest[Any]) -> list[BaseMessage]:
        return [*filter(None, [request.system_message]), *request.messages]

    def send(request: ModelRequest[Any]) -> ModelResponse[Any]:
        return ModelResponse([model.invoke(prompt_of(request))])

    async def asend(request: ModelRequest[Any]) -> ModelResponse[Any]:
        return ModelResponse([await model.ainvoke(prompt_of(request))])

    def invoke(prompt: LanguageModelInput) -> Any:
        response: Any = middleware.wrap_model_call(request_of(prompt), send)
        return response.result[0]

    async def ainvoke(prompt: LanguageModelInput) -> Any:
        response: Any = await middleware.awrap_model_call(request_of(prompt), asend)
        return response.result[0]

    return RunnableLambda(invoke, ainvoke, name="model")


def tool_node(
    middleware: Middleware, tools: Sequence[BaseTool | Callable[..., Any]], options: dict[str, Any]
) -> Runnable[Any, Any]:
    """Each call is a task of its own, and all have ended or paused before the node does.

    In a plain `ToolNode` a resume runs the other calls again, and gives answers to whichever asks first.
    """
    node = ToolNode(
        tools, wrap_tool_call=middleware.wrap_tool_call, awrap_tool_call=middleware.awrap_tool_call, **options
    )

    def inputs_of(state: Any) -> list[dict[str, Any]]:
        messages = _messages.of(state, options.get("messages_key", "messages"))
        calls: list[ToolCall] = next((m.tool_calls for m in messages[::-1] if isinstance(m, AIMessage)), [])
        return [{"__type": "tool_call_with_context", "tool_call": call, "state": state} for call in calls]

    as_task: Any = task(name=_TASK)

    def call(given: dict[str, Any]) -> Any:
        return node.invoke(given)

    async def acall(given: dict[str, Any]) -> Any:
        return await node.ainvoke(given)

    def invoke(state: Any) -> list[Command[Any]]:
        started = [as_task(call)(given) for given in inputs_of(state)]
        futures.wait(started)
        return _updates(started)

    async def ainvoke(state: Any) -> list[Command[Any]]:
        started = [as_task(acall)(given) for given in inputs_of(state)]
        await asyncio.gather(*started, return_exceptions=True)
        return _updates(started)

    return RunnableLambda(invoke, ainvoke, name=node.name)


def _updates(ended: Sequence[Any]) -> list[Command[Any]]:
    errors = [future.exception() for future in ended]
    if pauses := [error for error in errors if isinstance(error, GraphInterrupt)]:
        raise GraphInterrupt([question for pause in pauses for question in pause.args[0]])
    outputs = [future.result() for future in ended]
    flat = [part for output in outputs for part in (output if isinstance(output, list) else [output])]
    return [part if isinstance(part, Command) else Command(update=part) for part in flat]
