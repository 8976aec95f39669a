"""What must not be found in the files of a SQLite store."""

import random
import sqlite3
from contextlib import closing

import pytest

from rulekeep import Session, StoreError, forget_owner
from rulekeep.engine.store import files, sqlite
from rulekeep.engine.store.repair import repair


def stored(store, *words):
    """Those of the words that stand in any file of the store's folder."""
    content = b"".join(path.read_bytes() for path in store.parent.iterdir())
    return [word for word in words if word.encode() in content]


def test_forgotten_session_leaves_its_words_in_no_file(session, store):
    Session("other").add('remind "Mind the pelican."')
    session.add(f'ask message.send because "Mind the walrus. {"Truly. " * 1000}"')
    session.check("send_email", {"to": "narwhal@example.com"})
    session.observe_assistant("Shall I write to the manatee?")
    words = ["walrus", "narwhal", "manatee", "pelican"]
    assert stored(store, *words) == words
    session.forget()
    assert stored(store, *words) == ["pelican"]


def test_forgotten_owner_leaves_their_words_in_no_file(store):
    Session("a", owner="ann").add('remind "Mind the walrus." for owner')
    Session("c", owner="bob").add('remind "Mind the pelican." for owner')
    forget_owner("ann")
    assert stored(store, "walrus", "pelican") == ["pelican"]


@pytest.mark.faults
def test_rows_that_moved_between_pages_leave_no_copy_behind(store):
    chance = random.Random(1)
    words = [f"walrus{number:03}" for number in range(100)]
    sessions = {word: Session(word) for word in words}
    for number, word in enumerate(chance.choices(words, k=1000)):
        sessions[word].add(f'remind "{number} {word * chance.randrange(1, 40)}"')
    left = []
    for word in chance.sample(words, len(words)):
        sessions[word].forget()
        left += stored(store, word)
    assert left == []


def test_forgetting_that_a_reader_holds_up_says_so_and_can_be_finished(monkeypatch, store):
    monkeypatch.setattr(sqlite, "PATIENCE_S", 0.05)
    (session := Session("s")).add('remind "Mind the walrus."')
    with closing(sqlite3.connect(store)) as reader:
        reader.executescript("BEGIN; SELECT * FROM events")
        with pytest.raises(StoreError, match=r"traces stay until you forget them again: .* is locked"):
            session.forget()
    session.forget()
    assert stored(store, "walrus") == []


def test_forgetting_deletes_backups_and_damaged_files_but_not_the_users_own(
    session, store, later_format, restart
):
    session.add('remind "Mind the walrus."')
    later_format()
    Session("test")
    restart()
    with store.open("rb+") as file:
        file.write(bytes(100))
    repair()
    (own := store.with_name("rulekeep.db-before-holiday")).write_text("mine")
    kinds = {copy.name.split("-")[1] for copy in files.copies(store) if b"walrus" in copy.read_bytes()}
    assert kinds == {"before", "damaged"}
    Session("test").forget()
    assert (stored(store, "walrus"), own.read_text()) == ([], "mine")


def test_stopped_call_is_stored_without_its_secrets(session, store):
    session.add("ask message.send")
    session.check("send_email", {"to": "ann@example.com", "body": "Use card 4111 1111 1111 1111."})
    assert stored(store, "ann@example.com", "4111 1111 1111 1111") == ["ann@example.com"]
