"""Vibe's record of a session, which is the only place that tells what the user and the agent said.

`CURRENT` names a snapshot. Its manifest lists the chunks of the history, and the journal of what came after.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, Literal, TypeVar

from rulekeep.adapters._hooks.payloads import Payload, part, parts, text

T = TypeVar("T")
_FORMAT = "mistral.vibe.unified-session-store/v1"
_ATTEMPTS = 3
_FROM_THE_HOST = ("<skill_content", "Skill '", "<loop_instructions>")


class Unreadable(Exception):
    """The record is missing, or is not in the format that rulekeep knows."""


@dataclass(frozen=True, slots=True)
class Identity:
    kind: str
    """`root`, `fork` or `subagent`."""
    parent: str


@dataclass(frozen=True, slots=True)
class Entry:
    id: str
    time: int
    kind: Literal["typed", "scheduled", "compaction"]
    text: str = ""


def _patiently(read: Callable[[Path], T]) -> Callable[[Path], T]:
    """Vibe may replace the snapshot while it is being read."""

    @wraps(read)
    def reading(folder: Path) -> T:
        for _ in range(_ATTEMPTS):
            try:
                return read(folder)
            except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                fault = f"{type(error).__name__}: {error}"
        raise Unreadable(fault)

    return reading


@lru_cache(maxsize=64)
@_patiently
def identity(folder: Path) -> Identity:
    snapshot, manifest = _snapshot(folder)
    found = _load(snapshot / manifest["runtime_state"]["path"])["identity"]
    return Identity(found["kind"], text(found, "parent_session_id"))


@_patiently
def entries(folder: Path) -> list[Entry]:
    """The prompts and the compactions, in order."""
    _, manifest = _snapshot(folder)
    chunks = manifest["projection_state"]["chunks"]
    found = [entry for name in chunks for entry in _chunk(folder / "chunks" / f"{name}.json")]
    for record in _records(folder, manifest, b'"projection_delta"', b'"role":"user"', b'"kind":"compaction"'):
        for change in parts(record, "delta"):
            found += _entries([part(change, "entry"), *parts(change, "entries")])
    return list({entry.id: entry for entry in found}.values())


@_patiently
def reply(folder: Path) -> str:
    """The reply that waits for the hook. It enters the history only afterwards."""
    records = list(_records(folder, _snapshot(folder)[1], b'"action_intent"', b'"post_agent_turn"'))
    return _words(records[-1]["request"]["input"]["candidate"]["message"])


def _snapshot(folder: Path) -> tuple[Path, Any]:
    current = _load(folder / "CURRENT")
    if current["store_format"] != _FORMAT:
        raise ValueError(f"the format is {current['store_format']}")
    snapshot = folder / "generations" / current["generation"]
    return snapshot, _load(snapshot / "manifest.json")


def _records(folder: Path, manifest: Any, kind: bytes, *signs: bytes) -> Iterator[Any]:
    """It runs to megabytes, so only lines with one of the signs are parsed. The last may be half written."""
    with (folder / manifest["recovery_journal_segment"]["path"]).open("rb") as journal:
        for line in journal:
            if kind in line and line.endswith(b"\n") and any(sign in line for sign in signs):
                yield json.loads(line)["payload"]


@lru_cache(maxsize=1024)
def _chunk(path: Path) -> list[Entry]:
    """It is named for its content, and so never changes."""
    return list(_entries(_load(path)))


def _entries(history: list[Payload]) -> Iterator[Entry]:
    for row in history:
        if text(row, "kind") == "compaction" and text(row, "generationStatus") == "completed":
            yield Entry(row["id"], int(row["updatedAt"]), "compaction")
        elif text(row, "type") == "message" and text(row, "role") == "user":
            marks = [text(mark, "type") for mark in parts(part(row, "userDisplayContent"), "content")]
            typed = text(row, "source") in ("turn_start", "turn_steer") and "vibe.scheduled_loop" not in marks
            yield Entry(row["id"], int(row["createdAt"]), "typed" if typed else "scheduled", _words(row))


def _words(message: Payload) -> str:
    blocks = (text(block, "text") for block in parts(message, "content") if text(block, "type") == "text")
    return "\n".join(block for block in blocks if not block.lstrip().startswith(_FROM_THE_HOST))


def _load(path: Path) -> Any:
    return json.loads(path.read_bytes())
