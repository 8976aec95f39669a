"""Cursor."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import ClassVar

from rulekeep.adapters._install.host import TIMEOUT_S, Hook, JsonHost, Problem, json_settings
from rulekeep.adapters._install.settings_file import SettingsFile


class Cursor(JsonHost):
    name = "cursor"
    title = "Cursor"
    program = "cursor"
    user_folder = ".cursor"
    user_file = "hooks.json"
    project_file = ".cursor/hooks.json"
    next_step = "Start a new chat in a trusted workspace. Cursor's settings list the hooks under Hooks."
    header: ClassVar[Mapping[str, object]] = {"version": 1}

    def entry(self, hook: Hook) -> dict[str, object]:
        return {"command": hook.command, "timeout": TIMEOUT_S}

    def obstacles(self, file: SettingsFile) -> Iterator[Problem]:
        if file.exists and "version" not in json_settings(file.text):
            yield Problem(f"{file.path} names no version, which Cursor requires.", 'Add "version": 1 to it.')


HOST = Cursor()
