"""What the installer needs to know of a host, and the common case of hooks that are listed in JSON."""

from __future__ import annotations

import json
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from rulekeep.adapters._install import jsonc
from rulekeep.adapters._install.command import is_ours
from rulekeep.adapters._install.settings_file import SettingsFile
from rulekeep.engine.textfile import fault_on

TIMEOUT_S = 30
"""What hosts are told to wait. They let a call run after it, so the client gives up sooner."""


@dataclass(frozen=True, slots=True)
class Hook:
    event: str
    command: str
    matcher: str = ""
    is_gate: bool = False
    """Whether a tool call waits for its answer."""


@dataclass(frozen=True, slots=True)
class Problem:
    cause: str
    fix: str

    @classmethod
    def of(cls, error: object) -> Problem:
        """From one of rulekeep's messages, which give the cause, a semicolon and the fix."""
        cause, _, fix = str(error).rstrip(".").partition("; ")
        return cls(_sentence(cause), fix and _sentence(fix))


def _sentence(words: str) -> str:
    return f"{words}." if words.startswith("rulekeep") else f"{words[:1].upper()}{words[1:]}."


class BrokenSettings(Exception):
    """The settings are not what the host reads. The installer adds the file's name."""

    def __init__(self, fault: str, line: int) -> None:
        super().__init__(f"line {line}: {fault}")


class Host(ABC):
    """A subclass for each host. The methods that take settings as text raise `BrokenSettings`."""

    name: ClassVar[str]
    title: ClassVar[str]
    program: ClassVar[str]
    """Finding it on the path, or finding the host's folder, means that the host is installed."""
    user_folder: ClassVar[str]
    """From the home folder."""
    folder_variable: ClassVar[str] = ""
    """The environment variable that moves that folder."""
    user_file: ClassVar[str]
    """From the host's folder."""
    project_file: ClassVar[str]
    """From the top of the project; "" if the host has no settings there."""
    next_step: ClassVar[str]
    """What the user must do before the hooks run. `doctor` repeats it while no event has arrived."""
    reviews_hooks: ClassVar[bool] = False
    """Whether it skips changed hooks until the user has trusted them again."""

    def folder(self) -> Path:
        moved = os.environ.get(self.folder_variable)
        return Path(moved).expanduser().absolute() if moved else Path.home() / self.user_folder

    def is_present(self) -> bool:
        return bool(shutil.which(self.program)) or os.path.isdir(self.folder())  # noqa: PTH112 (never raises)

    def settings_path(self, project: Path | None) -> Path:
        return project / self.project_file if project else self.folder() / self.user_file

    @abstractmethod
    def with_hooks(self, text: str, hooks: Sequence[Hook]) -> str:
        """The settings with just these hooks of rulekeep's, and all else as it was. They may start as ""."""

    @abstractmethod
    def installed(self, text: str) -> Mapping[str, str]:
        """Each event that rulekeep is hooked into, with its command."""

    def own_files(self) -> Mapping[Path, bytes]:
        """What the host needs beside its settings, such as a plugin."""
        return {}

    def is_blank(self, text: str) -> bool:
        """Whether a file that rulekeep created can go again."""
        return not text.strip()

    def has_plugin(self, text: str) -> bool:
        """Whether these settings enable rulekeep's plugin, which brings hooks of its own."""
        return False

    def obstacles(self, file: SettingsFile) -> Iterator[Problem]:
        """What would keep the host from running the hooks in this file."""
        return iter(())


