"""Installing and uninstalling. Nothing is written until the whole new text is known to be sound."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rulekeep.adapters._hooks.hosts import dialect
from rulekeep.adapters._install import command
from rulekeep.adapters._install.host import BrokenSettings, Hook, Host
from rulekeep.adapters._install.settings_file import SettingsFile, explaining, write_atomically
from rulekeep.engine import settings
from rulekeep.errors import UsageError


@dataclass(frozen=True, slots=True)
class Edit:
    host: Host
    file: Path
    changed: bool
    backup: Path | None = None


def hooks_for(host: Host) -> list[Hook]:
    return [
        Hook(event, command.command_for(host.name, is_gate=hook.gate), hook.matcher, hook.gate)
        for event, hook in dialect(host.name).hooks.items()
    ]


def install(host: Host, project: Path | None = None) -> Edit:
    file = _settings_of(host, project)
    with naming(file):
        is_first = not host.installed(file.text)
        text = host.with_hooks(file.text, hooks_for(host))
        host.installed(text)
    command.write_script()
    for path, data in (renewed := stale_files(host)).items():
        with explaining("write", path):
            write_atomically(path, data)
    _note(file.path, installed=True)
    if text == file.text:
        return Edit(host, file.path, changed=bool(renewed))
    # Only a file without our hooks is backed up, so that the backup stays what the user had before.
    if backed_up := file.exists and is_first:
        file.back_up()
    file.write(text)
    return Edit(host, file.path, changed=True, backup=file.backup if backed_up else None)


def uninstall(host: Host, project: Path | None = None) -> Edit:
    """The script stays: an agent that is running keeps its hooks, and would have every call stopped."""
    file = _settings_of(host, project)
    with naming(file):
        if not host.installed(file.text):
            return Edit(host, file.path, changed=False)
        text = host.with_hooks(file.text, [])
        host.installed(text)
    if host.is_blank(text) and not file.backup.exists() and not file.path.is_symlink():
        file.delete()
    else:
        file.write(text)
    _delete_own_files(host)
    _note(file.path, installed=False)
    return Edit(host, file.path, changed=True)


def is_installed(host: Host, project: Path | None) -> bool:
    if project and not host.project_file:
        return False
    file = _settings_of(host, project)
    with naming(file):
        return bool(host.installed(file.text))


@contextmanager
def naming(file: SettingsFile) -> Iterator[None]:
    try:
        yield
    except BrokenSettings as error:
        raise UsageError(f"{file.path}, {error}; correct that line. Nothing was changed") from None


def _settings_of(host: Host, project: Path | None) -> SettingsFile:
    if project and not host.project_file:
        raise UsageError(f"{host.title} has no settings for one project; leave out --project")
    return SettingsFile(host.settings_path(project))


def stale_files(host: Host) -> dict[Path, bytes]:
    """The host's own files that are missing or out of date."""
    stale = {}
    for path, data in host.own_files().items():
        with explaining("read", path):
            if not path.exists() or path.read_bytes() != data:
                stale[path] = data
    return stale


def _delete_own_files(host: Host) -> None:
    for path in host.own_files():
        with explaining("delete", path):
            path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()


def _note(path: Path, *, installed: bool) -> None:
    """Keep the list by which the engine knows these files, wherever they lie, as rulekeep's own."""
    others = [known for known in settings.installed_files()[1:] if known != path]
    lines = [os.fsencode(known) + b"\n" for known in ([*others, path] if installed else others)]
    if installed or settings.installed_list().exists():
        with explaining("write", settings.installed_list()):
            write_atomically(settings.installed_list(), b"".join(lines))
