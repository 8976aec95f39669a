import sqlite3
from contextlib import closing

from rulekeep import Session


def test_forget_names_the_copies_that_go_with_the_session(cli, session, store):
    (backup := store.with_name("rulekeep.db-before-0001")).touch()
    assert (cli("forget", "--session", "tset").code, backup.exists()) == (4, True)
    assert cli("forget", "--session", "test").out == (
        f'Erased the session "test" and the store\'s old copies ({backup.name}).\n'
    )
    assert not backup.exists()


def test_forget_erases_a_session_that_has_lost_its_row(cli, session, store):
    session.add("halt")
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("DELETE FROM sessions")
    assert (cli("forget", "--session", "test").code, Session("test").rules()) == (0, [])
