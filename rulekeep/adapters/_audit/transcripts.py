"""A transcript: telling its format, and reading it together with those of its subagents."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import islice
from operator import itemgetter
from pathlib import Path

from rulekeep.adapters._audit.formats import FORMATS
from rulekeep.adapters._audit.rows import Tally, read_rows
from rulekeep.adapters._audit.steps import Called, Format, Header, Seen, Step, with_outcomes

_LONGEST_PREAMBLE = 1000
"""How many rows may come before one that shows the format."""
DAWN = datetime.fromtimestamp(0, UTC)


@dataclass(slots=True)
class Transcript:
    path: Path
    format: Format
    header: Header
    size: int
    subagents: list[Transcript] = field(default_factory=list)

    @property
    def total_size(self) -> int:
        return self.size + sum(subagent.size for subagent in self.subagents)

    def steps(self, tally: Tally) -> Iterator[Step]:
        """In order of time. Of a subagent only the calls count: its "user" is the agent."""
        calls = Seen()
        streams = [self._timed(tally), *(subagent._timed(tally) for subagent in self.subagents)]
        for _, step in heapq.merge(*streams, key=itemgetter(0)):
            # A subagent's file may begin with a copy of the conversation so far.
            is_copy = isinstance(step, Called) and calls.again(step.id) and step.by_subagent
            if step and not is_copy:
                yield step

    def _timed(self, tally: Tally) -> Iterator[tuple[datetime, Step | None]]:
        """The first has no step, so that of hundreds of subagents' files none is opened before its time."""
        time = self.header.time or DAWN
        yield time, None
        for step in with_outcomes(self.format.read(read_rows(self.path, tally))):
            time = max(time, step.time or time)
            if not self.header.parent:
                yield time, step
            elif isinstance(step, Called):
                yield time, replace(step, by_subagent=True)


def recognise(path: Path) -> Transcript | None:
    with closing(read_rows(path, Tally())) as rows:
        for row in islice(rows, _LONGEST_PREAMBLE):
            for format in FORMATS:
                if header := format.header(row, path):
                    return Transcript(path, format, header, path.stat().st_size)
    return None
