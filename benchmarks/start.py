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
_LIBRARIES = (
    "import os, rich.table, sqlalchemy.dialects.sqlite, typer; from pydantic import BaseModel; os._exit(0)"
)


def _ms(command: list[str], folder: str) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - started) * 1e3


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RULEKEEP_HOME"] = f"{folder}/home"
        session = Session("start", cwd=folder)
        for rule in rules(10).written:
            session.add(rule)
        program = str(Path(sys.executable).with_name("rulekeep"))
        commands = {
            "rulekeep --help": [program, "--help"],
            "rulekeep rules": [program, "rules"],
            "only the libraries that it imports": [sys.executable, "-c", _LIBRARIES],
        }
        # They take turns, since the speed of a shared machine drifts.
        rounds = [[_ms(command, folder) for command in commands.values()] for _ in range(_RUNS)]
        for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
            print(f"{name}: {statistics.median(times):.0f} ms, from {min(times):.0f} to {max(times):.0f}")


if __name__ == "__main__":
    main()
