import json
import os
import sqlite3
import time
from contextlib import closing

import pytest

from rulekeep import Session
from rulekeep.adapters._hooks import arrivals, mode
from rulekeep.adapters._install import command, doctor, hosts


@pytest.fixture(autouse=True)
def no_hosts(request, monkeypatch):
    """The trial run starts the engine anew, which is too slow for the quick tests."""
    monkeypatch.setattr("shutil.which", lambda _: None)
    if not request.node.get_closest_marker("faults"):
        monkeypatch.setattr(doctor, "_faulty_trial", lambda _: [])
        monkeypatch.setenv("RULEKEEP_RESIDENT_SECONDS", "0")


def states(report):
    return {host["host"]: host["state"] for host in report["hosts"] if host["state"] != "not found"}


def findings(cli, *flags):
    outcome = cli("doctor", "--json", *flags)
    assert (outcome.code, outcome.json["ok"]) == ((1, False) if outcome.json["problems"] else (0, True))
    return " ".join(f"{problem['cause']} {problem['fix']}" for problem in outcome.json["problems"])


def test_looking_creates_nothing(cli, home):
    assert (cli("doctor").code, list(home.iterdir())) == (0, [])
    assert "No coding agent was found" in cli("doctor").out


def test_host_is_protected_only_once_a_call_has_arrived(cli, home, place):
    (home / ".codex").mkdir()
    assert "Run `rulekeep install codex`." in cli("doctor").out
    cli("install", "codex")
    arrivals.note(place.home, "codex", "UserPromptSubmit")
    assert states(cli("doctor", "--json").json) == {"codex": "waiting"}
    assert "trust the hooks with /hooks" in cli("doctor").out
    arrivals.note(place.home, "codex", "PreToolUse")
    report = cli("doctor", "--json").json
    assert states(report) == {"codex": "protected"}
    (events,) = (host["events"] for host in report["hosts"] if host["events"])
    assert {event for event, arrived in events.items() if arrived} == {"UserPromptSubmit", "PreToolUse"}
    assert "Nothing is wrong." in cli("doctor").out


def test_changed_hooks_in_codex_must_arrive_again(cli, home, place):
    cli("install", "codex", "claude-code")
    for host, file in {"codex": ".codex/hooks.json", "claude-code": ".claude/settings.json"}.items():
        arrivals.note(place.home, host, "PreToolUse")
        os.utime(home / file, (time.time() + 5,) * 2)
    assert states(cli("doctor", "--json").json) == {"claude-code": "protected", "codex": "waiting"}


def test_pause_is_pointed_out(cli, place):
    mode.switch(place.home, mode.Mode("paused"))
    assert "`rulekeep pause --off`" in cli("doctor").out


@pytest.mark.parametrize(
    ("host", "file", "more", "said"),
    [
        ("claude-code", ".claude/settings.json", {"disableAllHooks": True}, 'Remove "disableAllHooks"'),
        ("claude-code", ".claude/settings.json", {"enabledPlugins": {"rulekeep@rulekeep": True}}, "twice"),
        ("gemini-cli", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}, "all hooks off"),
        ("gemini-cli", ".gemini/settings.json", {"hooksConfig": {"disabled": ["rulekeep"]}}, "/hooks enable"),
        ("codex", ".codex/hooks.json", {"hooks": 1}, 'line 1: "hooks" must be an object'),
    ],
)
def test_settings_that_defeat_the_hooks_are_named(cli, home, host, file, more, said):
    cli("install", host)
    (home / file).write_text(json.dumps(json.loads((home / file).read_text()) | more))
    assert said in findings(cli)


@pytest.mark.parametrize(
    ("host", "text", "said"),
    [
        ("claude-code", "{\n// mine\n}", "the first is in line 2"),
        ("claude-code", "\ufeff{}", ""),
        ("codex", "\ufeff{}", "without a byte-order mark"),
        ("gemini-cli", "{\n// mine\n}", ""),
        ("gemini-cli", "\ufeff{}", "without a byte-order mark"),
    ],
)
def test_file_that_its_host_cannot_read_is_pointed_out(cli, host, text, said):
    file = hosts.named(host).settings_path(None)
    file.parent.mkdir()
    file.write_text(text, encoding="utf-8")
    assert said in cli("install", host).out
    assert said in findings(cli) if said else findings(cli) == ""


