"""Passing messages both ways. Client and server agree on a version and on extensions between themselves."""

from __future__ import annotations

import logging

import anyio
from anyio.abc import TaskGroup
from mcp_types import JSONRPCMessage, JSONRPCNotification, JSONRPCRequest, RequestId

from rulekeep.adapters._mcp.calling import Calls
from rulekeep.adapters._mcp.gate import Gate
from rulekeep.adapters._mcp.peer import Peer, Reply, Streams, member
from rulekeep.adapters._mcp.profile import Profile
from rulekeep.adapters._mcp.target import Target

_log = logging.getLogger("rulekeep")


class Relay:
    def __init__(self, client: Streams, server: Streams, target: Target, name: str | None = None) -> None:
        self._profile = Profile(name)
        self._client, self._server = Peer(client), Peer(server, self._profile.headers)
        self._calls = Calls(self._client, self._server, self._profile, Gate(target))
        self._due: dict[RequestId | None, anyio.CancelScope] = {}
        """The client's requests that have no answer yet."""
        self.server_stopped = False

    async def run(self) -> None:
        """Until the client or the server is gone."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._from_client, tasks)
            tasks.start_soon(self._from_server, tasks)

    async def _from_client(self, tasks: TaskGroup) -> None:
        async for message in self._client.messages():
            self._profile.from_client(message)
            self._note(message)
            if getattr(message, "method", "") != "tools/call":
                await self._server.send(message)
            elif isinstance(message, JSONRPCRequest):
                tasks.start_soon(self._call, message, self._due[message.id])
            else:
                _log.warning("a tools/call without an id was not passed on; give it one")
        await self._finish(tasks, seconds=10)

    def _note(self, message: JSONRPCMessage) -> None:
        if isinstance(message, JSONRPCRequest) and message.method != "subscriptions/listen":
            self._due[message.id] = anyio.CancelScope()
        elif isinstance(message, JSONRPCNotification) and message.method == "notifications/cancelled":
            cancelled = member(message.params).get("requestId")
            if isinstance(cancelled, int | str) and cancelled in self._due:
                self._due.pop(cancelled).cancel()

    async def _call(self, call: JSONRPCRequest, scope: anyio.CancelScope) -> None:
        with scope:
            await self._client.send(await self._calls.answer(call))
            self._due.pop(call.id, None)

    async def _from_server(self, tasks: TaskGroup) -> None:
        async for message in self._server.messages():
            self._profile.from_server(message)
            await self._client.send(message)
            if isinstance(message, Reply):
                self._due.pop(message.id, None)
        self.server_stopped = True
        await self._finish(tasks, seconds=0.5)

    async def _finish(self, tasks: TaskGroup, *, seconds: float) -> None:
        """One end has stopped writing, but answers may still be on their way."""
        with anyio.move_on_after(seconds):
            while self._due:
                await anyio.sleep(0.02)
        tasks.cancel_scope.cancel()
