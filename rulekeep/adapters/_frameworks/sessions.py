"""Opening an adapter's sessions, and getting each of the user's turns into the store exactly once."""

from __future__ import annotations

import copy
import hashlib
import json
import threading
import uuid
from collections import OrderedDict
from typing import Any, NamedTuple

from rulekeep.adapters._api import Session
from rulekeep.engine import validation
from rulekeep.engine.models.compiler import chosen
from rulekeep.engine.store.database import Database, Location, open_database
from rulekeep.errors import StoreError

_MOST_OPEN = 256
_RECEIPTS = "receipts"
_OPEN_TURN = "open turn"


class Turn(NamedTuple):
    text: str
    id: str


class Sessions:
    """Takes `Session`'s options. Faulty ones are refused at once, and the store is left alone until used."""

    def __init__(self, *, store: Location = None, **options: Any) -> None:
        chosen(options.get("compiler"))
        for name in ("policy", "on_decision", "on_change"):
            validation.optional_function(name, options.get(name))
        for name in ("cwd", "rules_file"):
            if options.get(name) is not None:
                validation.path(name, options[name])
        self._store: Location | Database = store
        self._options = options
        self._lock = threading.Lock()
        self._recent: OrderedDict[tuple[object, ...], Session] = OrderedDict()
        self._unheard: dict[tuple[str, str | None], list[Turn]] = {}

    def open(self, id: str, owner: str | None) -> Session:
        """The session, once it has heard every turn that the store failed to take earlier."""
        return self._caught_up(id, owner, None)

    def reuse(self, id: str, owner: str | None) -> Session:
        """`open`, for the many events of a turn: a session that is open only reads what has changed."""
        return self._caught_up(id, owner, self._recent.get((id, owner, self._options.get("cwd"))))

    def _caught_up(self, id: str, owner: str | None, session: Session | None) -> Session:
        store: Any = self._database()
        if session is None or session._workspace.database is not store:
            session = Session(id, store=store, owner=owner, **self._options)
            with self._lock:
                self._recent[key := (id, owner, self._options.get("cwd"))] = session
                self._recent.move_to_end(key)
                if len(self._recent) > _MOST_OPEN:
                    self._recent.popitem(last=False)
        for turn in tuple(self._unheard.get((id, owner), ())):
            _hear(session, turn)
            with self._lock:
                if rest := [other for other in self._unheard.pop((id, owner), ()) if other is not turn]:
                    self._unheard[id, owner] = rest
        return session

    def hear(self, id: str, owner: str | None, turn: Turn) -> None:
        """A turn that the store cannot take is kept, so that no call is checked without it."""
        try:
            _hear(self.open(id, owner), turn)
        except StoreError:
            with self._lock:
                self._unheard.setdefault((id, owner), []).append(turn)
            raise

    def in_folder(self, cwd: str) -> Sessions:
        """The same sessions, for an agent that works in another folder than this process."""
        moved = copy.copy(self)
        moved._options = {**self._options, "cwd": cwd}
        moved._database = self._database  # type: ignore[method-assign]
        return moved

    def missing_from(self, other: Sessions) -> list[str]:
        """The options that stop calls here, and would not in the other's sessions."""
        binding = {name: self._options.get(name) for name in ("rules_file", "policy")}
        return [name for name, own in binding.items() if own and own != other._options.get(name)]

    def _database(self) -> Database:
        database = open_database(self._store)
        if database.path:
            return database
        with self._lock:  # A store in memory would be another, empty one each time that it was opened.
            if not isinstance(self._store, Database):
                self._store = database
            return self._store


def _hear(session: Session, turn: Turn) -> None:
    heard = session._workspace.look().conversation.heard
    if turn.id in heard or (turn_id := _id_until_answered(session, turn)) in heard:
        return
    receipts = [change.receipt for change in session.observe(turn.text, turn_id=turn_id)]
    session._update_memo(_RECEIPTS, lambda _: json.dumps(receipts) if receipts else "")


def _id_until_answered(session: Session, turn: Turn) -> str:
    """The same words are a retry, and keep the id of their first try, until the agent has answered them."""
    words = digest(turn.text)
    new = f"{words} {turn.id or uuid.uuid4().hex[:8]}"
    old = session._update_memo(_OPEN_TURN, lambda old: old if old.startswith(words) else new)
    return (old if old.startswith(words) else new).partition(" ")[2]


def close_turn(session: Session) -> None:
    session._update_memo(_OPEN_TURN, lambda _: "")


def last_receipts(session: Session) -> list[str]:
    return list(json.loads(session._memo(_RECEIPTS) or "[]"))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
