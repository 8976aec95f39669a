"""VS Code. It reads every file in Copilot's folder of hooks, so rulekeep has one of its own there."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from rulekeep.adapters._install.host import TIMEOUT_S, Hook, JsonHost


class VsCode(JsonHost):
    name = "vscode"
    title = "VS Code"
    program = "code"
    user_folder = ".copilot"
    user_file = "hooks/rulekeep-vscode.json"
    project_file = ".github/hooks/rulekeep-vscode.json"
    next_step = (
        "Start a new chat in VS Code. If no hook runs, see that chat.hookFilesLocations has the folder."
    )
    header: ClassVar[Mapping[str, object]] = {"version": 1}

    def is_present(self) -> bool:
        """The folder of its hooks may be Copilot CLI's alone."""
        folders = (Path.home() / name for name in (".vscode", ".vscode-server", ".vscode-insiders"))
        return bool(shutil.which(self.program)) or any(folder.is_dir() for folder in folders)

    def entry(self, hook: Hook) -> dict[str, object]:
        return {"type": "command", "command": hook.command, "timeout": TIMEOUT_S}


HOST = VsCode()
