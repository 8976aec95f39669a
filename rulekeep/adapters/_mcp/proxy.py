"""The proxy as a process. It ends with its client or its server, and leaves no server running."""

from __future__ import annotations

import asyncio
import logging
import signal
from contextlib import suppress

import anyio

from rulekeep.adapters._mcp.relay import Relay
from rulekeep.adapters._mcp.target import Target
from rulekeep.adapters._mcp.wires import Server, standard_streams
from rulekeep.errors import RulekeepError
from rulekeep.rules.render import inert


class _WithoutTraceback(logging.Formatter):
    """The SDK logs a traceback for each stray line that a server prints."""

    def format(self, record: logging.LogRecord) -> str:
        cause = record.exc_info[1] if record.exc_info else None
        record.exc_info = None
        return super().format(record) + (f": {inert(str(cause), 300)}" if cause else "")


def proxy(server: Server, target: Target, name: str | None) -> None:
    async def run() -> Relay:
        async with server.connect(target.folder) as upstream, standard_streams() as client:
            relay = Relay(client, upstream, target, name)
            with anyio.CancelScope() as scope:
                with suppress(NotImplementedError):  # Windows ends the server by its job object.
                    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, scope.cancel)
                await relay.run()
        return relay

    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutTraceback("%(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler])
    if anyio.run(run).server_stopped:
        raise RulekeepError(f"the server {server} has stopped; try it without rulekeep to see why")
