"""Whether a host is protected: what its settings say, and which of its events have really arrived."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from rulekeep.adapters._hooks import arrivals
from rulekeep.adapters._install import installer
from rulekeep.adapters._install.host import Host, Problem
from rulekeep.adapters._install.settings_file import SettingsFile
from rulekeep.engine import settings
from rulekeep.errors import UsageError

State = Literal["not found", "not installed", "waiting", "protected", "faulty"]


@dataclass(slots=True)
class HostHealth:
    host: Host
    files: list[Path] = field(default_factory=list)
    """The settings that hook rulekeep in."""
    commands: set[str] = field(default_factory=set)
    outdated: list[Path | None] = field(default_factory=list)
    """Where installing again would change something: in a project, or with None in the user's settings."""
    events: dict[str, datetime | None] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    state: State = "not found"


def examine_host(host: Host, project: Path) -> HostHealth:
    health = HostHealth(host)
    places = {host.settings_path(place): place for place in (project if host.project_file else None, None)}
    obstacles: list[Problem] = []
    for path, place in places.items():
        try:
            obstacles += _examine_file(health, SettingsFile(path), place)
        except UsageError as error:
            health.problems.append(Problem.of(error))
    if health.files:
        arrived, hooks = arrivals.latest(settings.home(), host.name), installer.hooks_for(host)
        health.events = {hook.event: arrived.get(hook.event) for hook in hooks}
        health.problems += obstacles
        gates = [arrived[hook.event] for hook in hooks if hook.is_gate and hook.event in arrived]
        # Changed hooks may have to be trusted anew, so what arrived before the change proves nothing.
        changed = min(path.stat().st_mtime for path in health.files) if host.reviews_hooks else 0
        health.state = "protected" if any(time.timestamp() >= changed for time in gates) else "waiting"
    elif host.is_present():
        health.state = "not installed"
    if health.problems:
        health.state = "faulty"
    return health


def _examine_file(health: HostHealth, file: SettingsFile, project: Path | None) -> Iterator[Problem]:
    """Yields the obstacles, which matter only if the host has rulekeep's hooks in some file."""
    host = health.host
    with installer.naming(file):
        yield from host.obstacles(file)
        commands, has_plugin = set(host.installed(file.text).values()), host.has_plugin(file.text)
        # A command that the user wrote by hand, for a team's shared settings, is theirs to keep.
        is_by_hand = bool(commands) and all(line.startswith("rulekeep hook ") for line in commands)
        differs = bool(commands) and host.with_hooks(file.text, installer.hooks_for(host)) != file.text
        is_outdated = (differs and not is_by_hand) or bool(commands and installer.stale_files(host))
    health.commands |= commands
    arguments = f"{host.name} --project" if project else host.name
    if commands or has_plugin:
        health.files.append(file.path)
    if commands and has_plugin:
        yield Problem(
            f"{file.path} has both rulekeep's hooks and its plugin, so every event comes twice.",
            f"Disable the plugin, or run `rulekeep uninstall {arguments}`.",
        )
    if is_outdated:
        health.outdated.append(project)
        yield Problem(
            f"The hooks in {file.path} are not the ones that this rulekeep installs.",
            f"Run `rulekeep install {arguments}`.",
        )
