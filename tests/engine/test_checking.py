"""The work that a check saves, counted rather than timed, and that saving it changes no answer."""

import sqlite3
from contextlib import closing

import pytest

from rulekeep import Session
from rulekeep.engine import checking, stamps, workspace
from rulekeep.engine.store import snapshot
from rulekeep.rules.ledger import Event

WRITE = ("Write", {"file_path": "src/app.py", "content": ""})
SEARCH = ("Bash", {"command": "grep -r token ."})


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.db"


def test_an_allowed_call_that_no_rule_must_remember_writes_nothing(store, project):
    session = Session("s", store=store, cwd=project)
    for rule in ('deny file.write path "docs/**"', "limit git.push 3 per session"):
        session.add(rule)
    with closing(sqlite3.connect(store)) as other:

        def version():
            return other.execute("PRAGMA data_version").fetchall()

        before = version()
        assert [session.check(*call, call_id="c").verdict for call in (WRITE, SEARCH)] == ["allow"] * 2
        assert version() == before
        session.check("Bash", {"command": "git push"})
        assert version() != before


def test_opening_a_session_to_check_parses_one_event_for_each_standing_rule(store, project, monkeypatch):
    session = Session("s", store=store, cwd=project)
    for number in range(12):
        session.add(f'deny file.write path "src/{number or "**"}"')
    for number in range(2, 10):
        session.revoke(f"r{number}")
    session.resume("r9")
    session.suspend("r11")
    parsed, parse = [], Event.model_validate_json
    monkeypatch.setattr(Event, "model_validate_json", lambda text: parsed.append(text) or parse(text))

    opened = Session("s", store=store, cwd=project)
    assert opened.check(*WRITE).rules == ("r1",)
    assert [rule.id for rule in opened.rules()] == ["r1", "r9", "r10", "r12"]
    assert len(parsed) == 5
    assert (opened.history(), opened.rules(all=True)) == (session.history(), session.rules(all=True))


def test_a_call_that_concerns_no_rule_reads_no_row_until_the_store_changes(store, project, monkeypatch):
    session, other = (Session("s", store=store, cwd=project) for _ in range(2))
    session.add('deny file.write path "docs/**"')
    session.check(*WRITE)
    with monkeypatch.context() as patch:
        patch.delattr(snapshot, "refreshed")
        patch.delattr(workspace, "Desk")
        assert session.check(*WRITE).verdict == "allow"
    other.add('deny file.write path "src/**"')
    assert session.check(*WRITE).rules == ("r2",)
    other.revoke("r2")
    assert session.check(*WRITE).verdict == "allow"


def test_a_rule_that_arrives_during_a_check_has_its_paths_looked_for(store, project, monkeypatch):
    session, other = (Session("s", store=store, cwd=project) for _ in range(2))
    session.add('limit run "grep" 5 per session')
    analyse = checking.analyse

    def overtaken(call, world):
        monkeypatch.setattr(checking, "analyse", analyse)
        other.add('deny file.read path "vault/keys/**"')
        return analyse(call, world)

    monkeypatch.setattr(checking, "analyse", overtaken)
    assert session.check(*SEARCH).rules == ("r2",)


def test_a_rule_that_comes_back_takes_its_old_place(store, project):
    session = Session("s", store=store, cwd=project)
    for pattern in ("src", "*.py"):
        session.add(f'deny file.write path "{pattern}"')
    session.revoke("r1")
    opened = Session("s", store=store, cwd=project)
    assert opened.check(*WRITE).rules == ("r2",)
    session.resume("r1")
    assert opened.check(*WRITE).rules == ("r1", "r2")


def test_a_search_looks_for_protected_paths_once_a_rule_is_about_reading(session):
    session.add('deny file.write path "vault/keys/**"')
    assert [e.facts["path"][0] for e in session.check(*SEARCH).effects if e.name == "file.read"] == ["."]
    session.add('deny file.read path "vault/keys/**"')
    assert session.check(*SEARCH).rules == ("r2",)


def test_an_edit_to_a_rules_file_at_rest_binds_the_next_call(store, project, tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "SETTLING_S", -1)
    (file := tmp_path / "locked.rules").write_text('deny file.write path "docs/**"\n')
    session = Session("s", store=store, cwd=project, rules_file=file)
    assert session.check(*WRITE).verdict == "allow"
    file.write_text('deny file.write path "src/**"\n')
    assert session.check(*WRITE).verdict == "deny"
