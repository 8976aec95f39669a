"""Reading the user's turns of the labelled conversations into a store on disk."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from evaluation.cases import CASES, load
from rulekeep import Session

EVERY = 8
"""One conversation in so many is played."""
_WARM_UP = ("Never push to main. Forget that rule.", "Bitte nie auf main pushen. Vergiss diese Regel.")


def measure(store: Path, project: Path, now: Callable[[], float]) -> list[float]:
    """The seconds that each turn took. The grammars are loaded beforehand, and no text is timed twice."""
    for text in _WARM_UP:
        Session("warm-up", store=store, cwd=project, compiler=False).observe(text)
    cases = [case for file in sorted(CASES.rglob("*.jsonl")) for case in load(file)]
    taken: dict[str, float] = {}
    for case in cases[::EVERY]:
        session = Session(case["id"], owner=case["id"], store=store, cwd=project, compiler=False)
        for step in case["steps"]:
            if "assistant" in step:
                session.observe_assistant(step["assistant"])
            elif "user" in step:
                start = now()
                session.observe(step["user"])
                taken.setdefault(step["user"], now() - start)
    return list(taken.values())
