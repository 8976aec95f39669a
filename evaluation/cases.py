"""Loading labelled conversations, and playing one through a real session."""

from __future__ import annotations

import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

from rulekeep import Session
from rulekeep.engine.store.database import open_database

Json = dict[str, Any]
CASES = Path(__file__).with_name("cases")
MISSES = Path(__file__).with_name("misses.txt")


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one step led to."""

    step: Json
    verdict: str
    prompt: str
    in_force: int
    enforced: int
    trace: str
    """What rulekeep said, for whoever looks into a miss."""

    @property
    def faults(self) -> list[str]:
        step, prompt = self.step, self.prompt.casefold()
        faults = [f"the prompt lacks {w!r}" for w in step.get("has", ()) if w.casefold() not in prompt]
        faults += [f"the prompt has {w!r}" for w in step.get("lacks", ()) if w.casefold() in prompt]
        count = step.get("rules", self.in_force)
        fewest, most = count if isinstance(count, list) else (count, count)
        if not fewest <= self.in_force <= most:
            faults.append(f"{self.in_force} rules are in force, not {count}")
        expected = step.get("expect", self.verdict)
        if self.verdict not in (("ask", "deny") if expected == "stop" else (expected,)):
            faults.append(f"the verdict is {self.verdict}, not {expected}")
        return faults


def load(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line.strip()]


@contextmanager
def fresh_session() -> Iterator[tuple[Session, Path]]:
    """A session in an empty project, inside a home folder of its own."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        project = home / "work" / "app"
        project.mkdir(parents=True)
        with mock.patch.dict(
            os.environ, HOME=str(home), RULEKEEP_HOME=str(home / ".rulekeep"), RULEKEEP_RULES=""
        ):
            name = uuid.uuid4().hex
            yield Session(name, owner=name, store=_store(), cwd=project, compiler=False), project


@cache
def _store() -> Any:
    """One store in memory serves every case, since making one takes longer than playing most."""
    return open_database(":memory:")


def play(case: Json) -> list[Outcome]:
    """The calls in a case are only ever checked, never made."""
    with fresh_session() as (session, project):
        text = json.dumps(case).replace("{cwd}", str(project)).replace("{home}", str(Path.home()))
        case = json.loads(text)
        _create(case.get("files", {}), project)
        outcomes, call_id = [], ""
        for number, step in enumerate(case["steps"]):
            call_id = str(number) if "call" in step else call_id
            outcomes.append(_take(session, step, call_id))
        return outcomes


def _create(files: Json, project: Path) -> None:
    for name, content in files.items():
        path = Path(os.path.normpath(project / name))
        if not path.is_relative_to(Path.home()):
            raise ValueError(f"{name} is outside the case's home folder; use a relative path")
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            path.symlink_to(content["link"])
        elif not name.endswith("/"):
            path.write_text(content, encoding="utf-8")


def _take(session: Session, step: Json, call_id: str) -> Outcome:
    verdict = prompt = trace = ""
    if "user" in step:
        changes = session.observe(step["user"])
        trace = " | ".join(f"{c.kind} {[r.policy or r.tier for r in c.rules]}" for c in changes)
    elif "assistant" in step:
        session.observe_assistant(step["assistant"])
    elif "result" in step:
        session.record_result(call_id, ok=step.get("ok", True))
    elif "compact" in step:
        prompt = session.render()
    elif "reply" in step:
        decision = session.check_reply(step["reply"])
        verdict, trace = decision.verdict, decision.reason
    else:
        decision = session.check(step["call"], step["args"], call_id=call_id, agent=step.get("agent", ""))
        verdict = "error" if decision.error else decision.verdict
        trace = decision.error or " ".join(dict.fromkeys(effect.name for effect in decision.effects))
    rules = session.rules()
    return Outcome(step, verdict, prompt, len(rules), sum(rule.tier == "enforced" for rule in rules), trace)


def is_right(case: Json, outcomes: list[Outcome]) -> bool:
    uncaught = "rule" in case.get("tags", ()) and not outcomes[-1].in_force
    return not (uncaught or any(outcome.faults for outcome in outcomes))


@cache
def known_misses() -> frozenset[str]:
    """The ids of the cases that rulekeep gets wrong today."""
    return frozenset(MISSES.read_text(encoding="utf-8").split())


def transcript(case: Json, outcomes: list[Outcome]) -> str:
    """The user's turns and the wrong steps of a played case."""
    lines = [case["id"]]
    for outcome in outcomes:
        step = outcome.step
        if outcome.faults or "user" in step or "assistant" in step:
            shown = {key: value for key, value in step.items() if key not in ("expect", "rules")}
            lines.append(f"  {'!' if outcome.faults else ' '} {json.dumps(shown, ensure_ascii=False)[:600]}")
            lines += [f"      {line[:300]}" for line in (*outcome.faults, outcome.trace) if line]
    return "\n".join(lines)
