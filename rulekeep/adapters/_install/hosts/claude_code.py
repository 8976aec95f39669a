"""Claude Code."""

from __future__ import annotations

from collections.abc import Iterator

from rulekeep.adapters._install.host import TIMEOUT_S, Hook, JsonHost, Problem, group, json_settings
from rulekeep.adapters._install.settings_file import SettingsFile


class ClaudeCode(JsonHost):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    user_folder = ".claude"
    folder_variable = "CLAUDE_CONFIG_DIR"
    user_file = "settings.json"
    project_file = ".claude/settings.local.json"
    next_step = "Start Claude Code anew, in a folder that you have told it to trust."
    refuses_comments = True

    def entry(self, hook: Hook) -> dict[str, object]:
        return group(hook, timeout=TIMEOUT_S)

    def has_plugin(self, text: str) -> bool:
        plugins = json_settings(text).get("enabledPlugins")
        return isinstance(plugins, dict) and any(
            plugins[name] for name in plugins if name.startswith("rulekeep@")
        )

    def obstacles(self, file: SettingsFile) -> Iterator[Problem]:
        yield from super().obstacles(file)
        if json_settings(file.text).get("disableAllHooks") is True:
            yield Problem(f"{file.path} switches all hooks off.", 'Remove "disableAllHooks" from it.')


HOST = ClaudeCode()
