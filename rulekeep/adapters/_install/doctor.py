"""The check-up behind `rulekeep doctor`, and the repairs that need no decision of the user's."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from rulekeep.adapters._hooks import mode
from rulekeep.adapters._hooks.resident_control import IDLE_VARIABLE, Place, idle_seconds
from rulekeep.adapters._install import command, hosts, installer
from rulekeep.adapters._install.host import TIMEOUT_S, Problem
from rulekeep.adapters._install.host_health import HostHealth, examine_host
from rulekeep.engine import settings
from rulekeep.engine.analysis.programs.own_catalogue import read_catalogue
from rulekeep.engine.locked import RulesFile
from rulekeep.engine.models.compiler import chosen
from rulekeep.engine.store import repair
from rulekeep.errors import RulekeepError


@dataclass(frozen=True, slots=True)
class Checkup:
    hosts: list[HostHealth]
    store: repair.Health
    mode: mode.Mode
    residents: list[int]
    problems: list[Problem]
    """All of them, the hosts' and the store's included."""
    notes: list[Problem]
    """What keeps rules from being enforced, but may be just as the user wants it."""


def examine(project: Path) -> Checkup:
    found = [examine_host(host, project) for host in hosts.every()]
    store, now = repair.examine(), mode.current(settings.home())
    problems = [problem for health in found for problem in health.problems]
    problems += [*map(Problem.of, store.problems), *_faulty_settings()]
    if (hooked := _running_the_script(found)) and command.script_is_current():
        problems += _faulty_trial(hooked[0].host.name)
    elif hooked:
        cause = f"The hooks' script {command.script_path()} is missing or out of date."
        problems.append(Problem(cause, "Run `rulekeep doctor --repair`."))
    residents = Place(settings.home()).running()
    notes = [*_host_notes(found), *([] if now == mode.Mode() else [Problem.of(now.describe())])]
    if hooked and idle_seconds() and not (problems or residents or os.name == "nt"):
        cause = "No resident process could start, so each hook takes a second or more."
        notes.append(Problem(cause, "Point RULEKEEP_HOME at a local folder that can hold a Unix socket."))
    return Checkup(found, store, now, residents, problems, notes)


def mend(project: Path) -> Iterator[str]:
    """Yields what it did. What it cannot mend is left for `examine` to report."""
    if Place(settings.home()).stop():
        yield "Stopped the resident process. The next event starts a new one."
    if repair.examine().repairable and (done := repair.repair()):
        yield f"Rebuilt the store with {done.sessions} session{'s' * (done.sessions != 1)}."
        yield from done.losses
        if done.damaged:
            yield f"The damaged file is kept as {done.damaged}."
    found = [examine_host(host, project) for host in hosts.every()]
    if _running_the_script(found) and not command.script_is_current():
        command.write_script()
        yield f"Wrote {command.script_path()} anew."
    for health in found:
        for place in health.outdated:
            yield f"Brought the hooks in {installer.install(health.host, place).file} up to date."


def _running_the_script(found: list[HostHealth]) -> list[HostHealth]:
    return [health for health in found if any(command.SCRIPT in line for line in health.commands)]


def _faulty_trial(host: str) -> Iterator[Problem]:
    """Run the hook on an event that means nothing. The command is never taken from a settings file."""
    try:
        done = subprocess.run(
            command.words_for(host),
            input=json.dumps({"hook_event_name": "Trial"}),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        fault = str(error)
    else:
        if not done.returncode and "rulekeep" not in done.stdout:
            return
        fault = (done.stdout + done.stderr).strip().rpartition("\n")[2] or f"code {done.returncode}"
    yield Problem(f"A trial run of the hook failed: {fault}", "Install the rulekeep package anew.")


def _faulty_settings() -> Iterator[Problem]:
    catalogue = settings.home() / "catalogue.toml"
    loaders: list[Callable[[], object]] = [RulesFile(None).load, settings.retention, chosen(None)]
    if os.path.lexists(catalogue):
        loaders.append(lambda: read_catalogue(catalogue))
    for load in loaders:
        try:
            load()
        except RulekeepError as error:
            yield Problem.of(error)
    if not (seconds := os.environ.get(IDLE_VARIABLE, "").strip() or "0").isdecimal():
        yield Problem(f'{IDLE_VARIABLE} is "{seconds}".', "Set a number of seconds, or 0 for no resident.")


def _host_notes(found: list[HostHealth]) -> Iterator[Problem]:
    if all(health.state == "not found" for health in found):
        yield Problem("No coding agent was found.", "If you have one, name it: `rulekeep install HOST`.")
    for health in found:
        host = health.host
        if health.state == "not installed":
            yield Problem(f"{host.title} is not protected.", f"Run `rulekeep install {host.name}`.")
        elif health.state == "waiting":
            yield Problem(f"No tool call has come from {host.title} through these hooks yet.", host.next_step)
