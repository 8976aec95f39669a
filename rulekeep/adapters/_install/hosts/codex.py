"""Codex CLI."""

from __future__ import annotations

from rulekeep.adapters._install.host import TIMEOUT_S, Hook, JsonHost, group


class Codex(JsonHost):
    name = "codex"
    title = "Codex"
    program = "codex"
    user_folder = ".codex"
    folder_variable = "CODEX_HOME"
    user_file = "hooks.json"
    project_file = ".codex/hooks.json"
    next_step = "Start Codex and trust the hooks with /hooks. Until then it skips them in silence."
    reviews_hooks = True
    refuses_comments = refuses_marks = True

    def entry(self, hook: Hook) -> dict[str, object]:
        return group(hook, timeout=TIMEOUT_S)


HOST = Codex()
