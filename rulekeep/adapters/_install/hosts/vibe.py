"""Mistral Vibe. Its hooks are `[[hooks]]` tables in a TOML file."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import tomlkit

from rulekeep.adapters._install.command import is_ours
from rulekeep.adapters._install.host import TIMEOUT_S, BrokenSettings, Hook, Host, Problem
from rulekeep.adapters._install.settings_file import SettingsFile
from rulekeep.engine.textfile import toml_fault

_AS_A_VALUE = re.compile(r"^[ \t]*(?:hooks[ \t]*[=.]|\[hooks[].])", re.MULTILINE)
# A table, with the blank line before it. Comments after its last key belong to what follows.
_TABLE = re.compile(
    r"^\n?[ \t]*\[\[hooks\]\].*(?:(?:\n[ \t]*(?:#.*)?)*\n[ \t]*\w+[ \t]*=.*)+\n?", re.MULTILINE
)


class Vibe(Host):
    name = "vibe"
    title = "Mistral Vibe"
    program = "vibe"
    user_folder = ".vibe"
    folder_variable = "VIBE_HOME"
    user_file = "hooks.toml"
    project_file = ".vibe/hooks.toml"
    next_step = "Start Vibe anew, in a folder that you have told it to trust."

    def with_hooks(self, text: str, hooks: Sequence[Hook]) -> str:
        tables = [_table(hook) for hook in hooks]
        if _ours(text) == tables:
            return text
        if other := _AS_A_VALUE.search(text):
            line = text.count("\n", 0, other.start()) + 1
            raise BrokenSettings("each hook must be a table of its own, under [[hooks]]", line)
        text = _TABLE.sub(lambda found: "" if _is_our_table(found[0]) else found[0], text)
        for table in tables:
            gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
            text += f"{gap}[[hooks]]\n{tomlkit.dumps(table)}"
        return text

    def installed(self, text: str) -> Mapping[str, str]:
        return {str(table.get("type")): table["command"] for table in _ours(text)}

    def obstacles(self, file: SettingsFile) -> Iterator[Problem]:
        config = SettingsFile(file.path.with_name("config.toml"))
        with suppress(BrokenSettings):
            match _load(config.text):
                case {"session_logging": {"enabled": False}}:
                    cause = (
                        f"{config.path} switches session logging off, and rulekeep reads your rules there."
                    )
                    yield Problem(cause, 'Remove "enabled" from [session_logging].')


def _table(hook: Hook) -> dict[str, object]:
    """Vibe lets a call run when its hook fails, unless the hook is strict."""
    table = {"name": f"rulekeep-{hook.event}", "type": hook.event, "command": hook.command}
    return {**table, "timeout": TIMEOUT_S, **({"strict": True} if hook.is_gate else {})}


def _load(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line, fault = toml_fault(error, text)
        raise BrokenSettings(f"this is not TOML ({fault})", line) from None


def _ours(text: str) -> list[dict[str, Any]]:
    tables = _load(text).get("hooks")
    listed = tables if isinstance(tables, list) else []
    return [table for table in listed if isinstance(table, dict) and is_ours(table.get("command"))]


def _is_our_table(table: str) -> bool:
    """Someone else's may have a value of several lines, and so be cut short here."""
    with suppress(BrokenSettings):
        return bool(_ours(table))
    return False


HOST = Vibe()
