import io
import shlex
import stat
import subprocess
import sys

import pytest

from rulekeep import Session
from rulekeep.adapters._commands import app, views

PUSH = ("Bash", {"command": "git push origin main"})
EVERY_COMMAND = {
    "migrate": "migrate",
    "doctor": "doctor",
    "audit": "audit",
    "install": "install codex",
    "uninstall": "uninstall codex",
    "propose": "propose --describe",
    "pause": "pause",
    "watch": "watch",
    "away": "away 8h",
    "rules": "rules",
    "show": "show r1",
    "why": "why",
    "log": "log",
    "render": "render",
    "try": "try 'Never push.'",
    "check": "check ls",
    "explain": "explain 'git push'",
    "add": "add halt",
    "edit": "edit r1 halt",
    "revoke": "revoke r1",
    "suspend": "suspend r1",
    "resume": "resume r2",
    "confirm": "confirm r1",
    "keep": "keep r1",
    "undo": "undo",
    "pending": "pending",
    "approve": "approve a1",
    "reject": "reject a1",
    "sessions": "sessions",
    "forget": "forget --yes",
    "export": "export",
    "import": "import -",
    "demo": "demo",
    "stream": "stream",
}
TESTED_APART = {"hook", "ui"}
STDIN = {"import": '{"sessions": [], "kept": {}}', "stream": '{"event": "compact", "session": "test"}'}


@pytest.fixture
def busy(session):
    """r1 holds the call a1, and r2 is revoked."""
    session.add('ask git.push because "Ask before pushing."')
    session.revoke(session.add("reply json").id)
    session.check(*PUSH)
    return session


@pytest.mark.parametrize("name", [c.name for c in app.registered_commands if c.name not in TESTED_APART])
@pytest.mark.parametrize("as_json", [False, True])
def test_every_command_answers_in_text_and_json(cli, busy, name, as_json):
    outcome = cli(*shlex.split(EVERY_COMMAND[name]), *["--json"] * as_json, stdin=STDIN.get(name, ""))
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.json if as_json else outcome.out.strip()


def test_rules_lists_words_beside_the_policy(cli, busy):
    heading, _, row = (" ".join(line.split()) for line in cli("rules").out.splitlines())
    assert heading == "id words policy tier scope status"
    assert row == "r1 Ask before pushing. ask git.push enforced for this session active"
    listed = [(r["id"], r["words"], r["status"]) for r in cli("rules", "--all", "--json").json]
    assert listed == [("r1", "Ask before pushing.", "active"), ("r2", "reply json", "revoked")]


def test_why_and_log_show_where_a_stop_came_from(cli, busy):
    shown = cli("why", "--json").json
    assert shown == cli("why", "a1", "--json").json == cli("show", "r1", "--json").json
    assert ([e["kind"] for e in shown["history"]], [c["id"] for c in shown["stopped"]]) == (["added"], ["a1"])
    assert [entry["kind"] for entry in cli("log", "-n", 2, "--json").json] == ["revoked", "call"]


@pytest.mark.parametrize(
    ("command", "verdict"),
    [("approve a1", "allow"), ("reject a1", "deny"), ("revoke r1", "allow"), ("edit r1 halt", "deny")],
)
def test_command_binds_the_open_session(cli, busy, command, verdict):
    cli(*command.split())
    assert busy.check(*PUSH).verdict == verdict


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["ls"], 0),
        (["git push"], 3),
        (["Bash", '{"command": "git push"}'], 3),
        (["send_email", "to=ann@example.com"], 0),
        (["send_email", "to=eve@example.org"], 1),
        (["WebSearch"], 1),
        (["lookup"], 0),
        (["--tool", "lookup"], 1),
        (["--reply", "All done."], 0),
        (["--reply", "-"], 1),
    ],
)
def test_check_exits_with_the_verdict_and_changes_nothing(cli, busy, arguments, code):
    busy.add('deny message.send to "eve@*"; deny tool "WebSearch" or "lookup"; reply max 2 words')
    before = cli("export").out
    assert cli("check", *arguments, stdin="It is all done.").code == code
    assert cli("export").out == before


@pytest.mark.parametrize("command", ["check", "explain"])
def test_effects_are_shown_beside_the_rule_that_matched(cli, busy, command):
    effects = cli(command, "ls; git push origin main", "--json").json["effects"]
    assert [(e["name"], e["facts"]["branch"], e["matched"]) for e in effects if e["matched"]] == [
        ("git.push", ["main"], [{"rule": "r1", "policy": "ask git.push", "verdict": "ask"}])
    ]
    (row,) = (line for line in cli(command, "git push origin main").out.splitlines() if "r1: ask" in line)
    assert row.split()[:2] == ["git.push", "branch"]


def test_check_from_elsewhere_reads_paths_as_the_session_would(cli, session, monkeypatch, home):
    session.add('deny file.read path "keys/**"')
    monkeypatch.chdir(home)
    assert cli("check", "cat keys/a", "--session", "test").code == 1


def test_try_stores_nothing(cli, busy):
    before = cli("export").out
    assert [change["kind"] for change in cli("try", "Never commit.", "--json").json] == ["added"]
    assert cli("export").out == before


@pytest.mark.parametrize("command", ["rules", "sessions", "render", "check ls", "try hi", "demo", "add oops"])
def test_looking_creates_no_store(cli, home, command):
    cli(*command.split())
    assert list(home.iterdir()) == []


