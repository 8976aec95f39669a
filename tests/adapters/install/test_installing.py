import codecs
import json
import os
import shlex
import sys

import pytest

from rulekeep.adapters._hooks.hosts import dialect
from rulekeep.adapters._install import command, hosts, jsonc

FILES = {
    "claude-code": (".claude/settings.json", ".claude/settings.local.json"),
    "codex": (".codex/hooks.json", ".codex/hooks.json"),
    "gemini-cli": (".gemini/settings.json", ".gemini/settings.json"),
    "copilot-cli": (".copilot/hooks/rulekeep.json", ".github/hooks/rulekeep.json"),
}
THEIRS = """\
// Größe matters
{
    "model": "opus", // the best
    "limit": 1e+5,
    "url": "https://example.com/*not a comment*/",
    "hooks": {
        /* formatting */
        "PreToolUse": [
            {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint"}]} // theirs
        ]
    }
    // the end
}
"""


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    return home / ".claude" / "settings.json"


@pytest.fixture
def only_on_path(tmp_path, monkeypatch):
    def only(*programs):
        for program in programs:
            (tmp_path / program).touch(mode=0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return only


def commands(file, event):
    groups = jsonc.load(file.read_text())["hooks"][event]
    return [handler["command"] for group in groups for handler in group["hooks"]]


@pytest.mark.parametrize("host", FILES)
@pytest.mark.parametrize("in_project", [False, True])
def test_every_event_of_the_host_is_hooked_and_uninstall_leaves_nothing(cli, home, project, host, in_project):
    file, flags = (project / FILES[host][1], ["--project"]) if in_project else (home / FILES[host][0], [])
    edit = {"host": host, "file": str(file), "changed": True, "backup": None}
    assert cli("install", host, "--json", *flags).json == [edit]
    assert list(json.loads(file.read_text())["hooks"]) == list(dialect(host).hooks)
    assert cli("install", host, "--json", *flags).json == [{**edit, "changed": False}]
    assert cli("uninstall", host, "--json", *flags).json == [edit]
    assert not file.exists()
    assert cli("uninstall", host, "--json", *flags).json == [{**edit, "changed": False}]


def test_timeouts_are_in_each_host_s_unit(cli, home):
    cli("install", *FILES)
    claude, codex, gemini, copilot = (json.loads((home / f).read_text())["hooks"] for f, _ in FILES.values())
    assert claude["Stop"][0]["hooks"][0]["timeout"] == codex["Stop"][0]["hooks"][0]["timeout"] == 30
    assert gemini["BeforeTool"][0]["hooks"][0]["timeout"] == 30_000
    assert copilot["PreToolUse"][0]["timeoutSec"] == 30


def test_command_names_no_version_and_only_a_call_is_stopped_if_it_fails(cli, home, settings):
    cli("install", "claude-code")
    python, *rest = shlex.split(*commands(settings, "PreToolUse"))
    script = home / ".rulekeep/hook/rulekeep-hook.py"
    assert os.path.samefile(python, sys.executable)  # noqa: PTH121
    assert rest == ["-I", "-S", str(script), "claude-code", "||", "exit", "2"]
    assert commands(settings, "UserPromptSubmit")[0].endswith(" || exit 1")


def test_comments_and_other_people_s_hooks_survive(cli, settings):
    settings.write_text(THEIRS)
    assert cli("install", "claude-code").code == 0
    assert commands(settings, "PreToolUse") == ["lint", command.command_for("claude-code", is_gate=True)]
    remaining = iter(settings.read_text())
    assert all(character in remaining for character in THEIRS)
    assert '\n        "Stop": [\n            {\n                "hooks"' in settings.read_text()


@pytest.mark.parametrize("text", [THEIRS, "{}", '{"a":1}', '{\n\t"a": [1]\n}\n', "{ // none\n}\n"])
@pytest.mark.parametrize(
    ("mark", "codec", "newline"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (b"", "utf-16-be", "\n"),
    ],
)
def test_uninstall_gives_back_the_very_bytes(cli, settings, text, mark, codec, newline):
    settings.write_bytes(before := mark + text.replace("\n", newline).encode(codec))
    cli("install", "claude-code")
    assert settings.read_bytes().startswith(mark + text[0].encode(codec))
    assert "PreToolUse" in jsonc.load(settings.read_bytes().removeprefix(mark).decode(codec))["hooks"]
    cli("uninstall", "claude-code")
    assert settings.read_bytes() == before


def test_backup_is_the_file_before_rulekeep_and_as_private(cli, settings, monkeypatch, tmp_path):
    settings.write_text(THEIRS)
    settings.chmod(0o640)
    (edit,) = cli("install", "claude-code", "--json").json
    monkeypatch.setenv("RULEKEEP_HOME", str(tmp_path / "moved"))
    assert cli("install", "claude-code", "--json").json[0]["changed"]
    backup = settings.with_name("settings.json.rulekeep-backup")
    assert (edit["backup"], backup.read_text()) == (str(backup), THEIRS)
    assert backup.stat().st_mode & 0o777 == settings.stat().st_mode & 0o777 == 0o640


def test_older_hooks_are_replaced_where_they_stand(cli, settings):
    old, lint = ({"type": "command", "command": c} for c in ("rulekeep hook claude-code", "lint"))
    hooks = {
        "PreToolUse": [{"hooks": [old]}, {"hooks": [lint, old]}, {"hooks": [old]}],
        "Retired": [{"hooks": [old]}],
    }
    settings.write_text(json.dumps({"hooks": hooks}))
    cli("install", "claude-code")
    assert commands(settings, "PreToolUse") == [command.command_for("claude-code", is_gate=True), "lint"]
    cli("uninstall", "claude-code")
    assert json.loads(settings.read_text()) == {"hooks": {"PreToolUse": [{"hooks": [lint]}]}}


@pytest.mark.parametrize(
    "theirs", ["echo rulekeep", "rulekeep pending", "rulekeep hook claude-code | tee log"]
)
def test_a_hook_that_only_mentions_rulekeep_is_left_alone(cli, settings, theirs):
    settings.write_text(before := json.dumps({"hooks": {"Stop": [{"hooks": [{"command": theirs}]}]}}))
    cli("uninstall", "claude-code")
    assert settings.read_text() == before


def test_linked_settings_stay_a_link(cli, settings, tmp_path):
    (kept := tmp_path / "dotfiles.json").write_text("{}")
    settings.symlink_to(kept)
    cli("install", "claude-code")
    assert settings.is_symlink()
    assert commands(kept, "Stop")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{\n // é\n "a": 1\n "b": 2\n}', "line 4: this is not JSON (expecting ',' delimiter)"),
        ('{\n "a": "open\n}', "line 2: this is not JSON"),
        ('{"a": 1}\n/* open', "line 2: this is not JSON"),
        ("\n[]", "line 2: the settings must be an object"),
        ('{\n\n "hooks": []}', 'line 3: "hooks" must be an object'),
        ('{"hooks": {\n "Stop": {}}}', 'line 2: "Stop" must be a list'),
        pytest.param("[" * 5000, "line 1: ", id="deep"),
    ],
)
def test_broken_settings_are_refused_with_their_line(cli, home, settings, text, fault):
    settings.write_text(text)
    code, _, err = cli("install", "claude-code")
    assert (code, err.startswith(f"rulekeep: {settings}, {fault}")) == (2, True), err
    assert [path for path in home.rglob("*") if path.is_file()] == [settings]
    assert settings.read_text() == text


