"""An adapter whose framework is not installed says how to install it."""

import sys
from importlib import import_module

import pytest

PACKAGES = {
    "anthropic": "anthropic",
    "claude_agent_sdk": "claude_agent_sdk",
    "openai": "openai",
    "google_adk": "google",
    "langchain": "langchain",
    "openai_agents": "agents",
    "pydantic_ai": "pydantic_ai",
}


class Uninstalled:
    def __init__(self, package):
        self.package = package

    def find_spec(self, name, *_):
        if name.partition(".")[0] == self.package:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@pytest.mark.parametrize(("adapter", "package"), PACKAGES.items())
def test_missing_extra_gives_the_install_command(monkeypatch, adapter, package):
    module = f"rulekeep.adapters.{adapter}"
    for name in [name for name in sys.modules if f"{name}.".startswith((f"{module}.", f"{package}."))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setattr(sys, "meta_path", [Uninstalled(package), *sys.meta_path])
    with pytest.raises(ImportError, match=rf'pip install ".*\[{adapter.replace("_", "-")}\]"'):
        import_module(module)


@pytest.mark.parametrize("command", [["proxy", "server"], ["serve"]])
def test_mcp_commands_give_the_install_command(monkeypatch, cli, command):
    for name in [name for name in sys.modules if name.startswith(("mcp", "rulekeep.adapters._mcp"))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setattr(sys, "meta_path", [Uninstalled("mcp_types"), *sys.meta_path])
    code, _, err = cli("mcp", *command)
    assert code == 2
    assert '[mcp]"' in err
