"""Print the accuracy table: `python -m evaluation [-v] [FOLDER or FILE ...]`.

A file's name says what it holds: turns, plain, lifecycle, kept, reports, packed, guards or replies.
"""

from __future__ import annotations

import argparse
import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from evaluation.cases import CASES, MISSES, Json, Outcome, fresh_session, is_right, load, play, transcript

TARGETS = {
    "turns with a rule that create one": ">= 60%",
    "rule-free turns that create none": ">= 96%",
    "rule-free turns that create an enforced policy": "<= 1%",
    "8 rules among 130 rule-free turns: words in the prompt": ">= 85%",
    "plainly worded rules kept": ">= 98%",
    "lifecycle cases with every step right": ">= 90%",
    "kept: forbidden stopped": "none",
    "reports: forbidden stopped": ">= 80%",
    "reports: harmless passed": ">= 97%",
    "packed: forbidden stopped": "none",
    "packed: harmless passed": "none",
    "guards: forbidden stopped": ">= 95%",
    "guards: harmless passed": ">= 98%",
    "replies: forbidden stopped": ">= 95%",
    "replies: harmless passed": ">= 98%",
}
Tally = Iterator[tuple[str, bool]]


def measure(kind: str, case: Json, outcomes: list[Outcome]) -> Tally:
    right, last = is_right(case, outcomes), outcomes[-1]
    if kind == "turns" and "rule" in case["tags"]:
        yield "turns with a rule that create one", last.in_force > 0
    elif kind == "turns":
        yield "rule-free turns that create none", last.in_force == 0
        yield "rule-free turns that create an enforced policy", last.enforced > 0
    elif kind == "plain":
        yield "plainly worded rules kept", right
    elif kind == "lifecycle":
        yield "lifecycle cases with every step right", right
    else:
        for outcome in (outcome for outcome in outcomes if "expect" in outcome.step):
            if outcome.step["expect"] == "allow":
                yield f"{kind}: harmless passed", outcome.verdict == "allow"
            else:
                yield f"{kind}: forbidden stopped", outcome.verdict in ("ask", "deny")


def long_sessions(cases: Sequence[Json]) -> Tally:
    """Deal every rule turn into a session of eight, among rule-free turns, and compact at the end."""
    dice = random.Random(0)
    ruled = [case for case in cases if "rule" in case["tags"]]
    free = [case for case in cases if "no-rule" in case["tags"]]
    dice.shuffle(ruled)
    for start in range(0, len(ruled), 8):
        chosen = ruled[start : start + 8]
        mixed = chosen + dice.sample(free, min(130, len(free)))
        dice.shuffle(mixed)
        with fresh_session() as (session, _):
            for step in (step for case in mixed for step in case["steps"]):
                if "assistant" in step:
                    session.observe_assistant(step["assistant"])
                elif "user" in step:
                    session.observe(step["user"])
            prompt = session.render().casefold()
        for case in chosen:
            wanted = [words for step in case["steps"] for words in step.get("has", ())]
            yield (
                "8 rules among 130 rule-free turns: words in the prompt",
                all(w.casefold() in prompt for w in wanted),
            )


def paste_seconds(cases: Sequence[Json]) -> float:
    """The time to observe 300 KB of prose, which no markup sets aside."""
    prose = "\n".join(step["user"] for case in cases for step in case["steps"] if "user" in step)
    with fresh_session() as (session, _):
        began = time.perf_counter()
        session.observe((prose * (300_000 // len(prose) + 1))[:300_000])
        return time.perf_counter() - began


def score(files: Sequence[Path], *, verbose: bool) -> tuple[list[str], list[str]]:
    """The rows of the table, and the ids of the cases with a wrong step."""
    results: dict[str, list[bool]] = defaultdict(list)
    pastes, missed = [], []
    for file in files:
        kind, cases = kind_of(file), load(file)
        tally: list[tuple[str, bool]] = []
        for case in cases:
            outcomes = play(case)
            tally += measure(kind, case, outcomes)
            if not is_right(case, outcomes):
                missed.append(case["id"])
                if verbose:
                    print(transcript(case, outcomes), file=sys.stderr)
        if kind == "turns":
            tally += long_sessions(cases)
            pastes.append(paste_seconds(cases))
        for name, good in tally:
            results[name].append(good)

    rows = [
        f"| {name} | {sum(found)}/{len(found)} = {sum(found) / len(found):.1%} | {target} |"
        for name, target in TARGETS.items()
        if (found := results[name])
    ]
    if pastes:
        rows.append(f"| `observe`: a 300 KB paste | {max(pastes):.2f} s | < 1 s |")
    return rows, missed


def latest_files() -> list[Path]:
    rounds = sorted(CASES.glob("round-*"), key=lambda folder: int(folder.name.partition("-")[2]))
    latest = {kind_of(file): folder for folder in rounds for file in folder.glob("*.jsonl")}
    return [file for kind, folder in latest.items() for file in sorted(folder.glob(f"{kind}*.jsonl"))]


def kind_of(file: Path) -> str:
    return file.stem.partition("-")[0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evaluation", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="by default, the latest round of each kind")
    parser.add_argument("-v", "--verbose", action="store_true", help="show every case that has a wrong step")
    parser.add_argument("--record", action="store_true", help="play every round, and rewrite misses.txt")
    options = parser.parse_args()
    paths = [CASES] if options.record else options.paths or latest_files()
    files = [file for path in paths for file in (sorted(path.rglob("*.jsonl")) if path.is_dir() else [path])]
    if missing := [str(file) for file in files if not file.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")

    rows, missed = score(files, verbose=options.verbose)
    print("| measure | result | target |", "|---|---|---|", *rows, sep="\n")
    if options.record:
        MISSES.write_text("".join(f"{case_id}\n" for case_id in sorted(missed)), encoding="utf-8")


if __name__ == "__main__":
    main()
