"""The application's in-process tools. An agent that one of them starts is bound by the caller's session."""

from __future__ import annotations

import copy
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any

import anyio
from claude_agent_sdk import McpServerConfig, create_sdk_mcp_server, tool

from rulekeep.adapters._claude_sdk.attachment import Attachment
from rulekeep.adapters._frameworks import proposing


def bound(config: McpServerConfig, attachment: Attachment) -> McpServerConfig:
    """A copy, since one server may serve many conversations at once."""

    async def in_callers_run(request: Any, call_next: Callable[[Any], Awaitable[Any]]) -> Any:
        known = attachment.calls.get(
            ((request.params or {}).get("_meta") or {}).get("claudecode/toolUseId", "")
        )
        with known[0].calling() if known else nullcontext():
            return await call_next(request)

    if config.get("type") != "sdk":
        return config
    changed: Any = dict(config)
    server = changed["instance"] = copy.copy(changed["instance"])
    server.middleware = [*server.middleware, in_callers_run]
    return changed  # type: ignore[no-any-return]


def proposals(name: str) -> McpServerConfig:
    offered = proposing.tool()

    @tool(offered.name, offered.description, offered.schema)
    async def propose(arguments: dict[str, Any]) -> dict[str, Any]:
        receipt = await anyio.to_thread.run_sync(lambda: offered.function(**arguments))
        return {"content": [{"type": "text", "text": receipt}]}

    return create_sdk_mcp_server(name, tools=[propose])