class JsonHost(Host):
    """`{"hooks": {EVENT: [ENTRY, ...]}}`, where an entry is a handler or a group of them."""

    header: ClassVar[Mapping[str, object]] = {}
    """What a new file starts with."""
    refuses_comments: ClassVar[bool] = False
    refuses_marks: ClassVar[bool] = False
    """Whether it reads only UTF-8 without a byte-order mark."""

    @abstractmethod
    def entry(self, hook: Hook) -> dict[str, object]: ...

    def with_hooks(self, text: str, hooks: Sequence[Hook]) -> str:
        if hooks and not text.strip():
            text = json.dumps(self.header, indent=2) + "\n"
        wanted = {hook.event: self.entry(hook) for hook in hooks}
        for event in self.installed(text):
            if event not in wanted:
                text = _without_ours(text, event)
        for event, entry in wanted.items():
            text = _with_entry(text, event, entry)
        return text

    def installed(self, text: str) -> Mapping[str, str]:
        return {event: command for event, entries in _events(text).items() for _, command in _ours(entries)}

    def is_blank(self, text: str) -> bool:
        return "".join(text.split()) == "".join(json.dumps(self.header).split())

    def obstacles(self, file: SettingsFile) -> Iterator[Problem]:
        unread = f"{self.title} cannot read {file.path}, so the hooks in it do not run"
        if self.refuses_marks and not file.is_plain and self.installed(file.text):
            yield Problem(f"{unread}.", "Save it as UTF-8 without a byte-order mark.")
        if self.refuses_comments and (line := jsonc.first_comment(file.text)) and self.installed(file.text):
            yield Problem(f"{unread}.", f"Remove its comments; the first is in line {line}.")


def group(hook: Hook, **options: object) -> dict[str, object]:
    """An entry in the shape that Claude Code introduced."""
    handlers = [{"type": "command", "command": hook.command, **options}]
    return {"matcher": hook.matcher, "hooks": handlers} if hook.matcher else {"hooks": handlers}


def json_settings(text: str) -> dict[str, Any]:
    try:
        settings = jsonc.load(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        fault = fault_on(error.lineno, text, error.msg.lower())
        raise BrokenSettings(f"this is not JSON ({fault})", error.lineno) from None
    except (RecursionError, ValueError):
        raise BrokenSettings("a value is too long or nested too deeply", 1) from None
    if not isinstance(settings, dict):
        raise BrokenSettings("the settings must be an object, in { }", jsonc.line_of(text, []))
    return settings


def _events(text: str) -> dict[str, Any]:
    events = json_settings(text).get("hooks", {})
    if not isinstance(events, dict):
        raise BrokenSettings('"hooks" must be an object, in { }', jsonc.line_of(text, ["hooks"]))
    return events


def _ours(entries: object) -> Iterator[tuple[jsonc.Place, str]]:
    """Our commands, each with the place of what holds it and nobody else's."""
    for index, entry in enumerate(entries if isinstance(entries, list) else []):
        if not isinstance(entry, dict):
            continue
        if is_ours(entry.get("command")):
            yield [index], entry["command"]
        for place, command in _ours(entry.get("hooks")):
            yield [index] if len(entry["hooks"]) == 1 else [index, "hooks", *place], command


def _with_entry(text: str, event: str, entry: dict[str, object]) -> str:
    """An entry of ours is changed where it stands: Codex remembers by position which hooks are trusted."""
    if "hooks" not in json_settings(text):
        return jsonc.add(text, [], {event: [entry]}, key="hooks")
    if event not in _events(text):
        return jsonc.add(text, ["hooks"], [entry], key=event)
    if not isinstance(entries := _events(text)[event], list):
        raise BrokenSettings(f'"{event}" must be a list, in [ ]', jsonc.line_of(text, ["hooks", event]))
    places = [place for place, _ in _ours(entries)]
    kept = next((place for place in places if len(place) == 1), None)
    if kept and entries[int(kept[0])] != entry:
        text = jsonc.replace(text, ["hooks", event, *kept], entry)
    for place in reversed(places):
        if place != kept:
            text = jsonc.remove(text, ["hooks", event, *place])
    return text if kept else jsonc.add(text, ["hooks", event], entry)


def _without_ours(text: str, event: str) -> str:
    """A list or object that this leaves empty goes too, unless there is a comment in it."""
    while found := next(_ours(_events(text)[event]), None):
        text = jsonc.remove(text, ["hooks", event, *found[0]])
    if jsonc.is_empty(text, ["hooks", event]):
        text = jsonc.remove(text, ["hooks", event])
    return jsonc.remove(text, ["hooks"]) if jsonc.is_empty(text, ["hooks"]) else text
