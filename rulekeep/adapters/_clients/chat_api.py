"""OpenAI's Chat Completions API, which most other providers speak too."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from rulekeep.adapters._clients import responses_api
from rulekeep.adapters._clients.api import Api, Json, Reading, Result, Wanted, plain
from rulekeep.errors import UsageError


class ChatApi(Api):
    name = "Chat Completions"

    def read(self, response: Json) -> Reading | None:
        if "choices" not in response or response.get("object") == "chat.completion.chunk":
            return None
        if len(choices := response["choices"] or []) != 1:
            raise UsageError(f"the completion has {len(choices)} choices; pass a copy with the one to follow")
        message = choices[0]["message"]
        return Reading(
            text=message.get("content") or message.get("refusal") or "",
            calls=message.get("tool_calls") or (),
            cut_off=choices[0].get("finish_reason") == "length",
        )

    def wanted(self, call: Json) -> Wanted:
        if custom := call.get("custom"):
            return Wanted(call["id"], custom["name"], {"input": custom["input"]})
        return Wanted(call["id"], call["function"]["name"], call["function"]["arguments"])

    def result(self, call: Json, result: Result) -> Json:
        return {"role": "tool", "tool_call_id": call["id"], "content": result.content(["text"])}


def with_rules(messages: Iterable[Any], rules: str) -> list[Any]:
    """At the end of the leading system text, since many models' templates take only one such message."""
    messages = list(messages)
    static = list(takewhile(lambda message: plain(message).get("role") in ("system", "developer"), messages))
    if not static:
        return [{"role": "system", "content": rules}, *messages]
    last = plain(static[-1])
    if isinstance(last["content"], str):
        last["content"] += f"\n\n{rules}"
    else:
        last["content"] = [*last["content"], {"type": "text", "text": rules}]
    return [*static[:-1], last, *messages[len(static) :]]


def propose_tool() -> Json:
    function = responses_api.propose_tool()
    return {"type": function.pop("type"), "function": function}
