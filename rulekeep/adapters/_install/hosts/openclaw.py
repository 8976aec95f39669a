"""OpenClaw. The hooks are a plugin, which the settings switch on and tell how to start rulekeep."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from rulekeep.adapters._hooks.hosts import dialect
from rulekeep.adapters._install import json5
from rulekeep.adapters._install.command import interpreter
from rulekeep.adapters._install.host import Hook, Host, Problem
from rulekeep.adapters._install.settings_file import SettingsFile
from rulekeep.engine import settings

_ID = "rulekeep"
_ENTRY = ("plugins", "entries", _ID)
_ALLOWED = ("plugins", "allow")


class OpenClaw(Host):
    name = "openclaw"
    title = "OpenClaw"
    program = "openclaw"
    user_folder = ".openclaw"
    folder_variable = "OPENCLAW_STATE_DIR"
    user_file = "openclaw.json"
    project_file = ""
    next_step = "Restart the gateway: `openclaw gateway restart`."

    def folder(self) -> Path:
        if os.environ.get(self.folder_variable):
            return super().folder()
        home = Path(os.environ.get("OPENCLAW_HOME") or Path.home()).expanduser().absolute()
        profile = os.environ.get("OPENCLAW_PROFILE") or "default"
        return home / (self.user_folder if profile == "default" else f"{self.user_folder}-{profile}")

    def settings_path(self, project: Path | None) -> Path:
        moved = os.environ.get("OPENCLAW_CONFIG_PATH")
        return Path(moved).expanduser().absolute() if moved else super().settings_path(project)

    def own_files(self) -> Mapping[Path, bytes]:
        plugin = files("rulekeep.adapters._install") / "openclaw_plugin"
        return {
            self.folder() / "extensions" / _ID / file.name: file.read_bytes() for file in plugin.iterdir()
        }

    def with_hooks(self, text: str, hooks: Sequence[Hook]) -> str:
        if not hooks:
            return _without_plugin(text)
        text = text if text.strip() else "{}\n"
        for place, value in _wanted().items():
            if json5.get(text, (*_ENTRY, *place)) != value:
                text = json5.put(text, (*_ENTRY, *place), value)
        return json5.prepend(text, _ALLOWED, _ID) if _is_left_out(text) else text

    def installed(self, text: str) -> Mapping[str, str]:
        match json5.get(text, _ENTRY) if text.strip() else None:
            case None:
                return {}
            case {"config": {"command": [*words]}}:
                command = shlex.join(map(str, words))
            case _:
                command = "rulekeep stream"
        return dict.fromkeys(dialect(self.name).hooks, command)

    def is_blank(self, text: str) -> bool:
        return text.strip() == "{}"

    def obstacles(self, file: SettingsFile) -> Iterator[Problem]:
        text = file.text.strip() or "{}"
        if json5.get(text, ("plugins", "enabled")) is False:
            yield Problem(f"{file.path} switches all plugins off.", 'Remove "enabled" from "plugins".')
        if _ID in (json5.get(text, ("plugins", "deny")) or ()):
            yield Problem(f"{file.path} bars the plugin.", 'Remove "rulekeep" from "deny".')
        if json5.get(text, (*_ENTRY, "hooks", "allowPromptInjection")) is False:
            yield Problem(f"{file.path} keeps the rules out of the prompt.", 'Remove "allowPromptInjection".')


def _wanted() -> dict[tuple[str, ...], object]:
    """`-P` keeps Python from importing whatever lies in the gateway's folder."""
    return {
        ("config", "home"): str(settings.home()),
        ("config", "command"): [str(interpreter()), "-P", "-m", "rulekeep", "stream"],
        ("hooks", "allowConversationAccess"): True,
        ("enabled",): True,
    }


def _is_left_out(text: str) -> bool:
    """An empty list of allowed plugins allows them all."""
    allowed = json5.get(text, _ALLOWED)
    return isinstance(allowed, list) and bool(allowed) and _ID not in allowed


def _without_plugin(text: str) -> str:
    if json5.get(text, _ALLOWED) != [_ID]:
        text = json5.remove(text, _ALLOWED, _ID)
    text = json5.remove(text, _ENTRY[:-1], _ID)
    for *place, key in (_ENTRY[:2], _ENTRY[:1]):
        if json5.is_empty(text, (*place, key)):
            text = json5.remove(text, place, key)
    return text


HOST = OpenClaw()
