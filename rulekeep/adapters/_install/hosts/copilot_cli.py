"""GitHub Copilot CLI. It reads every file in its folder of hooks, so rulekeep has one of its own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from rulekeep.adapters._install.host import TIMEOUT_S, Hook, JsonHost


class CopilotCli(JsonHost):
    name = "copilot-cli"
    title = "Copilot CLI"
    program = "copilot"
    user_folder = ".copilot"
    folder_variable = "COPILOT_HOME"
    user_file = "hooks/rulekeep.json"
    project_file = ".github/hooks/rulekeep.json"
    next_step = "Start Copilot CLI anew, in a folder that you have told it to trust."
    refuses_comments = refuses_marks = True
    header: ClassVar[Mapping[str, object]] = {"version": 1}

    def entry(self, hook: Hook) -> dict[str, object]:
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return {"type": "command", **matcher, "command": hook.command, "timeoutSec": TIMEOUT_S}


HOST = CopilotCli()
