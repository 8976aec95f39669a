import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pydantic
import pytest

import rulekeep
from rulekeep.adapters._hooks.resident_control import Place
from rulekeep.adapters._install import hosts


class Hooks:
    """Plays Claude Code: runs the commands in its settings, through a shell, as it does."""

    def __init__(self, project):
        self.project = project

    def payload(self, event, **fields):
        return json.dumps(
            {"session_id": "test", "cwd": str(self.project), "hook_event_name": event, **fields}
        )

    def call(self, command):
        return self.payload("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def prompt(self, text):
        return self.payload("UserPromptSubmit", prompt=text)

    def send(self, payload):
        host = hosts.named("claude-code")
        command = host.installed(host.settings_path(None).read_text())[json.loads(payload)["hook_event_name"]]
        return subprocess.run(command, shell=True, input=payload, capture_output=True, text=True, timeout=60)

    def verdict(self, command):
        """ "" is no opinion."""
        done = self.send(self.call(command))
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"]


@pytest.fixture
def claude(project):
    return Hooks(project)


@pytest.fixture
def place(home):
    return Place(home / ".rulekeep")


@pytest.fixture
def elsewhere(tmp_path):
    """An environment of its own with a copy of rulekeep, which a test may upgrade or break."""
    venv.create(folder := tmp_path / "my tools", symlinks=True)
    packages = folder / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
    shutil.copytree(Path(rulekeep.__file__).parent, packages / "rulekeep")
    (packages / "dependencies.pth").write_text(str(Path(pydantic.__file__).parents[1]))
    subprocess.run([folder / "bin/python", "-P", "-m", "rulekeep", "install", "claude-code"], check=True)
    return packages / "rulekeep"
