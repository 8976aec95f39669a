"""Opening a session with a long ledger in a full store. As a script: open it once, and print the seconds."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import check_stores as stores
from benchmarks import check_work as work
from rulekeep import Session

SESSIONS = EVENTS = 10_000
IN_FORCE = (10, 100, 1_000, EVENTS)
STARTS = {
    "new process, Write": ("new", "Write"),
    "new process, Bash": ("new", "Bash"),
    "running process, Bash": ("running", "Bash"),
}
"""Whether the process has already checked such a call in another session, and the kind of the call."""


def fill(store: Path, project: Path) -> None:
    """Sessions with one rule each, and the long ones. In those, the other rules were added and revoked."""
    one = stores.ledger(['deny run "terraform destroy"'])
    ledgers = {f"other-{number}": one for number in range(SESSIONS)}
    for count in IN_FORCE:
        revoked = [f'deny file.write path "old{number}/**"' for number in range((EVENTS - count) // 2)]
        ledgers[f"long-{count}"] = stores.ledger(work.rules(count).written, revoked)
        assert len(ledgers[f"long-{count}"]) == EVENTS
    stores.fill(store, project, ledgers)


def measure(store: Path, project: Path, in_force: int, start: str, clock: str) -> tuple[float, float]:
    """Until `Session(...)` returns, and until its first check does."""
    command = ["-m", __name__, str(store), str(project), str(in_force), start, clock]
    opened, answered = _medians(command, runs=3 if in_force < 1_000 else 1)
    return opened, answered


def measure_import(clock: str) -> float:
    """What a new process has spent before it can open a session."""
    code = (
        f"from time import {clock} as now; began = now(); from rulekeep import Session; print(now() - began)"
    )
    return _medians(["-c", code], runs=3)[0]


def _medians(arguments: list[str], runs: int) -> list[float]:
    printed = (subprocess.check_output([sys.executable, *arguments]).split() for _ in range(runs))
    return [statistics.median(map(float, column)) for column in zip(*printed, strict=True)]


def _open_once(store: str, project: str, in_force: str, start: str, clock: str) -> tuple[float, float]:
    now: Callable[[], float] = getattr(time, clock)
    process, kind = STARTS[start]
    call = work.allowed(kind, range(1))[0]
    if process == "running":
        Session("other-0", store=store, cwd=project).check(*work.allowed(kind, range(10, 11))[0])
    began = now()
    session = Session(f"long-{in_force}", store=store, cwd=project)
    opened = now()
    verdict = session.check(*call).verdict
    answered = now()
    assert (verdict, len(session.rules())) == ("allow", int(in_force))
    return opened - began, answered - began


if __name__ == "__main__":
    print(*_open_once(*sys.argv[1:]))
