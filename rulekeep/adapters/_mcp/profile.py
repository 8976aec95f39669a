"""What the proxy learns from the messages that pass: the server's name and tools, the client's abilities."""

from __future__ import annotations

import re

import anyio
from mcp.shared import inbound
from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    PROTOCOL_VERSION_META_KEY,
    SERVER_INFO_META_KEY,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from rulekeep.adapters._frameworks import ToolCall, with_defaults
from rulekeep.adapters._mcp.peer import Json, Peer, member, request

_ENVELOPE = (PROTOCOL_VERSION_META_KEY, CLIENT_INFO_META_KEY, CLIENT_CAPABILITIES_META_KEY)
_LISTING_SECONDS = 10
_HAS_OWN_PREFIX = re.compile(r"__|[./:]")


def is_stateless(params: Json) -> bool:
    """From 2026-07-28 there is no handshake: each request carries the version and the capabilities."""
    return PROTOCOL_VERSION_META_KEY in member(params, "_meta")


class Profile:
    def __init__(self, name: str | None) -> None:
        self._name = name
        self._handshake: JSONRPCRequest | None = None
        self._version = ""
        self._tools: dict[str, Json] = {}

    def from_client(self, message: JSONRPCMessage) -> None:
        if isinstance(message, JSONRPCRequest) and message.method == "initialize":
            self._handshake, self._version = message, ""

    def from_server(self, message: JSONRPCMessage) -> None:
        if isinstance(message, JSONRPCNotification) and message.method == "notifications/tools/list_changed":
            self._tools.clear()
        if not isinstance(message, JSONRPCResponse):
            return
        result = message.result
        if self._handshake and message.id == self._handshake.id and not self._version:
            self._version = str(result.get("protocolVersion", ""))
        server = member(result, "serverInfo") or member(result, "_meta", SERVER_INFO_META_KEY)
        self._name = self._name or "-".join(re.findall(r"[^\W_]+", str(server.get("name", ""))))[:60]
        if isinstance(tools := result.get("tools"), list):
            self._tools |= {str(tool.get("name")): tool for tool in map(member, tools)}

    async def look_up(self, server: Peer, params: Json) -> None:
        """List the tools if the client has not, as when it remembers them from another day."""
        envelope = {key: value for key, value in member(params, "_meta").items() if key in _ENVELOPE}
        first: Json = {"_meta": envelope} if envelope else {}
        page = first
        with anyio.move_on_after(_LISTING_SECONDS):
            while params["name"] not in self._tools:
                reply = await server.ask(request("tools/list", page))
                self.from_server(reply)
                if not (isinstance(reply, JSONRPCResponse) and (cursor := reply.result.get("nextCursor"))):
                    break
                page = {**first, "cursor": cursor}
        self._tools.setdefault(params["name"], {})

    def call(self, call_id: str, params: Json) -> ToolCall:
        """The call as rules see it: named as coding agents name it, and with the server's defaults."""
        name = params["name"]
        tool = self._tools.get(name, {})
        properties = member(tool, "inputSchema", "properties")
        return ToolCall(
            call_id,
            f"mcp__{self._name}__{name}" if self._name and not _HAS_OWN_PREFIX.search(name) else name,
            with_defaults(member(params, "arguments"), properties),
            annotations=member(tool, "annotations"),
        )

    def can_ask(self, params: Json) -> bool:
        """Whether the client shows forms. One that names no kind of elicitation does."""
        if is_stateless(params):
            abilities = member(params, "_meta", CLIENT_CAPABILITIES_META_KEY)
        else:
            abilities = member(self._handshake.params if self._handshake else None, "capabilities")
        kinds = abilities.get("elicitation")
        return isinstance(kinds, dict) and ("form" in kinds or "url" not in kinds)

    def headers(self, message: JSONRPCMessage) -> dict[str, str]:
        """What HTTP repeats of a message. A client that speaks stdio has sent none of it."""
        if not (isinstance(message, JSONRPCRequest) and is_stateless(params := message.params or {})):
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: self._version} if self._version else {}
        mirrored = {
            inbound.MCP_PROTOCOL_VERSION_HEADER: params["_meta"][PROTOCOL_VERSION_META_KEY],
            inbound.MCP_METHOD_HEADER: message.method,
            inbound.MCP_NAME_HEADER: params.get(inbound.NAME_BEARING_METHODS.get(message.method, "taskId")),
        }
        headers = {key: inbound.encode_header_value(v) for key, v in mirrored.items() if isinstance(v, str)}
        if message.method == "tools/call":
            marked = inbound.x_mcp_header_map(self._tools.get(params["name"], {}).get("inputSchema"))
            headers |= inbound.mcp_param_headers(marked, member(params, "arguments"))
        return headers
