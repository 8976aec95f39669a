"""How long the command line takes to answer: `python -m benchmarks.start`."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.check_work import rules
from rulekeep import Session

_RUNS = 21


def _median_ms(command: list[str], folder: str) -> float:
    times = []
    for _ in range(_RUNS):
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1e3


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RULEKEEP_HOME"] = f"{folder}/home"
        session = Session("start", cwd=folder)
        for rule in rules(10).written:
            session.add(rule)
        program = str(Path(sys.executable).with_name("rulekeep"))
        for argument in ("--help", "rules"):
            print(f"rulekeep {argument}: {_median_ms([program, argument], folder):.0f} ms")


if __name__ == "__main__":
    main()
