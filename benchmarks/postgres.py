"""Workers race through the same sessions on PostgreSQL: is everything exact, and how fast is it?

python -m benchmarks.postgres [--workers 8] [--sessions 1000] [--seconds 400]
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass, field
from functools import partial
from statistics import median, quantiles
from threading import Barrier

from benchmarks.postgres_server import running
from rulekeep import Session
from rulekeep.engine.store.database import migrate

LIMIT = 1
VISITORS = 4
"""How many of the workers come to each session."""
ORDINARY_CALLS = 4
IN_STEP = 20
"""The workers wait for each other after this many sessions, so that they keep meeting in the same ones."""
COMMIT, PUSH = "git commit -m fix", "git push origin topic"
RULES = (
    'deny file.write path "secrets/**"',
    "ask git.commit",
    f"limit git.push {LIMIT} per session",
)
_together: Barrier


@dataclass
class Tally:
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """How long each decision took, by its kind."""
    passed: Counter[tuple[int, str]] = field(default_factory=Counter)
    """How often each session let each command through."""
    changes: list[tuple[int, str, str]] = field(default_factory=list)
    """The session, id and last status of each rule that was acknowledged."""
    errors: list[str] = field(default_factory=list)


def _open(url: str, number: int) -> Session:
    return Session(f"session-{number}", owner=f"owner-{number % 100}", store=url, compiler=False)


def _join(barrier: Barrier) -> None:
    global _together
    _together = barrier


def _prepare(url: str, number: int) -> None:
    session = _open(url, number)
    for rule in RULES:
        session.add(rule)
    session.approve(session.check("Bash", {"command": COMMIT}).approval or "")


def _race(url: str, sessions: int, deadline: float, worker: int) -> Tally:
    """In each session, two visitors want its one grant, two its limit, and two also change its rules."""
    tally = Tally()
    for number in range(sessions):
        if number % IN_STEP == 0:
            _together.wait(timeout=60)
        if time.monotonic() > deadline:
            _together.abort()
            raise TimeoutError(f"the time was up after {number} sessions; give it more --seconds")
        if (role := (worker + number * VISITORS + number // IN_STEP) % _together.parties) >= VISITORS:
            continue
        session = _open(url, number)
        calls = [("contested", PUSH if role % 2 else COMMIT)]
        calls += [("ordinary", f"pytest tests/test_{number}_{worker}_{n}.py") for n in range(ORDINARY_CALLS)]
        for kind, command in calls:
            start = time.perf_counter()
            decision = session.check("Bash", {"command": command})
            tally.seconds[kind].append(time.perf_counter() - start)
            tally.passed[number, command if kind == "contested" else kind] += decision.verdict == "allow"
            tally.errors += filter(None, [decision.error])
        if role < 2:
            rule = session.add(f'deny tool "tool_{worker}"')
            tally.changes.append((number, rule.id, (session.revoke(rule.id) if role else rule).status))
    return tally


def _faults(url: str, sessions: int, tallies: list[Tally]) -> dict[str, int]:
    passed = sum((tally.passed for tally in tallies), Counter[tuple[int, str]]())
    stored = {(n, rule.id, rule.status) for n in range(sessions) for rule in _open(url, n).rules(all=True)}
    changes = [change for tally in tallies for change in tally.changes]
    expected = {COMMIT: 1, PUSH: LIMIT, "ordinary": ORDINARY_CALLS * VISITORS}
    return {
        "lost changes": len(changes) - len(stored.intersection(changes)),
        "double-spent grants": sum(passed[n, COMMIT] > 1 for n in range(sessions)),
        "overrun limits": sum(passed[n, PUSH] > LIMIT for n in range(sessions)),
        "calls wrongly stopped": sum(
            max(0, count - passed[n, what]) for n in range(sessions) for what, count in expected.items()
        ),
        "errors": sum(len(tally.errors) for tally in tallies),
    }


def measure(url: str, workers: int, sessions: int, seconds: float) -> dict[str, int]:
    """Print the figures, and return how often each thing that must never happen did."""
    deadline, context = time.monotonic() + seconds, multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, context, _join, (context.Barrier(workers),)) as pool:
        list(pool.map(partial(_prepare, url), range(sessions), chunksize=5))
        start = time.perf_counter()
        tallies = list(pool.map(partial(_race, url, sessions, deadline), range(workers)))
        elapsed = time.perf_counter() - start
    times = {kind: [s for tally in tallies for s in tally.seconds[kind]] for kind in tallies[0].seconds}
    times["all"] = times["ordinary"] + times["contested"]
    changed = sum(len(tally.changes) for tally in tallies)
    print(f"{workers} workers, {sessions:,} sessions, {changed:,} rules added, {elapsed:.1f} s")
    print(f"{len(times['all']) / elapsed:,.0f} decisions per second")
    for kind, each in times.items():
        p99 = quantiles(each, n=100)[-1]
        print(f"{kind:<10} {len(each):>7,}  median {median(each) * 1000:6.2f} ms  p99 {p99 * 1000:6.2f} ms")
    faults = _faults(url, sessions, tallies)
    print(", ".join(f"{count} {what}" for what, count in faults.items()))
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=8, choices=range(VISITORS, 65), metavar="N")
    parser.add_argument("--sessions", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=400, help="give up after this long")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder), running(durable=True) as server:
        os.environ["RULEKEEP_HOME"] = f"{folder}/home"
        migrate(server.url)
        faults = measure(server.url, options.workers, options.sessions, options.seconds)
        with server.connect() as connection:
            tables = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
            size, version = connection.execute(f"SELECT ({tables}), version()").fetchone()
    print(f"{size / options.sessions / 1000:.1f} kB a session, on {' '.join(version.split()[:2])}")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
