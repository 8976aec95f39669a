"""Reading the JSON that hosts send and the transcripts that they keep, and trusting the shape of neither."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from rulekeep.errors import UsageError

T = TypeVar("T")
Payload = Mapping[str, Any]
_WINDOW = 1 << 20
"""How many bytes of a transcript are read, at one end."""
_UPGRADE = "upgrade rulekeep, in case the host has changed its hooks"


def parse(raw: bytes) -> Payload:
    try:
        payload = json.loads(raw.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UsageError("the hook's input is not a JSON object; this command is for a coding agent to run")
    return payload


def text(payload: Payload, *names: str) -> str:
    """The first of these fields that holds text, or ""."""
    return next((value for name in names if isinstance(value := payload.get(name), str) and value), "")


def required(payload: Payload, *names: str) -> str:
    if value := text(payload, *names):
        return value
    raise UsageError(f'the hook\'s input has no "{names[0]}"; {_UPGRADE}')


def part(payload: Payload, name: str) -> Payload:
    """The object in this field, or an empty one."""
    value = payload.get(name)
    return value if isinstance(value, dict) else {}


def parts(payload: Payload, name: str) -> list[Payload]:
    """The objects in the list in this field."""
    value = payload.get(name)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def arguments(payload: Payload, name: str = "tool_input") -> Payload:
    """A call's arguments. Some tools take bare text, and some hosts send an object as JSON text."""
    value = payload.get(name)
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {} if value is None else {"input": value}


def digest(*values: object) -> str:
    """Equal for equal JSON values. It stands in for an id that a host does not give."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


def first_rows(transcript: str | Path) -> Iterator[Payload]:
    """The rows at the start of a JSON-lines file. One that cannot be read has none."""
    return _rows(_window(transcript, at_the_end=False))


def last_rows(transcript: str | Path, mentioning: str = "") -> Iterator[Payload]:
    """The rows at the end of a JSON-lines file, the latest first."""
    word = mentioning.encode(errors="replace")
    return _rows([line for line in reversed(_window(transcript, at_the_end=True)) if word in line])


def awaited(look: Callable[[], T | None], seconds: float) -> T | None:
    """What `look` finds within the time. Hosts write their transcripts a moment after they run a hook."""
    deadline = time.monotonic() + seconds
    while (found := look()) is None and time.monotonic() < deadline:
        time.sleep(0.02)
    return found


def _window(transcript: str | Path, *, at_the_end: bool) -> list[bytes]:
    with suppress(OSError, ValueError):
        if Path(transcript).is_file():
            with Path(transcript).open("rb") as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _WINDOW) if at_the_end else 0)
                return file.read(_WINDOW).split(b"\n")
    return []


def _rows(lines: list[bytes]) -> Iterator[Payload]:
    for line in lines:
        try:
            yield parse(line)
        except UsageError:  # Cut off by the window, or still being written.
            continue
