"""Commands that put rulekeep into a coding agent, and take it out."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands
from rulekeep.adapters._commands.terminal import print_json, say
from rulekeep.adapters._install import hosts
from rulekeep.errors import UsageError

if TYPE_CHECKING:
    from rulekeep.adapters._install.host import Host
    from rulekeep.adapters._install.installer import Edit

Hosts = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="HOST",
        autocompletion=hosts.names,
        help=f"{', '.join(hosts.names())}. By default, those that are found.",
    ),
]
Project = Annotated[bool, typer.Option("--project", help="In this project's settings, not in your own.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask about each host that is found.")]


def install(names: Hosts = None, project: Project = False, yes: Yes = False, json: AsJson = False) -> None:
    """Hook rulekeep into a coding agent."""
    from rulekeep.adapters._install import installer

    top = _top() if project else None
    if names:
        chosen = [hosts.named(name) for name in names]
    elif found := [host for host in hosts.every() if host.is_present() and (host.project_file or not top)]:
        chosen = _agreed(found, "Install rulekeep for", yes=yes)
    else:
        raise UsageError(f"no coding agent was found; name one of {', '.join(hosts.names())}")
    edits = []
    for host in chosen:
        edits.append(edit := installer.install(host, top))
        if not json:
            _tell_installed(edit, in_project=project)
    if json:
        print_json([_as_json(edit) for edit in edits])
    elif edits:
        say("`rulekeep doctor` shows whether the hooks run.")


def uninstall(names: Hosts = None, project: Project = False, yes: Yes = False, json: AsJson = False) -> None:
    """Take rulekeep's hooks out again. The stored rules stay."""
    from rulekeep.adapters._hooks.resident_control import Place
    from rulekeep.adapters._install import installer
    from rulekeep.engine import settings

    top = _top() if project else None
    found = [hosts.named(name) for name in names or []] or [
        host for host in hosts.every() if installer.is_installed(host, top)
    ]
    edits = []
    for host in _agreed(found, "Uninstall rulekeep from", yes=yes or bool(names)):
        edits.append(edit := installer.uninstall(host, top))
        if not json:
            done = "Removed rulekeep's hooks from" if edit.changed else "There are no hooks of rulekeep's in"
            say(f"{done} {edit.file}.")
    Place(settings.home()).stop()
    if json:
        print_json([_as_json(edit) for edit in edits])
    elif not found:
        say("rulekeep is not installed in this project." if top else "rulekeep is not in your own settings.")


def _top() -> Path:
    from rulekeep.engine.project import checkout_of

    return checkout_of(Path.cwd())


def _can_ask() -> bool:
    return sys.stdin.isatty()


def _agreed(found: list[Host], question: str, *, yes: bool) -> list[Host]:
    if yes or not found:
        return found
    if not _can_ask():
        listed = ", ".join(host.name for host in found)
        raise UsageError(f"found {listed}; name the ones you mean, or add --yes for all of them")
    return [host for host in found if typer.confirm(f"{question} {host.title}?", default=True, err=True)]


def _tell_installed(edit: Edit, *, in_project: bool) -> None:
    from rulekeep.adapters._install.settings_file import SettingsFile

    if edit.changed:
        say(f"Installed rulekeep for {edit.host.title} in {edit.file}.", "green")
    else:
        say(f"rulekeep is already installed for {edit.host.title} in {edit.file}.")
    if edit.backup:
        say(f"  The file as it was: {edit.backup}")
    if in_project:
        say("  The hooks name paths on this machine, so keep them out of version control.")
    for problem in edit.host.obstacles(SettingsFile(edit.file)):
        say(f"  {problem.cause} {problem.fix}", "yellow")
    if edit.changed:
        say(f"  {edit.host.next_step}")


def _as_json(edit: Edit) -> dict[str, object]:
    return {
        "host": edit.host.name,
        "file": str(edit.file),
        "changed": edit.changed,
        "backup": edit.backup and str(edit.backup),
    }


COMMANDS: Commands = {"install": install, "uninstall": uninstall}