def test_plugin_alone_counts_as_installed(cli, home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"enabledPlugins": {"rulekeep@rulekeep": true}}')
    assert states(cli("doctor", "--json").json) == {"claude-code": "waiting"}


def test_repair_restores_a_missing_hook_and_the_script(cli, project):
    cli("install", "claude-code", "--project")
    file = project / ".claude/settings.local.json"
    whole = json.loads(file.read_text())
    file.write_text(json.dumps({"hooks": {"Stop": whole["hooks"]["Stop"]}}))
    command.script_path().unlink()
    assert "Run `rulekeep install claude-code --project`." in findings(cli)
    assert "rulekeep-hook.py is missing" in findings(cli)
    assert (findings(cli, "--repair"), json.loads(file.read_text())) == ("", whole)


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("locked.rules", "\ndeny git.psuh", "locked.rules, line 2"),
        ("catalogue.toml", "[", "catalogue.toml is not valid TOML"),
        ("RULEKEEP_RETENTION_DAYS", "soon", "Set a number of days"),
        ("RULEKEEP_RESIDENT_SECONDS", "1h", "Set a number of seconds"),
        ("RULEKEEP_COMPILER", "gpt", "Write openai:MODEL"),
    ],
)
def test_faulty_settings_of_rulekeep_s_own_are_named(cli, place, monkeypatch, name, value, said):
    place.home.mkdir()
    if name.isupper():
        monkeypatch.setenv(name, value)
    else:
        (place.home / name).write_text(value)
    assert said in findings(cli)


def test_file_that_is_no_store_is_reported_and_left_alone(cli, store):
    store.parent.mkdir()
    store.write_bytes(junk := b"not a database" * 100)
    assert "is not a rulekeep store. Move that file away" in findings(cli, "--repair")
    assert store.read_bytes() == junk


def damage_first_rule(store):
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("UPDATE events SET event = '{' WHERE event LIKE '%terraform%'")


def test_repair_saves_what_can_be_read_and_keeps_the_damaged_file(cli, session, store, project):
    session.add('deny run "terraform"')
    session.add("deny git.push")
    damage_first_rule(store)
    assert "Run `rulekeep doctor --repair`" in findings(cli)
    code, out, _ = cli("doctor", "--repair")
    (kept,) = store.parent.glob("*damaged*[0-9]")
    assert (code, f"The damaged file is kept as {kept}." in out) == (0, True)
    assert "deny git.push" in [rule.words for rule in Session("test", cwd=project).rules()]


@pytest.mark.faults
def test_running_agent_goes_on_after_a_repair(cli, claude, session, store, place):
    cli("install", "claude-code")
    session.add('deny run "terraform"')
    session.add("deny git.push")
    damage_first_rule(store)
    assert claude.verdict("ls") == "deny"
    (old,) = place.running()
    report = cli("doctor", "--repair", "--json").json
    assert (report["ok"], len(report["residents"]), old in report["residents"]) == (True, 1, False)
    assert (claude.verdict("ls"), claude.verdict("git push origin main")) == ("", "deny")


@pytest.mark.faults
def test_store_deleted_under_the_resident_stops_calls_until_it_is_repaired(cli, claude, store):
    cli("install", "claude-code")
    claude.send(claude.prompt("Never push to main."))
    store.unlink()
    assert claude.verdict("git push origin main") == "deny"
    assert "deleted" in findings(cli)
    assert (findings(cli, "--repair"), claude.verdict("ls")) == ("", "")


@pytest.mark.faults
def test_trial_run_finds_a_hook_that_cannot_start(cli, monkeypatch):
    monkeypatch.setattr(command, "_SOURCE", "raise SystemExit('no such module')")
    cli("install", "claude-code")
    assert "A trial run of the hook failed: no such module" in findings(cli)
