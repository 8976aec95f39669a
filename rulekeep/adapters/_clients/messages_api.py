"""Anthropic's Messages API."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rulekeep.adapters._clients.api import Api, Json, Reading, Result, Wanted, plain

_BLOCKS = ("text", "image", "document", "search_result", "tool_reference", "browser_state")
_UNFINISHED = ("pause_turn", "compaction", "server_timeout")
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "refusal", "server_timeout")
_HOSTED = ("web_search", "web_fetch", "code_execution")


class MessagesApi(Api):
    name = "Messages"

    def read(self, response: Json) -> Reading | None:
        if response.get("type") != "message" or "stop_reason" not in response:
            return None
        blocks = [plain(block) for block in response["content"]]
        summaries = [b["content"] for b in blocks if b["type"] == "compaction" and b.get("content")]
        return Reading(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            calls=[block for block in blocks if block["type"] == "tool_use"],
            compaction=summaries[-1] if summaries else "",
            goes_on=response["stop_reason"] in _UNFINISHED,
            cut_off=response["stop_reason"] in _CUT_OFF and bool(blocks) and blocks[-1]["type"] == "tool_use",
        )

    def wanted(self, call: Json) -> Wanted:
        family = call.get("toolset_name")
        return Wanted(
            call["id"], call["name"], call["input"], (f"{family}_{call['name']}", None) if family else None
        )

    def result(self, call: Json, result: Result) -> Json:
        block = {"type": "tool_result", "tool_use_id": call["id"], "content": result.content(_BLOCKS)}
        family = {"toolset_name": call["toolset_name"]} if call.get("toolset_name") else {}
        return block | family | ({} if result.ok else {"is_error": True})

    def messages_of(self, results: list[Json]) -> list[Json]:
        return [{"role": "user", "content": results}]

    def results_in(self, messages: list[Json]) -> list[Json]:
        return list(messages[0]["content"])


def with_rules(system: Any, rules: str) -> list[Any]:
    """A block of their own, so that a cache breakpoint on the static text outlives a change of rules."""
    static = [{"type": "text", "text": system}] if isinstance(system, str) and system else list(system or ())
    return [*static, {"type": "text", "text": rules}]


def hosted(tools: list[Any]) -> Iterator[str]:
    for tool in map(plain, tools):
        if "mcp_server_name" in tool:
            yield f"the MCP server {tool['mcp_server_name']}"
        elif (kind := tool.get("type") or "").startswith(_HOSTED):
            yield tool.get("name") or kind
