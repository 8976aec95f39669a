"""Lists of messages, for OpenAI's Chat Completions and Responses APIs and Anthropic's Messages API."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from rulekeep.adapters._audit.formats.speech import text_in, typed
from rulekeep.adapters._audit.scanning import Row, Wrapper
from rulekeep.adapters._audit.steps import (
    Began,
    Called,
    Compacted,
    Ended,
    Format,
    Header,
    Replied,
    Said,
    Step,
    time_of,
)
from rulekeep.adapters._hooks.payloads import Payload, arguments, part, parts, text

_SUMMARY = re.compile(
    r"""\W{0,5}(?:
      (?:conversation_)?summary> | summary\W{0,3}: | conversation\ summary | context\ summary
    | (?:here\ is\ a\ )?summary\ of\ (?:the\ |our\ )?(?:earlier\ |previous\ |prior\ )?
      (?:conversation|messages|turns)
    | this\ session\ is\ being\ continued\ from | another\ language\ model\ started\ to\ solve
    )""",
    re.IGNORECASE | re.VERBOSE,
)
"""How frameworks open a summary that they put in the place of earlier messages."""
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "custom_tool_call", "mcp_call")
_SHELL_CALLS = ("local_shell_call", "shell_call")


def _header(row: Row, path: Path) -> Header | None:
    return Header(path.stem) if row.get("role") in ("user", "assistant", "system", "developer") else None


def _read(rows: Iterable[Row]) -> Iterator[Step | Ended]:
    for row in rows:
        if isinstance(row, Wrapper):
            yield Began()
        elif "role" in row:
            yield from _message(row)
        else:
            yield from block_steps(row, row)


def _message(message: Row) -> Iterator[Step | Ended]:
    role, said, time = message["role"], text_in(message.get("content")), time_of(message)
    if role == "tool":
        yield Ended(text(message, "tool_call_id"), "ok")
        return
    blocks = parts(message, "content")
    calls = [block for block in blocks if block.get("type") in _CALLS]
    for block in blocks:
        if block not in calls:
            yield from block_steps(block, message)
    # An agent may open an ordinary reply with "Summary:".
    if (opening := _SUMMARY.match(said)) and not (role == "assistant" and opening[0].endswith(":")):
        yield Compacted(said, time=time)
    elif role == "user" and (own := typed(said)):
        yield Said(own, time)
    elif role == "assistant" and said:
        yield Replied(said, time)
    for call in calls:
        yield from block_steps(call, message)
    for call in [*parts(message, "tool_calls"), {"function": part(message, "function_call")}]:
        if function := part(call, "function") or part(call, "custom"):
            yield Called(text(call, "id"), text(function, "name"), _arguments(function), time)


def block_steps(block: Payload, row: Payload) -> Iterator[Step | Ended]:
    """One of Anthropic's content blocks, or an item of OpenAI's Responses API."""
    kind, call_id, time = text(block, "type"), text(block, "call_id", "tool_use_id", "id"), time_of(row)
    if kind in _CALLS:
        yield Called(call_id, text(block, "name"), _arguments(block), time)
    elif kind in _SHELL_CALLS:
        action = part(block, "action")
        commands = action.get("commands")
        script = "\n".join(map(str, commands)) if isinstance(commands, list) else action.get("command")
        yield Called(call_id, "shell", {"command": script}, time)
    elif kind.endswith(("tool_result", "call_output")):
        yield Ended(call_id, "failed" if block.get("is_error") else "ok")
    elif kind == "compaction":
        yield Compacted(text_in(block.get("content")), time=time)


def _arguments(call: Payload) -> Payload:
    return arguments(call, "arguments" if "arguments" in call else "input")


FORMAT = Format(name="messages", title="Messages", header=_header, read=_read)
