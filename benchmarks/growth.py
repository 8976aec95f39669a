"""How time and memory grow with the input: `python -m benchmarks.growth`.

Each kind of input is tried at a large usual size and at ten times that, under a memory cap.
"""

from __future__ import annotations

import resource
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from typing import TypeVar

from rulekeep import Session

T = TypeVar("T")
MEMORY_CAP = 1 << 30
USUAL = 10_000
_RULES = (
    'deny file.write path "src/**"; deny git.push branch "main"; deny db.drop; deny secrets in calls; '
    'ask message.send unless to "*@example.com"; reply max 100 words; reply language "de"'
)


def _lines(line: str, size: int) -> str:
    return "".join(line.format(number) for number in range(size // len(line)))


def _nested(depth: int) -> object:
    value: object = "ann@example.org"
    for _ in range(depth):
        value = {"to": value}
    return value


def _check(session: Session, tool: str, **args: object) -> str:
    decision = session.check(tool, args)
    return decision.error or decision.verdict


WORK: Mapping[str, Callable[[Session, int], object]] = {
    "a turn": lambda s, size: s.observe(_lines("The report for week {} looks wrong to me. ", size)),
    "a turn of one word": lambda s, size: s.observe("a_" * (size // 2)),
    "a reply": lambda s, size: s.check_reply(_lines("- Week {} went well.\n", size)).verdict,
    "a reply of brackets": lambda s, size: s.check_reply("[a " * (size // 3)).verdict,
    "a shell script": lambda s, size: _check(
        s,
        "Bash",
        command=_lines("cp notes/{}.txt backup/today/ && echo copied the file\n", size)
        + "git push origin main",
    ),
    "nested substitutions": lambda s, size: _check(
        s, "Bash", command="$(" * (size // 3) + "git push origin main" + ")" * (size // 3)
    ),
    "a file's content": lambda s, size: _check(
        s, "Write", file_path="src/a.py", content=_lines("total_{} = price * count\n", size)
    ),
    "a patch": lambda s, size: _check(
        s,
        "apply_patch",
        input="*** Begin Patch\n" + _lines("*** Add File: src/{}.py\n+total = price * count\n", size),
    ),
    "SQL": lambda s, size: _check(s, "run_sql", query=_lines("DROP TABLE IF EXISTS sales_{};\n", size)),
    "recipients": lambda s, size: _check(s, "send_email", to=_lines("reader{}@example.org ", size).split()),
    "nested arguments": lambda s, size: _check(s, "send_email", to=_nested(size // 8)),
}
"""Each takes a session with `_RULES`, and a size in characters."""


def capped(work: Callable[[], T]) -> T:
    """Do the work in a new process that cannot take more than the cap."""
    limit = (resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    with ProcessPoolExecutor(1, get_context("spawn"), resource.setrlimit, limit) as pool:
        return pool.submit(work).result()


@contextmanager
def _session() -> Iterator[Session]:
    with tempfile.TemporaryDirectory() as folder:
        session = Session("growth", store=":memory:", cwd=folder, compiler=False)
        session.add(_RULES)
        yield session


def outcome(kind: str, size: int) -> object:
    with _session() as session:
        return WORK[kind](session, size)


def _costs(kind: str) -> list[tuple[float, float]]:
    """Milliseconds of processor time and peak megabytes at each size, after a run to warm up."""

    def cost(size: int) -> tuple[float, float]:
        times = []
        for attempt in range(3):  # No two inputs are equal, so no cache answers.
            with _session() as session:
                started = time.process_time()
                WORK[kind](session, size + 60 * attempt)
                times.append(time.process_time() - started)
        with _session() as session:
            tracemalloc.start()
            WORK[kind](session, size - 60)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        return min(times) * 1e3, peak / 1e6

    outcome(kind, USUAL // 2)
    return [cost(USUAL), cost(10 * USUAL)]


def main() -> None:
    print(f"| input | ms at {USUAL:,} characters | at ten times | MB | at ten times |\n|---|---|---|---|---|")
    for kind in sys.argv[1:] or WORK:
        (ms, mb), (more_ms, more_mb) = capped(partial(_costs, kind))
        print(f"| {kind} | {ms:.0f} | {more_ms:.0f} | {mb:.1f} | {more_mb:.1f} |", flush=True)


if __name__ == "__main__":
    main()
