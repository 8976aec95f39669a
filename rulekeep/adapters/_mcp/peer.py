"""One end of a JSON-RPC connection, as the proxy sees it."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import anyio
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp_types import JSONRPCError, JSONRPCMessage, JSONRPCRequest, JSONRPCResponse, RequestId

if TYPE_CHECKING:
    from mcp.client._transport import TransportStreams

Streams: TypeAlias = "TransportStreams"
Json = dict[str, Any]
Reply = JSONRPCResponse | JSONRPCError
OURS = "rulekeep-"
"""Begins each id and token that the proxy makes up."""


def new_id() -> str:
    return f"{OURS}{uuid.uuid4().hex}"


def request(method: str, params: Json) -> JSONRPCRequest:
    return JSONRPCRequest(jsonrpc="2.0", id=new_id(), method=method, params=params)


def member(value: object, *path: str) -> Json:
    """The object at this path, or an empty one. Neither end can be trusted to follow the schema."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


class Peer:
    def __init__(
        self, streams: Streams, headers: Callable[[JSONRPCMessage], dict[str, str]] | None = None
    ) -> None:
        self._incoming, self._outgoing = streams
        self._headers = headers
        self._awaited: dict[RequestId | None, asyncio.Future[Reply]] = {}

    async def messages(self) -> AsyncIterator[JSONRPCMessage]:
        """All but the replies that `ask` waits for. The transport logs what is malformed."""
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            async for item in self._incoming:
                if isinstance(item, Exception):
                    continue
                message = item.message
                if not isinstance(message, Reply):
                    yield message
                elif (awaited := self._awaited.get(message.id)) and not awaited.done():
                    awaited.set_result(message)
                elif not str(message.id).startswith(OURS):
                    yield message

    async def send(self, message: JSONRPCMessage) -> None:
        metadata = ClientMessageMetadata(headers=self._headers(message)) if self._headers else None
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):  # `messages` ends too.
            await self._outgoing.send(SessionMessage(message, metadata))

    async def ask(self, question: JSONRPCRequest) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._awaited[question.id] = reply
        try:
            await self.send(question)
            return await reply
        finally:
            self._awaited.pop(question.id, None)
