import json
import tomllib

import pytest

from rulekeep.adapters._hooks.hosts import dialect
from rulekeep.adapters._install import hosts, json5
from rulekeep.adapters._install.settings_file import SettingsFile

FILES = {
    "cursor": ".cursor/hooks.json",
    "vscode": ".copilot/hooks/rulekeep-vscode.json",
    "vibe": ".vibe/hooks.toml",
    "openclaw": ".openclaw/openclaw.json",
}
THEIR_TOML = '''\
# Größe
[[hooks]]
name = "lint"  # theirs
type = "pre_tool"
command = """
lint
"""
'''
THEIR_JSON5 = """\
// Größe
{
  gateway: { port: 0x4965, }, /* theirs */
  plugins: {
    allow: ['notes'],
    entries: {
      notes: { enabled: true }, // the best
    },
  },
}
"""


@pytest.fixture
def saved(home):
    def save(host, text):
        (file := home / FILES[host]).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    return save


def obstacles(host, file):
    return [problem.cause for problem in hosts.named(host).obstacles(SettingsFile(file))]


@pytest.mark.parametrize("host", FILES)
def test_every_event_is_hooked_and_uninstall_leaves_no_file(cli, home, host):
    file = home / FILES[host]
    assert [cli("install", host, "--json").json[0]["changed"] for _ in range(2)] == [True, False]
    assert list(hosts.named(host).installed(file.read_text())) == list(dialect(host).hooks)
    assert obstacles(host, file) == []
    assert cli("uninstall", host).code == 0
    assert [path for path in file.parent.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("cursor", '{"version": 1, "hooks": {"stop": [{"command": "chime"}]}}'),
        ("vibe", THEIR_TOML),
        ("vibe", "# none yet\n"),
        ("openclaw", THEIR_JSON5),
        ("openclaw", '{"plugins":{"allow":[],"load":{}}}'),
        ("openclaw", "{ // none yet\n}"),
    ],
)
def test_uninstall_gives_back_the_very_text(cli, saved, host, text):
    file = saved(host, text)
    assert cli("install", host).code == 0
    assert hosts.named(host).installed(file.read_text())
    cli("uninstall", host)
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("host", "text", "fault"),
    [
        ("vibe", '[[hooks]]\nname = "a"\ntype = \n', "line 3: this is not TOML"),
        ("vibe", "# mine\nhooks = []\n", "line 2: each hook must be a table of its own"),
        ("openclaw", "{\n  a: 1,\n  b: ,\n}\n", "line 3: this is not JSON5"),
        ("openclaw", "{\n  plugins: [],\n}\n", 'line 2: "plugins" must be an object'),
        ("openclaw", "[]", "line 1: the settings must be an object"),
        ("openclaw", "// nothing\n", "line 1: this is not JSON5"),
    ],
)
def test_broken_settings_are_refused_with_their_line(cli, saved, host, text, fault):
    file = saved(host, text)
    outcome = cli("install", host)
    assert outcome.code != 0
    assert fault in " ".join(outcome.err.split())
    assert (file.read_text(), list(file.parent.iterdir())) == (text, [file])


def test_vibe_stops_a_call_if_the_hook_fails_and_keeps_what_follows_ours(cli, home, monkeypatch):
    cli("install", "vibe")
    file = home / FILES["vibe"]
    file.write_text(f"{file.read_text()}\n{THEIR_TOML}")
    monkeypatch.setenv("RULEKEEP_HOME", str(home / "moved"))
    cli("install", "vibe")
    assert THEIR_TOML in file.read_text()
    tables = tomllib.loads(file.read_text())["hooks"]
    assert [(table["type"], table.get("strict"), "moved" in table["command"]) for table in tables] == [
        ("pre_tool", None, False),
        ("pre_tool", True, True),
        ("post_tool", None, True),
        ("post_agent", None, True),
    ]


def test_openclaw_allows_the_plugin_and_keeps_its_other_settings(cli, saved):
    theirs = {"allow": ["notes"], "entries": {"rulekeep": {"enabled": False, "config": {"timeoutMs": 5}}}}
    file = saved("openclaw", json.dumps({"plugins": theirs}))
    cli("install", "openclaw")
    plugins = json.loads(file.read_text())["plugins"]
    entry = plugins["entries"]["rulekeep"]
    assert plugins["allow"] == ["rulekeep", "notes"]
    assert (entry["enabled"], entry["config"]["timeoutMs"]) == (True, 5)
    assert entry["hooks"] == {"allowConversationAccess": True}


def test_outdated_plugin_is_renewed(cli, home):
    cli("install", "openclaw")
    (home / ".openclaw/extensions/rulekeep/index.js").write_text("// old")
    assert cli("install", "openclaw", "--json").json[0]["changed"]
    assert "register" in (home / ".openclaw/extensions/rulekeep/index.js").read_text()


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (["enabled"], False),
        (["deny"], ["rulekeep"]),
        (["entries", "rulekeep", "hooks", "allowPromptInjection"], False),
    ],
)
def test_setting_that_cripples_the_plugin_is_noticed(cli, home, place, value):
    cli("install", "openclaw")
    file = home / FILES["openclaw"]
    file.write_text(json5.put(file.read_text(), ["plugins", *place], value))
    assert len(obstacles("openclaw", file)) == 1


def test_cursors_file_without_a_version_is_warned_of(cli, saved):
    saved("cursor", '{"hooks": {}}')
    assert 'Add "version": 1' in " ".join(cli("install", "cursor").out.split())


def test_vibe_without_a_journal_is_warned_of(cli, saved):
    saved("vibe", "").with_name("config.toml").write_text("[session_logging]\nenabled = false\n")
    assert "switches session logging off" in " ".join(cli("install", "vibe").out.split())
