import os
import shutil
import sqlite3
import stat
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from rulekeep import Session, StoreError, UsageError
from rulekeep.engine.store import schema, sqlite
from tests.engine.store.racing import forking, in_processes

PUSH = ("Bash", {"command": "git push origin main"})
NOBODY = 65534

pytestmark = forking


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def copy(session, store, tmp_path):
    """A store with one rule, which this process has not opened."""
    session.add("deny git.push")
    sql(store, f"VACUUM INTO '{tmp_path / 'copy.db'}'")
    return tmp_path / "copy.db"


def test_store_is_in_wal_mode(session, store):
    assert sql(store, "PRAGMA journal_mode") == [("wal",)]


def test_only_the_owner_can_read_the_store(session, store):
    session.add("halt")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (store.parent, *store.parent.iterdir())}
    assert modes == {
        ".rulekeep": 0o700,
        "rulekeep.db": 0o600,
        "rulekeep.db-exists": 0o600,
        "rulekeep.db-wal": 0o600,
        "rulekeep.db-shm": 0o600,
    }


def test_path_link_and_url_name_the_same_store(tmp_path):
    path = tmp_path / "100% new" / "why?#.db"
    Session("s", store=path).add("halt")
    (link := tmp_path / "link.db").symlink_to(path)
    for location in (str(path), link, f"sqlite:///{link}", sa.URL.create("sqlite", database=str(path))):
        assert [rule.words for rule in Session("s", store=location).rules()] == ["halt"]


def test_store_in_memory_leaves_no_file(home):
    Session("s", store=":memory:").add("halt")
    assert (Session("s", store="sqlite://").rules(), list(home.iterdir())) == ([], [])


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("", "is not a path"),
        (7, "is not a path"),
        ("mysql://db/x", "mysql stores are not"),
        ("://", "valid URL"),
        ("postgresql+asyncpg://db/x", "asyncpg stores are not"),
        ("postgresql:/ann:hunter2@db/x", "valid URL"),
        ("postgresql://ann:hunter2@db:port/x", "valid URL"),
        ("postgresql://ann:a@hunter2@db/x", "write it as %40"),
        ("host=db password=hunter2", "valid URL"),
    ],
)
def test_bad_location_is_refused(location, message):
    with pytest.raises(UsageError, match=message) as refusal:
        Session("s", store=location)
    assert "hunter2" not in str(refusal.value)


def test_locked_store_denies_with_the_cause_and_recovers(monkeypatch, store):
    monkeypatch.setattr(sqlite, "PATIENCE_S", 0.05)
    session = Session("s")
    session.add("limit git.push 1 per session")
    with closing(sqlite3.connect(store)) as other:
        other.execute("BEGIN IMMEDIATE")
        decision = session.check(*PUSH)
        assert session.check("Bash", {"command": "ls"}).verdict == "allow"
        with pytest.raises(StoreError, match="is locked by another process"):
            session.revoke("r1")
    assert (decision.verdict, decision.error) == (
        "deny",
        f"the store {store} is locked by another process; end that process, or try again",
    )
    assert [session.check(*PUSH).verdict for _ in range(2)] == ["allow", "deny"]


def test_read_only_store_denies_with_the_cause(session, copy):
    session.check(*PUSH)  # The child may not be able to import anything.

    def as_another_user(_):
        if os.geteuid() == 0:
            os.setuid(NOBODY)
        os.environ["RULEKEEP_HOME"] = os.environ["HOME"] = folder
        decision = Session("test", store=path, cwd=folder).check(*PUSH)
        return decision.verdict, decision.error

    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        path = Path(shutil.copy(copy, folder)).resolve()
        path.chmod(0o444)
        cause = f"the store {path} is read-only; make it and its folder writable, or choose another store"
        assert in_processes(as_another_user, 1) == [("deny", cause)]
        assert path.read_bytes() == copy.read_bytes()


def _write_text(path):
    path.write_text("Shopping list\n" * 100)


def _hold_other_tables(path):
    path.unlink()
    sql(path, "CREATE TABLE alembic_version AS SELECT '0001' AS version_num")


def _cut_short(path):
    path.write_bytes(path.read_bytes()[:6000])


def _upgrade(path):
    sql(path, f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_write_text, "is not a rulekeep store; move that file away"),
        (_hold_other_tables, "is not a rulekeep store; move that file away"),
        (_cut_short, "is damaged; restore it from a backup"),
        (_upgrade, "has format 9999, from a newer rulekeep .*; upgrade rulekeep"),
    ],
)
def test_unusable_store_is_named_and_left_as_it_is(copy, spoil, message):
    spoil(copy)
    before = copy.read_bytes()
    with pytest.raises(StoreError, match=message):
        Session("test", store=copy)
    assert copy.read_bytes() == before


def test_folder_is_no_store(tmp_path):
    with pytest.raises(StoreError, match="cannot be opened; check that it is a file"):
        Session("s", store=tmp_path)


@pytest.mark.parametrize("replaced", [False, True])
def test_store_that_is_deleted_while_open_allows_nothing(session, store, copy, replaced):
    shutil.rmtree(store.parent)
    if replaced:
        Session("other")
    decision = session.check("Bash", {"command": "ls"})
    assert decision.verdict == "deny"
    assert "was deleted or replaced while it was open" in decision.error
    assert store.exists() == replaced


def test_store_is_not_started_afresh_beside_the_log_of_a_deleted_one(session, store):
    store.unlink()
    with pytest.raises(StoreError, match="was deleted, and its rules with it"):
        Session("test")
    assert not store.exists()


def test_environment_names_the_store_unless_the_caller_does(home, tmp_path, monkeypatch):
    monkeypatch.setenv("RULEKEEP_STORE", str(tmp_path / "named.db"))
    Session("s").add("halt")
    assert [rule.words for rule in Session("s", store=tmp_path / "named.db").rules()] == ["halt"]
    assert (Session("s", store=":memory:").rules(), list(home.iterdir())) == ([], [])


@pytest.mark.parametrize("named", ["here.db", ":memory:", "sqlite:///here.db"])
def test_environment_must_name_the_same_store_for_every_process(project, monkeypatch, named):
    monkeypatch.setenv("RULEKEEP_STORE", named)
    with pytest.raises(UsageError, match="make it an absolute path"):
        Session("s")


def test_postgres_without_its_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "rulekeep.engine.store.postgres", raising=False)
    with pytest.raises(UsageError, match='needs the "postgres" extra'):
        Session("s", store="postgresql+psycopg://127.0.0.1:1/none")
