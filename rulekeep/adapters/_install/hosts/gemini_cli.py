"""Gemini CLI."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from rulekeep.adapters._install.host import TIMEOUT_S, Hook, JsonHost, Problem, group, json_settings
from rulekeep.adapters._install.settings_file import SettingsFile


class GeminiCli(JsonHost):
    name = "gemini-cli"
    title = "Gemini CLI"
    program = "gemini"
    user_folder = ".gemini"
    user_file = "settings.json"
    project_file = ".gemini/settings.json"
    next_step = "Start Gemini CLI anew, in a folder that you have told it to trust."
    refuses_marks = True

    def folder(self) -> Path:
        """Its variable stands for the home folder, not for the folder in it."""
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute() / self.user_folder

    def entry(self, hook: Hook) -> dict[str, object]:
        return group(hook, name="rulekeep", timeout=TIMEOUT_S * 1000)

    def obstacles(self, file: SettingsFile) -> Iterator[Problem]:
        yield from super().obstacles(file)
        match json_settings(file.text).get("hooksConfig"):
            case {"enabled": False}:
                yield Problem(f"{file.path} switches all hooks off.", 'Remove "enabled" from "hooksConfig".')
            case {"disabled": [*names]} if "rulekeep" in names:
                yield Problem(f"{file.path} disables rulekeep.", "In Gemini CLI, run /hooks enable rulekeep.")


HOST = GeminiCli()
