import json
import tomllib
from dataclasses import replace
from pathlib import Path

from rulekeep.adapters._install import command, hosts, installer

ROOT = Path(__file__).parents[3]


def test_plugin_hooks_the_events_that_install_does():
    (listed,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    plugin, host = ROOT / listed["source"], hosts.named("claude-code")
    portable = [
        replace(hook, command=command.failing_safely("rulekeep hook claude-code", is_gate=hook.is_gate))
        for hook in installer.hooks_for(host)
    ]
    assert json.loads((plugin / "hooks/hooks.json").read_text()) == json.loads(host.with_hooks("", portable))
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert json.loads((plugin / ".claude-plugin/plugin.json").read_text())["version"] == version
