"""The connections: this process's standard streams, and the guarded server's command or address."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server

from rulekeep.adapters._mcp.peer import Streams
from rulekeep.errors import UsageError

_log = logging.getLogger("rulekeep")
_HEADER = re.compile(r"([\w-]+):\s*([ -~]*)", re.ASCII)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class _Input(anyio.AsyncFile[str]):
    """Standard input, read by a daemon thread. The SDK's would keep the process alive until a line came."""

    def __init__(self) -> None:
        # The descriptor is not ours, and closing the file would wait for the thread.
        super().__init__(os.fdopen(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False))
        self._lines: asyncio.Queue[str] = asyncio.Queue()
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            with suppress(OSError):
                for line in self.wrapped:
                    loop.call_soon_threadsafe(self._lines.put_nowait, line)
            loop.call_soon_threadsafe(self.end)

    def end(self) -> None:
        self._lines.put_nowait("")

    async def readline(self) -> str:
        return await self._lines.get()


@asynccontextmanager
async def standard_streams() -> AsyncIterator[Streams]:
    stdin = _Input()
    async with stdio_server(stdin=stdin) as (incoming, outgoing), outgoing:
        yield incoming, outgoing
        stdin.end()
        async for _ in incoming:
            pass


class Server:
    """A command that speaks stdio, or the URL of a server that speaks HTTP."""

    def __init__(self, words: Sequence[str], headers: Sequence[str]) -> None:
        self._words = words
        self._is_url = words[0].lower().startswith(("http://", "https://"))
        self._headers = dict(map(_header, headers))
        if self._is_url and len(words) > 1:
            raise UsageError(f'"{words[1]}" follows the URL; put rulekeep\'s options before the URL')
        if headers and not self._is_url:
            raise UsageError("--header is for a URL; a command gets its settings from the environment")
        if self._is_url and not _host(words[0]):
            raise UsageError("the URL has no valid host and port; write it as in https://example.com/mcp")

    def __str__(self) -> str:
        """Without the arguments or the path, where keys are often kept."""
        return f'"{_host(self._words[0]) if self._is_url else self._words[0]}"'

    @asynccontextmanager
    async def connect(self, folder: Path) -> AsyncIterator[Streams]:
        async with AsyncExitStack() as stack:
            try:
                streams = await stack.enter_async_context(self._transport(folder))
            except OSError as error:
                remedy = "give a command and its arguments as separate words, or a URL"
                raise UsageError(f"cannot start {self}: {error.strerror}; {remedy}") from error
            except (httpx2.HTTPError, ExceptionGroup) as error:
                raise UsageError(f"cannot connect to {self}; check the URL and any --header") from error
            yield streams

    def _transport(self, folder: Path) -> AbstractAsyncContextManager[Streams]:
        first, *rest = self._words
        if not self._is_url:
            return stdio_client(
                StdioServerParameters(command=first, args=rest, env=dict(os.environ), cwd=folder)
            )
        if urlsplit(first).path.rstrip("/").endswith("/sse"):
            return sse_client(
                first, headers=self._headers, sse_read_timeout=24 * 3600, max_sse_event_size=None
            )
        return self._streamable_http(first)

    @asynccontextmanager
    async def _streamable_http(self, url: str) -> AsyncIterator[Streams]:
        """Time and size limits are left to the client, which would have set its own without the proxy."""
        timeout, hooks = httpx2.Timeout(30, read=None), {"response": [self._explain]}
        async with (
            httpx2.AsyncClient(headers=self._headers, timeout=timeout, event_hooks=hooks) as http,
            streamable_http_client(
                url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    async def _explain(self, response: httpx2.Response) -> None:
        if (status := response.status_code) in (401, 403):
            _log.warning("%s answered %d; give its key with --header 'Authorization: ...'", self, status)


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        return f"{parts.hostname}:{parts.port}" if parts.hostname and parts.port else parts.hostname or ""
    except ValueError:
        return ""


def _header(text: str) -> tuple[str, str]:
    def value_of(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise UsageError(f"a --header names the variable {variable[1]}, which is not set; set it")
        return os.environ[variable[1]]

    if not (header := _HEADER.fullmatch(_VARIABLE.sub(value_of, text).strip())):
        raise UsageError("a --header is malformed; write it on one line of ASCII, as in 'X-Key: ${KEY}'")
    return header[1], header[2]
