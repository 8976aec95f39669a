"""LangChain's messages: which are the user's, where the rules go, and sending a reply back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)

from rulekeep.adapters._frameworks import Run
from rulekeep.errors import UsageError

_SOURCE = "lc_source"
"""Marks a message that has the user's role and is not the user's."""
_FUNCTION_KEYS = frozenset({"function", "parameters", "input_schema", "function_declarations"})


def of(state: Any, key: str = "messages") -> list[BaseMessage]:
    messages = state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)
    if messages is None:
        raise UsageError(f'the graph\'s state has no "{key}"; give it that key, as MessagesState does')
    return convert_to_messages(messages)


def new_turns(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """What the user has written since the agent last spoke. A failed run that is repeated leaves a twin."""
    unanswered = takewhile(lambda m: not isinstance(m, AIMessage | ToolMessage), reversed(messages))
    turns: list[BaseMessage] = []
    for message in reversed([*unanswered]):
        is_users = isinstance(message, HumanMessage) and _SOURCE not in message.additional_kwargs
        if is_users and not (turns and turns[-1].text == message.text):
            turns.append(message)
    return turns


def with_rules(run: Run, request: ModelRequest[Any]) -> ModelRequest[Any]:
    """The rules follow the system text, in a block of their own if it has blocks and so cache breakpoints."""
    summaries = [m for m in request.messages if m.additional_kwargs.get(_SOURCE) == "summarization"]
    if summaries:
        run.compacted(summaries[-1].id or summaries[-1].text)
    if not (rules := run.instructions()):
        return request
    if (system := request.system_message) is None:
        return request.override(system_message=SystemMessage(rules))
    old = system.content
    new = f"{old}\n\n{rules}" if isinstance(old, str) else [*old, {"type": "text", "text": rules}]
    return request.override(system_message=system.model_copy(update={"content": new}))


def retry_of(run: Run, request: ModelRequest[Any], response: ModelResponse[Any]) -> ModelRequest[Any] | None:
    """The request that has a bad reply written again. Neither that reply nor the feedback is stored."""
    reply = response.result[0] if response.result else None
    if response.structured_response is not None or not isinstance(reply, AIMessage):
        run.answered()
    elif reply.tool_calls or reply.invalid_tool_calls:
        run.said(reply.text)
    elif feedback := run.review(reply.text):
        note = HumanMessage(feedback, additional_kwargs={_SOURCE: "rulekeep"})
        return request.override(messages=[*request.messages, reply, note])
    return None


def hosted_tools(request: ModelRequest[Any]) -> Iterator[str]:
    """A dict that describes no function is a tool that the provider runs."""
    for tool in request.tools:
        if isinstance(tool, dict) and tool and _FUNCTION_KEYS.isdisjoint(tool):
            yield tool.get("name") or tool.get("type") or next(iter(tool))
