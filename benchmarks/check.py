"""Time `Session.check` beside cedarpy, pycasbin and OPA, the opening of a long session, and `observe`.

Run it as `python -m benchmarks.check`. docs/speed.md describes the method.
"""

from __future__ import annotations

import argparse
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks import check_engines as engines
from benchmarks import check_opening as opening
from benchmarks import check_turns as turns
from benchmarks import check_work as work
from benchmarks.check_engines import Engine
from rulekeep.engine.stamps import SETTLING_S

PARTS = ("checks", "opening", "turns")
ENGINES = ("rulekeep", "cedarpy", "pycasbin", "opa")
MOST_FOR_OTHERS = 1_000
BATCH = 40
Entrant = tuple[str, int]
"""An engine, and how many rules it has."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, nargs="+", default=[10, 100, 1_000, 10_000])
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--rounds", type=int, default=9, help=f"each has {BATCH} calls of each kind")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--cpu", action="store_true", help="count this process's CPU time, and so not OPA's")
    options = parser.parse_args()
    clock = "process_time" if options.cpu else "perf_counter"

    with tempfile.TemporaryDirectory() as name, ExitStack() as servers:
        folder = Path(name).resolve()
        os.environ.update(RULEKEEP_HOME=str(folder / "rulekeep"), RULEKEEP_RULES="")
        project = work.make_project(folder / "shop")
        if "checks" in options.only:
            entrants = prepare(options.engines, options.rules, project, servers)
            time.sleep(SETTLING_S)
            report(race(entrants, options.rounds, getattr(time, clock)))
        if "opening" in options.only:
            report_opening(project, clock)
        if "turns" in options.only:
            report_turns(project, getattr(time, clock))


def prepare(
    names: Sequence[str], counts: Sequence[int], project: Path, servers: ExitStack
) -> dict[Entrant, Engine]:
    makers: dict[str, Callable[[work.Rules], Engine]] = {
        "rulekeep": lambda rules: engines.rulekeep(
            rules, project.with_name(f"{len(rules.paths)}.db"), project
        ),
        "cedarpy": engines.cedar,
        "pycasbin": engines.pycasbin,
        "opa": lambda rules: engines.opa(rules, servers.enter_context(engines.opa_server())),
    }
    entrants = {}
    for count in counts:
        rules = work.rules(count)
        for name in names:
            if name == "rulekeep" or count <= MOST_FOR_OTHERS:
                allows = entrants[name, count] = makers[name](rules)
                # At most about 200 calls. The step is prime to the five forms, so that each form comes up.
                for call in rules.forbidden[:: count // 1_000 * 5 + 1]:
                    assert not allows(*call), f"{name} allows {call}"
    return entrants


def race(
    entrants: dict[Entrant, Engine], rounds: int, now: Callable[[], float]
) -> dict[Entrant, dict[str, float]]:
    """Seconds for one call of each kind: the median over the rounds of a batch's mean.

    In each round every entrant has a turn, and no call is ever made twice. A first round warms up.
    """
    batches: dict[tuple[Entrant, str], list[float]] = defaultdict(list)
    made = 0
    for _ in range(1 + rounds):
        for entrant, allows in entrants.items():
            for kind in work.KINDS:
                calls = work.allowed(kind, range(made, made := made + BATCH))
                start = now()
                answers = [allows(*call) for call in calls]
                batches[entrant, kind].append((now() - start) / BATCH)
                assert all(answers), f"{entrant} stops {calls[answers.index(False)]}"
    return {
        entrant: {kind: statistics.median(batches[entrant, kind][1:]) for kind in work.KINDS}
        for entrant in entrants
    }


def report(seconds: dict[Entrant, dict[str, float]]) -> None:
    times = {
        entrant: [own["Write"], own["Bash"], (own["Write"] + own["Bash"]) / 2, own["chain"]]
        for entrant, own in seconds.items()
    }
    table(
        ["rules", "engine", "Write, µs", "Bash, µs", "mean of both, µs", "chain, µs"],
        ([f"{count:,}", name, *(f"{t * 1e6:,.0f}" for t in own)] for (name, count), own in times.items()),
    )
    ours = {count: own for (name, count), own in times.items() if name == "rulekeep"}
    ratios = [
        (f"times as fast as {name}, at {count:,} rules", theirs, ours[count])
        for (name, count), theirs in times.items()
        if name != "rulekeep" and count in ours
    ]
    if len(ours) > 1:
        ratios.append(
            (f"time at {max(ours):,} rules against {min(ours):,}", ours[max(ours)], ours[min(ours)])
        )
    table(
        ["rulekeep", "Write", "Bash", "mean of both", "chain"],
        ([what, *(f"{a / b:.2f}" for a, b in zip(one, other, strict=True))] for what, one, other in ratios),
    )


def report_opening(project: Path, clock: str) -> None:
    store = project.with_name("full.db")
    opening.fill(store, project)
    rows = []
    for count in opening.IN_FORCE:
        taken = (opening.measure(store, project, count, start, clock) for start in opening.STARTS)
        cells = (f"{opened * 1e3:.0f}; {answered * 1e3:.0f}" for opened, answered in taken)
        rows.append([f"{opening.EVENTS:,}", f"{count:,}", *cells])
    print("Until `Session(...)` returns; until its first check does.\n")
    table(["events", "rules in force", *(f"{start}, ms" for start in opening.STARTS)], rows)
    table(["from rulekeep import Session, ms"], [[f"{opening.measure_import(clock) * 1e3:.0f}"]])


def report_turns(project: Path, now: Callable[[], float]) -> None:
    taken = turns.measure(project.with_name("turns.db"), project, now)
    percentiles = statistics.quantiles(taken, n=100)
    row = [f"{len(taken):,}", *(f"{percentiles[rank - 1] * 1e3:.1f}" for rank in (50, 95))]
    table(["turns", "median, ms", "95th percentile, ms"], [row])


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in (heads, ["---"] * len(heads), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


if __name__ == "__main__":
    main()
