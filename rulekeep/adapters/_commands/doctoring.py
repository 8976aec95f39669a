"""The command that says whether rulekeep protects anything, and what to do if not."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, Exit
from rulekeep.adapters._commands.terminal import print_json, print_table, say

if TYPE_CHECKING:
    from rulekeep.adapters._install.doctor import Checkup
    from rulekeep.adapters._install.host_health import HostHealth

Repair = Annotated[
    bool, typer.Option("--repair", help="Rebuild a damaged store, and bring the installed hooks up to date.")
]


def doctor(repair: Repair = False, json: AsJson = False) -> None:
    """Say which coding agents are protected, check the store, and give the fix for each problem."""
    from rulekeep.adapters._install.doctor import examine, mend
    from rulekeep.engine.project import checkout_of

    project, repairs = checkout_of(Path.cwd()), []
    for done in mend(project) if repair else ():
        repairs.append(done)
        if not json:
            say(done)
    checkup = examine(project)
    if json:
        print_json({**_as_json(checkup), "repairs": repairs})
    else:
        _show(checkup, after_repairs=bool(repairs))
    if checkup.problems:
        raise typer.Exit(Exit.DENIED)


def _show(checkup: Checkup, *, after_repairs: bool) -> None:
    if after_repairs:
        say("")
    sessions = f"{checkup.store.sessions} session{'s' * (checkup.store.sessions != 1)}"
    rows = [[h.host.title, h.state, _details(h)] for h in checkup.hosts if h.state != "not found"]
    rows.append(["Store", "faulty" if checkup.store.problems else "sound", f"{_store()}, {sessions}"])
    pids = ", ".join(f"process {pid}" for pid in checkup.residents)
    rows.append(["Resident", "running" if pids else "resting", pids or "starts with the next event"])
    print_table([], rows)
    for label, style, findings in (("Problem", "red", checkup.problems), ("Note", "yellow", checkup.notes)):
        for finding in findings:
            say(f"\n{label}: {finding.cause}", style)
            if finding.fix:
                say(f"  {finding.fix}")
    if not (checkup.problems or checkup.notes):
        say("\nNothing is wrong.", "green")


def _details(health: HostHealth) -> str:
    from rulekeep.adapters._commands.views import when

    lines = [str(path) for path in health.files]
    if arrived := {event: time for event, time in health.events.items() if time}:
        lines.append(f"arrived: {', '.join(arrived)}; last {when(max(arrived.values()))}")
        if missing := [event for event in health.events if event not in arrived]:
            lines.append(f"not yet: {', '.join(missing)}")
    return "\n".join(lines)


def _store() -> str:
    """A URL is not shown: it may hold a password."""
    from rulekeep.engine import settings

    named = settings.named_store()
    return "$RULEKEEP_STORE" if named and "://" in named else str(named or settings.default_store())


def _as_json(checkup: Checkup) -> dict[str, object]:
    from dataclasses import asdict

    return {
        "ok": not checkup.problems,
        "mode": checkup.mode.name,
        "hosts": [
            {
                "host": health.host.name,
                "state": health.state,
                "files": [str(path) for path in health.files],
                "events": {event: time and time.isoformat() for event, time in health.events.items()},
            }
            for health in checkup.hosts
        ],
        "store": {
            "location": _store(),
            "sound": not checkup.store.problems,
            "sessions": checkup.store.sessions,
        },
        "residents": checkup.residents,
        "problems": [asdict(problem) for problem in checkup.problems],
        "notes": [asdict(note) for note in checkup.notes],
    }


COMMANDS: Commands = {"doctor": doctor}