def test_settings_that_cannot_be_written_are_named(cli, home):
    (home / ".claude").touch()
    code, _, err = cli("install", "claude-code")
    assert (code, f"cannot write {home}/.claude/settings.json" in err) == (2, True)


def test_misspelt_host_gets_a_suggestion(cli):
    assert 'did you mean "claude-code"?' in cli("install", "claude").err


@pytest.mark.parametrize(
    ("host", "variable", "file"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("copilot-cli", "COPILOT_HOME", "hooks/rulekeep.json"),
    ],
)
def test_moved_settings_are_found_and_guarded(cli, session, tmp_path, monkeypatch, host, variable, file):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    session.add("deny git.push")
    cli("install", host)
    assert hosts.named(host).installed((tmp_path / "moved" / file).read_text())
    assert session.check("Write", {"file_path": str(tmp_path / "moved" / file)}).verdict == "ask"


@pytest.mark.parametrize(
    "call",
    [
        "echo {{}} > ~/.claude/settings.json",
        "cp ~/.claude/settings.json.rulekeep-backup ~/.claude/settings.json",
        "rm -r ~/.claude",
        "sed -i s/run/print/ {script}",
        "rm -r {script.parent}",
        "rulekeep uninstall claude-code",
        "echo {{}} | python -I -S {script} claude-code",
    ],
)
def test_agent_must_ask_before_it_touches_what_was_installed(cli, session, call):
    cli("install", "claude-code")
    session.add("deny git.push")
    assert session.check("Bash", {"command": call.format(script=command.script_path())}).verdict == "ask"


def test_without_a_host_or_a_terminal_those_found_are_listed(cli, home, only_on_path):
    only_on_path("codex")
    (home / ".gemini").mkdir()
    assert "found codex, gemini-cli; name the ones you mean" in cli("install").err
    assert [edit["host"] for edit in cli("install", "--yes", "--json").json] == ["codex", "gemini-cli"]
    assert [edit["host"] for edit in cli("uninstall", "--yes", "--json").json] == ["codex", "gemini-cli"]


def test_in_a_terminal_each_host_is_offered(cli, only_on_path, monkeypatch):
    only_on_path("claude", "codex")
    monkeypatch.setattr("rulekeep.adapters._commands.installing._can_ask", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda question, **_: question == "Install rulekeep for Codex?")
    assert [edit["host"] for edit in cli("install", "--json").json] == ["codex"]


def test_with_no_host_found_the_choices_are_named(cli, only_on_path):
    only_on_path()
    assert "no coding agent was found; name one of claude-code, codex" in cli("install").err
