import sqlite3
import stat
from contextlib import closing

import pytest

from rulekeep import Session, StoreError
from rulekeep.engine.store import files, schema
from rulekeep.engine.store.database import migrate
from tests.engine.store.racing import forking, in_processes, in_threads

CURRENT = schema.REVISION


def contents(path):
    """The format, whether the made-up table is there, and the number of events."""
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(
            "SELECT version_num, (SELECT count(*) FROM sqlite_master WHERE name = 'made_up'), "
            "(SELECT count(*) FROM events) FROM rulekeep_version"
        ).fetchone()


def test_new_store_is_not_backed_up(session, store):
    assert files.copies(store) == []


@forking
def test_older_store_is_backed_up_and_migrated_once_by_those_who_open_it(session, store, later_format):
    session.add("halt")
    later_format()
    assert in_processes(lambda _: Session("test").rule("r1").words, 3) == ["halt"] * 3
    (backup,) = files.copies(store)
    assert (backup.name, stat.S_IMODE(backup.stat().st_mode)) == ("rulekeep.db-before-9000", 0o600)
    assert (contents(backup), contents(store)) == ((CURRENT, 0, 1), ("9000", 1, 1))


def test_migration_that_fails_changes_nothing(session, store, later_format):
    session.add("halt")
    later_format('op.execute("DELETE FROM events"); op.execute("SELECT * FROM nowhere")')
    with pytest.raises(StoreError, match="failed"):
        Session("test")
    assert contents(store) == (CURRENT, 0, 1)


def test_store_is_not_migrated_without_its_backup(session, store, later_format):
    later_format()
    files.beside(store, "before-9000").mkdir()
    with pytest.raises(StoreError, match="must be backed up before it is migrated, and that failed"):
        Session("test")
    assert contents(store) == (CURRENT, 0, 0)


@pytest.mark.postgres
def test_postgres_waits_for_migrate_and_then_keeps_its_rules(postgres, later_format):
    Session("test").add("halt")
    later_format()
    with pytest.raises(StoreError, match=f"has the older format {CURRENT}; run `rulekeep migrate`"):
        Session("test")
    assert sorted(in_threads(lambda _: migrate()[1], 3)) == [CURRENT, "9000", "9000"]
    assert Session("test").rule("r1").words == "halt"


@pytest.mark.postgres
def test_migration_that_fails_on_postgres_changes_nothing(postgres, later_format, monkeypatch):
    Session("test").add("halt")
    later_format('op.execute("DELETE FROM events"); op.execute("SELECT 1 / 0")')
    with pytest.raises(StoreError, match="division by zero"):
        migrate()
    monkeypatch.setattr(schema, "REVISION", CURRENT)
    assert Session("test").rule("r1").words == "halt"


@pytest.mark.usefixtures("each_database")
def test_older_rulekeep_refuses_a_migrated_store(later_format, monkeypatch, restart):
    later_format()
    migrate()
    restart()
    monkeypatch.setattr(schema, "REVISION", CURRENT)
    with pytest.raises(StoreError, match=r"has format 9000, from a newer rulekeep .*; upgrade rulekeep"):
        Session("test")
