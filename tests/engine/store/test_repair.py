import sqlite3
import stat
from contextlib import closing

import pytest

from rulekeep import Session, StoreError
from rulekeep.engine.store import files, sqlite
from rulekeep.engine.store.archive import export_sessions
from rulekeep.engine.store.database import open_database
from rulekeep.engine.store.repair import Health, Repair, examine, repair
from rulekeep.engine.store.salvage import PAGE

PUSH = ("Bash", {"command": "git push"})
COMMIT = ("Bash", {"command": "git commit -m x"})
UNSURE = "The file no longer says what it held, so sessions or kept rules may be missing unnoticed."
WARNING = "Rules may have been lost when rulekeep's store was damaged. Ask the user to check them."


@pytest.fixture
def used(session, restart):
    """The export of a closed store with two sessions, a kept rule, a spent limit and a stopped call."""
    for rule in ("deny git.push", "limit git.commit 1 per session", "deny payment for owner", "reply json"):
        session.add(rule)
    session.check(*COMMIT)
    session.check(*PUSH)
    Session("other", owner="ann").add(f'remind "{"Mind the walrus. " * 500}"')
    for number in range(6):  # The events fill more than one page.
        Session("other").add(f'deny tool "tool{number}"')
    archive = export_sessions(open_database(), None)
    restart()
    return archive


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def overwrite(path, offset, content):
    with path.open("rb+") as file:
        file.seek(offset)
        file.write(content)


def root_of(path, name):
    ((page,),) = sql(path, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    return (page - 1) * PAGE


def wipe_root_of(path, name):
    overwrite(path, root_of(path, name), bytes(PAGE))


def test_missing_store_is_sound_and_is_not_created(home):
    assert (examine(), repair(), list(home.iterdir())) == (Health(), None, [])


def test_sound_store_is_left_alone(used, store):
    assert (examine(), repair(), files.copies(store)) == (Health(sessions=2), None, [])


@pytest.mark.parametrize(
    ("spoil", "losses"),
    [
        (lambda path: overwrite(path, 0, b"x" * 16), (UNSURE,)),
        (lambda path: overwrite(path, 0, bytes(PAGE)), (UNSURE,)),
        (lambda path: wipe_root_of(path, "sqlite_autoindex_events_1"), ()),
        (lambda path: wipe_root_of(path, "events"), ()),
    ],
)
def test_repair_saves_every_row_from_under_a_broken_header_schema_or_tree(used, store, spoil, losses):
    spoil(store)
    before = store.read_bytes()
    assert examine() == Health(problems=(f"the store {store} {sqlite.DAMAGED}",), repairable=True)
    done = repair()
    assert (done.sessions, done.losses, done.damaged.read_bytes()) == (2, losses, before)
    assert (examine(), export_sessions(open_database(), None)) == (Health(sessions=2), used)
    assert {stat.S_IMODE(path.stat().st_mode) for path in store.parent.iterdir()} == {0o600}


def test_repair_saves_what_is_still_in_the_log(used, store, tmp_path):
    Session("test").add("deny deploy")
    crashed = tmp_path / "crashed.db"
    for suffix in ("", "-wal", "-exists"):
        (tmp_path / f"crashed.db{suffix}").write_bytes(store.with_name(store.name + suffix).read_bytes())
    overwrite(crashed, 0, bytes(PAGE))
    overwrite(crashed, root_of(store, "sqlite_autoindex_marks_1"), bytes(PAGE))
    assert repair(crashed).sessions == 2
    assert Session("test", store=crashed).rule("r4").words == "deny deploy"


@pytest.mark.parametrize("change", ["UPDATE events SET event = '{'", "DELETE FROM events"])
def test_lost_rule_is_reported_to_user_and_agent_and_its_id_is_not_used_again(used, store, change):
    sql(store, f"{change} WHERE ledger = 'session:test' AND seq = 1")
    assert examine().repairable
    assert repair().losses == ('The session "test" lost changes to its rules.',)
    session = Session("test")
    assert WARNING in session.render()
    assert session.add("deny deploy").id == "r5"
    assert [rule.id for rule in session.rules()] == ["k1", "r2", "r3", "r4", "r5"]
    assert session.check(*COMMIT).verdict == "deny"


def test_lost_kept_rule_is_reported_in_all_of_the_owners_sessions(used, store):
    sql(store, "UPDATE events SET event = '' WHERE ledger = 'owner:local'")
    assert repair().losses == ('The kept rules of "local" lost changes.',)
    assert [rule.words for rule in Session("new").rules()] == [WARNING]


def test_rules_outlive_the_row_of_their_session(used, store, project):
    wipe_root_of(store, "sessions")
    assert repair().losses[1] == (
        f'The session "test" lost its owner and folder (now "local" and {project}), its recent turns.'
    )
    session = Session("test")
    assert [session.check(*call).verdict for call in (PUSH, COMMIT)] == ["deny", "deny"]
    assert [call.id for call in session.stopped()] == ["a1", "a2"]


@pytest.mark.parametrize(("spoil", "message"), [("unlink", "was deleted"), ("empty", "is damaged")])
def test_deleted_or_emptied_store_is_no_fresh_start_until_it_is_repaired(used, store, spoil, message):
    store.unlink() if spoil == "unlink" else store.write_bytes(b"")
    with pytest.raises(StoreError, match=f"{message}.*doctor --repair"):
        Session("test")
    done = repair()
    assert done == (Repair(0, (), None) if spoil == "unlink" else Repair(0, (UNSURE,), done.damaged))
    assert Session("test").rules() == []


def test_program_that_had_the_damaged_store_open_cannot_write_to_it(used, store):
    stale = Session("other")
    sql(store, "DELETE FROM events WHERE ledger = 'session:test'")
    repair()
    with pytest.raises(StoreError, match="was deleted or replaced while it was open"):
        stale.add("halt")


def test_policy_from_the_future_stops_its_session_and_is_not_repaired_away(used, store):
    future = """replace(event, '"version":1', '"version":2')"""
    sql(store, f"UPDATE events SET event = {future} WHERE ledger = 'session:test' AND seq = 1")
    decision = Session("test").check("Bash", {"command": "ls"})
    assert decision.verdict == "deny"
    assert "from a newer version; upgrade rulekeep" in decision.error
    assert Session("other").check("Bash", {"command": "ls"}).verdict == "allow"
    with pytest.raises(StoreError, match='"test" has a record from a newer rulekeep; upgrade rulekeep, or'):
        repair()
    Session("test").forget()
    assert examine() == Health(sessions=1)


def test_another_programs_file_is_not_repaired(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("Shopping list\n" * 100)
    with pytest.raises(StoreError, match="is not a rulekeep store"):
        repair(notes)
    assert notes.read_text() == "Shopping list\n" * 100