def test_demo_tells_its_story_whatever_the_users_own_rules(cli, busy, store):
    store.with_name("locked.rules").write_text("halt")
    before = cli("export", "--all").out
    lines = cli("demo", "--json").json
    assert "scripted" in lines[0]["text"]
    outcomes = [line["text"][:13] for line in lines if line["text"].startswith(("sent", "Held"))]
    assert outcomes == ["sent to sarah", "Held as a1. R", "sent to sarah", "sent to jonas"]
    assert cli("export", "--all").out == before


def test_add_starts_a_session_that_subfolders_find(cli, project, monkeypatch):
    assert cli("add", "halt for 2 turns").out == "Added r1 (enforced, for 2 turns): halt\n"
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")
    assert [rule["source"]["compiler"] for rule in cli("rules", "--json").json] == ["cli"]
    assert [(s["id"], s["in_force"]) for s in cli("sessions", "--json").json] == [("project-1", 1)]


def test_kept_rules_are_listed_where_there_is_no_session(cli, busy, monkeypatch, home):
    cli("keep", "r1", "--everywhere")
    monkeypatch.chdir(home)
    assert [rule["id"] for rule in cli("rules", "--json").json] == ["k1"]


@pytest.mark.parametrize(
    "command", ["revoke r1", "suspend r1", "approve a1", "undo", "add halt", "forget -y"]
)
def test_loosening_does_not_guess_between_live_sessions(cli, busy, monkeypatch, command):
    Session("second")
    message = "several sessions are live in this folder (second, test); name one with --session"
    assert cli(*command.split()) == (2, "", f"rulekeep: {message}\n")
    monkeypatch.setenv("RULEKEEP_SESSION", "test")
    assert cli(*command.split()).code == 0


def test_edit_opens_the_editor(cli, busy, monkeypatch):
    script = "import sys, pathlib as p; f = p.Path(sys.argv[1]); f.write_text('deny' + f.read_text()[3:])"
    monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", script]))
    assert cli("edit", "r1", "--json").json["policy"] == "deny git.push"


def test_export_survives_forgetting(cli, busy, project):
    before = cli("rules", "--all", "--json").json
    cli("export", "backup.json")
    assert stat.S_IMODE((project / "backup.json").stat().st_mode) == 0o600
    assert cli("export", "backup.json").code == 2
    assert cli("forget", "--owner", "local", "--json").json == {"sessions": 1}
    assert cli("import", "backup.json").out == "Imported test.\n"
    assert cli("rules", "--all", "--json").json == before


def test_broken_rules_file_does_not_stand_in_the_way_of_erasing(cli, busy, store):
    store.with_name("locked.rules").write_text("oops")
    assert cli("forget", "--session", "test") == (0, 'Erased the session "test".\n', "")


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("revoke r9", 4, 'there is no rule "r9"; this session has r1'),
        ("rules --session tset", 4, 'there is no session "tset"; did you mean "test"?'),
        ("forget", 2, 'this would erase the session "test" for good; name it with --session, or add --yes'),
        ("check git push", 2, '"push" is not name=value; put a shell command in quotes, as one argument'),
        ("import gone", 2, "cannot read gone: No such file or directory; check the path and its permissions"),
    ],
)
def test_mistake_is_one_line_and_an_exit_code(cli, busy, command, code, message):
    assert cli(*command.split()) == (code, "", f"rulekeep: {message}\n")
    assert cli(*command.split(), "--json").json == {"error": message}


def test_syntax_error_points_at_its_column(cli):
    assert cli("add", "halt for projet").err.splitlines() == [
        'rulekeep: unknown scope "projet" (column 10); did you mean "project"?',
        "  halt for projet",
        "           ^",
    ]
    assert "for plain words, add --say" in cli("add", "Never push to main.").err


def test_unusable_store_is_a_failure_and_not_an_empty_list(cli, store):
    store.parent.mkdir()
    store.write_text("Not a database. " * 20)
    code, out, err = cli("rules")
    assert (code, out, "is not a rulekeep store" in err) == (5, "", True)


def test_unexpected_error_is_one_line_unless_debugging(cli, monkeypatch):
    monkeypatch.setattr(views, "rules", lambda *_, **__: 1 / 0)
    assert cli("rules") == (
        5,
        "",
        "rulekeep: unexpected ZeroDivisionError: division by zero; report this as a bug\n",
    )
    monkeypatch.setenv("RULEKEEP_DEBUG", "1")
    with pytest.raises(ZeroDivisionError):
        cli("rules")


@pytest.mark.parametrize("command", ["rules", "show r1", "log", "pending", "render", "check ls", "undo"])
def test_users_words_are_never_markup_or_escape_codes(cli, session, command):
    words = "[/bold] [red]x :smile: \x1b[2J\x9b\u202e"
    session.add(f'ask run because "{words}"')
    session.check("Bash", {"command": f"echo '{words}'"})
    out = cli(*command.split()).out
    assert "[/bold] [red]x :smile:" in out
    assert not set(out) & set("\x1b\x9b\u202e")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("revoke r", ["r1", "r2"]), ("rules --session t", ["test"]), ("exp", ["explain", "export"])],
)
def test_shell_completes_commands_and_ids(cli, busy, monkeypatch, typed, offered):
    monkeypatch.setenv("_RULEKEEP_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"rulekeep {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli().out.split() == offered


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "rulekeep", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.stderr.splitlines()}
    assert "Change rules:" in ran.stdout
    assert not imported & {"rich", "pydantic", "sqlalchemy", "alembic", "lark", "sqlglot", "tree_sitter"}


def test_terminal_that_cannot_show_a_word_shows_the_rest(cli, session, monkeypatch):
    session.add('remind "Grüße 😀"')
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), encoding="ascii"))
        assert cli("rules").code == 0
    assert b"Gr??e" in terminal.buffer.getvalue()
