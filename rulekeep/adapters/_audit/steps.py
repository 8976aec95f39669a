"""What happened in a conversation, in the terms that every transcript format is read into."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from rulekeep.adapters._audit.scanning import Row
from rulekeep.adapters._hooks.payloads import Payload

Outcome = Literal["ok", "failed", "refused"]
_MOST_OPEN_CALLS = 32


@dataclass(frozen=True, slots=True)
class Said:
    """A turn that a human typed."""

    text: str
    time: datetime | None = None


@dataclass(frozen=True, slots=True)
class Replied:
    text: str
    time: datetime | None = None


@dataclass(frozen=True, slots=True)
class Called:
    id: str
    tool: str
    args: Payload
    time: datetime | None = None
    cwd: str = ""
    branch: str = ""
    """The git branch at that time, if the transcript tells."""
    by_subagent: bool = False
    outcome: Outcome = "ok"
    effects: tuple[str, ...] = ()
    """What the result shows that the call did, where today's files would suggest something else."""


@dataclass(frozen=True, slots=True)
class Ended:
    id: str
    outcome: Outcome
    effects: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Compacted:
    summary: str
    """Empty if it is encrypted or was not recorded."""
    kept: Sequence[str] = ()
    """The user's messages that stayed in the context beside it."""
    time: datetime | None = None


@dataclass(frozen=True, slots=True)
class Began:
    """What follows is another conversation."""

    time: datetime | None = None


Step = Said | Replied | Called | Compacted | Began


@dataclass(frozen=True, slots=True)
class Header:
    id: str = ""
    folder: str = ""
    parent: str = ""
    """In a subagent's transcript, the id of the conversation that started it."""
    time: datetime | None = None


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    title: str
    header: Callable[[Row, Path], Header | None]
    """Given the rows from the first on, until one shows that the file has this format."""
    read: Callable[[Iterable[Row]], Iterator[Step | Ended]]
    stored: Callable[[], Iterable[Path]] = tuple
    """The files that the host keeps, of any project."""
    beside: Callable[[Path], Iterable[Path]] = lambda path: ()
    """The files that may hold a conversation's subagents."""


def with_outcomes(steps: Iterable[Step | Ended]) -> Iterator[Step]:
    """Each call waits for its result, until the conversation has gone on without one."""
    waiting: list[Called] = []
    unanswered: dict[str, int] = {}
    for step in steps:
        if isinstance(step, Called):
            unanswered[step.id] = len(waiting)
            waiting.append(step)
        elif isinstance(step, Ended) and (at := unanswered.pop(step.id, None)) is not None:
            waiting[at] = replace(waiting[at], outcome=step.outcome, effects=step.effects)
        moves_on = not isinstance(step, Called | Ended | Replied)
        if moves_on or not unanswered or len(waiting) >= _MOST_OPEN_CALLS:
            yield from waiting
            waiting.clear()
            unanswered.clear()
        if not isinstance(step, Called | Ended):
            yield step
    yield from waiting


def time_of(row: Payload, name: str = "timestamp") -> datetime | None:
    try:
        time = datetime.fromisoformat(row[name]).astimezone()
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return None
    return time if 1970 < time.year < 9000 else None


class Seen:
    """The ids that came lately. Hosts write some rows twice, but never far apart."""

    _MOST = 100_000

    def __init__(self) -> None:
        self._older: set[int] = set()
        self._newer: set[int] = set()

    def again(self, key: str) -> bool:
        """Whether the key has come before. An empty one never has."""
        mark = hash(key)
        known = bool(key) and (mark in self._newer or mark in self._older)
        self._newer.add(mark)
        if len(self._newer) > self._MOST:
            self._older, self._newer = self._newer, set()
        return known
