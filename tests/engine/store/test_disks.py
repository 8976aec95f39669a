"""A disk that is really full, or really read-only: a small tmpfs in a mount namespace of the test's own."""

import ctypes
import errno
import os
import subprocess
import traceback
from pathlib import Path

import pytest

from rulekeep import Session, StoreError
from rulekeep.engine.store import files
from rulekeep.engine.store.repair import Health, examine, repair
from tests.engine.store.racing import forking, in_processes

PUSH = ("Bash", {"command": "git push"})
DELETE = ("Bash", {"command": "rm notes.txt"})
LS = ("Bash", {"command": "ls"})
SIZE = 2 << 20
NEW_USER_AND_MOUNT_NAMESPACE = 0x10000000 | 0x20000
FULL = "cannot grow because the disk is full; free some space"
READ_ONLY = "is read-only; make it and its folder writable, or choose another store"
pytestmark = [pytest.mark.faults, forking]


@pytest.fixture
def on_a_small_disk(store, project):
    """Runs a function in a process for which the store's folder is the small disk."""

    def mount_and_run(scenario):
        user, group = os.getuid(), os.getgid()
        if ctypes.CDLL(None, use_errno=True).unshare(NEW_USER_AND_MOUNT_NAMESPACE):
            raise OSError(f"this test needs user namespaces: {os.strerror(ctypes.get_errno())}")
        for name, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")):
            Path("/proc/self", name).write_text(text)
        store.parent.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "small", store.parent], check=True)
        session = Session("test")
        session.add("limit git.push 1 per session")
        session.add("deny file.delete")
        try:
            scenario(session)
        except BaseException:
            return traceback.format_exc()
        return None

    def run(scenario):
        (failure,) = in_processes(lambda _: mount_and_run(scenario), 1)
        assert failure is None, failure

    return run


def fill(store):
    filler = store.with_name("filler")
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        filler.write_bytes(bytes(SIZE))
    return filler


def outcome(session, call):
    decision = session.check(*call)
    return decision.verdict, decision.error


def assert_nothing_was_lost_or_spent():
    session = Session("test")
    assert [outcome(session, call) for call in (PUSH, PUSH)] == [("allow", ""), ("deny", "")]
    assert ([rule.id for rule in session.rules()], examine()) == (["r1", "r2"], Health(sessions=1))


def test_full_disk_stops_what_must_be_written_until_there_is_room(on_a_small_disk, store):
    def scenario(session):
        filler = fill(store)
        stopped = ("deny", f"the store {store} {FULL}")
        assert [outcome(session, call) for call in (PUSH, DELETE, LS)] == [stopped, stopped, ("allow", "")]
        for change in (
            lambda: session.revoke("r2"),
            lambda: session.observe("Never deploy."),
            session.forget,
        ):
            with pytest.raises(StoreError, match=FULL):
                change()
        assert examine().problems == (stopped[1],)
        filler.unlink()
        assert_nothing_was_lost_or_spent()

    on_a_small_disk(scenario)


def test_store_that_is_opened_or_created_on_a_full_disk_says_so(on_a_small_disk, store, restart):
    def scenario(_):
        restart()
        filler = fill(store)
        for path in (store, store.with_name("new.db")):
            with pytest.raises(StoreError, match=FULL):
                Session("test", store=path)
        filler.unlink()
        assert_nothing_was_lost_or_spent()
        assert Session("test", store=store.with_name("new.db")).rules() == []

    on_a_small_disk(scenario)


def test_migration_waits_for_room_for_its_backup(on_a_small_disk, store, later_format):
    def scenario(_):
        later_format()
        os.truncate(filler := fill(store), filler.stat().st_size - 40_000)
        with pytest.raises(StoreError, match=FULL):
            Session("test")
        assert files.copies(store) == []
        filler.unlink()
        assert_nothing_was_lost_or_spent()

    on_a_small_disk(scenario)


def test_repair_on_a_full_disk_changes_nothing(on_a_small_disk, store, restart):
    def scenario(_):
        restart()
        store.write_bytes(damaged := bytes(100) + store.read_bytes()[100:])
        filler = fill(store)
        with pytest.raises(StoreError, match="could not be repaired: No space left on device"):
            repair()
        assert (store.read_bytes(), files.copies(store)) == (damaged, [])
        filler.unlink()
        repair()
        assert_nothing_was_lost_or_spent()

    on_a_small_disk(scenario)


def test_read_only_folder_is_named_until_it_is_writable_again(on_a_small_disk, store, restart):
    def remount(mode):
        subprocess.run(["mount", "-o", f"remount,bind,{mode}", store.parent], check=True)

    def scenario(_):
        restart()
        remount("ro")
        with pytest.raises(StoreError, match=READ_ONLY):
            Session("test")
        with pytest.raises(StoreError, match="cannot be created: Read-only file system; choose a folder"):
            Session("test", store=store.with_name("new.db"))
        assert examine() == Health(problems=(f"the store {store} {READ_ONLY}",))
        remount("rw")
        assert_nothing_was_lost_or_spent()

    on_a_small_disk(scenario)
