"""One session's rows as values, and writing back what a turn or call changed."""

from __future__ import annotations

import reprlib
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from rulekeep.engine.store import schema
from rulekeep.engine.store.interface import Database
from rulekeep.engine.store.ledgers import LENGTH, Ledger, append_events, unreadable
from rulekeep.errors import StoreError, UsageError
from rulekeep.rules.conversation import Conversation, Desk
from rulekeep.rules.decide import Mark
from rulekeep.rules.grants import Grant, StoppedCall
from rulekeep.rules.ledger import KEPT, Event

_LONGEST_NAME = 500
"""At four bytes a character, this still fits a key of PostgreSQL's."""
_GRANTS = TypeAdapter(tuple[Grant, ...])
_AGE = sa.select(sa.func.coalesce(sa.func.max(schema.days.c.age), 0)).scalar_subquery()
_LENGTH = sa.select(LENGTH)
_HEAD = sa.select(schema.sessions.c.epoch, schema.sessions.c.revision, LENGTH.label("kept")).where(
    schema.sessions.c.id == sa.bindparam("session")
)
_KEPT = (
    sa.select(sa.func.coalesce(sa.func.max(schema.events.c.seq), 0))
    .where(schema.events.c.ledger == sa.bindparam("owners_ledger"))
    .scalar_subquery()
)
_TOUCH = (
    sa.update(schema.sessions)
    .where(schema.sessions.c.id == sa.bindparam("session"))
    .values(events=LENGTH, kept=_KEPT, age=_AGE)
)
_SESSION = sa.select(schema.sessions).where(schema.sessions.c.id == sa.bindparam("session"))
_IDENTITY = _SESSION.with_only_columns(*schema.sessions.c["id", "owner", "folder", "project"])
_CREATE = sa.insert(schema.sessions).values(revision=0, events=0, age=_AGE, grants="[]", marks=0, kept=0)
_ROWS = {
    table: sa.select(table).where(table.c.session == sa.bindparam("session")).order_by(*table.primary_key)
    for table in (schema.stopped_calls, schema.marks)
}


@dataclass(frozen=True, slots=True)
class Identity:
    id: str
    owner: str
    folder: str
    """Where the session began. Relative paths in its rules start here."""
    project: str

    def __post_init__(self) -> None:
        """What one database could not hold, neither takes, so that a session can always be moved."""
        for what, name in (("session id", self.id), ("owner", self.owner)):
            if not (name.isprintable() and 0 < len(name) <= _LONGEST_NAME):
                raise UsageError(
                    f"the {what} {reprlib.repr(name)} cannot be stored; "
                    f"use 1 to {_LONGEST_NAME} printable characters"
                )
        for path in (self.folder, self.project):
            if "\0" in path or path != path.encode(errors="replace").decode():
                raise UsageError(f"the name of the folder {path!a} is not valid UTF-8; rename it")


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A session as one transaction saw it. With no `epoch`, it has no row in the store."""

    identity: Identity
    own: Ledger
    kept: Ledger
    epoch: str = ""
    revision: int = 0
    touched: datetime | None = None
    conversation: Conversation = field(default_factory=Conversation)
    grants: tuple[Grant, ...] = ()
    stopped: Mapping[str, StoppedCall] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()

    @classmethod
    def empty(cls, identity: Identity) -> Snapshot:
        own, kept = schema.session_ledger(identity.id), schema.owner_ledger(identity.owner)
        return cls(identity, Ledger(own), Ledger(kept))

    @property
    def head(self) -> tuple[str, int, int]:
        """What every change alters."""
        return self.epoch, self.revision, self.kept.length

    def history(self, connection: sa.Connection) -> tuple[Event, ...]:
        return self.kept.read_all(connection) + self.own.read_all(connection)


def find_identity(connection: sa.Connection, session_id: str) -> Identity | None:
    row = connection.execute(_IDENTITY, {"session": session_id}).first()
    return Identity(*row) if row else None


def refreshed(database: Database, known: Snapshot) -> Snapshot:
    """The session as it is now. That nothing has changed is seen without a transaction."""
    if database.first(_HEAD, session=known.identity.id, ledger=known.kept.name) == known.head:
        return known
    with database.read() as connection:
        return load(connection, known)


def load(connection: sa.Connection, known: Snapshot) -> Snapshot:
    """The session as it is now. One query if `known` is still current; only new events are read."""
    identity = known.identity
    head = connection.execute(_HEAD, {"session": identity.id, "ledger": known.kept.name}).first()
    if head is not None and tuple(head) == known.head:
        return known
    if head is None:
        empty = Snapshot.empty(identity)
        _require_no_events(connection, empty.own.name)
        length = connection.execute(_LENGTH, {"ledger": empty.kept.name}).scalar_one()
        return replace(empty, kept=empty.kept.current(connection, length))
    # A store goes back when a backup is restored, or a replica that lagged takes over.
    if head.epoch != known.epoch or head.revision < known.revision or head.kept < known.kept.length:
        known = Snapshot.empty(identity)
    row = connection.execute(_SESSION, {"session": identity.id}).one()
    if row.owner != identity.owner:
        raise StoreError(f'the session "{identity.id}" now belongs to another owner; use another id')
    marks = _rows(connection, schema.marks, row.id) if row.marks else ()
    try:
        if len(marks) != row.marks or head.kept < row.kept:
            raise unreadable(known.own.name)
        calls = [
            StoppedCall.model_validate_json(r.call) for r in _rows(connection, schema.stopped_calls, row.id)
        ]
        return Snapshot(
            identity,
            known.own.current(connection, row.events),
            known.kept.current(connection, head.kept),
            row.epoch,
            row.revision,
            datetime.fromtimestamp(row.touched, UTC),
            conversation=Conversation.model_validate_json(row.conversation),
            grants=_GRANTS.validate_json(row.grants),
            stopped={call.id: call for call in sorted(calls, key=lambda call: int(call.id[1:]))},
            marks=tuple(map(_mark_of, marks)),
        )
    except (ValueError, TypeError, ArithmeticError) as error:
        raise unreadable(known.own.name) from error


def _require_no_events(connection: sa.Connection, ledger: str) -> None:
    """A session that has a ledger and no row is damaged, not new."""
    if connection.scalar(_LENGTH, {"ledger": ledger}):
        raise unreadable(ledger)


def _rows(connection: sa.Connection, table: sa.Table, session_id: str) -> Sequence[Any]:
    return connection.execute(_ROWS[table], {"session": session_id}).all()


def _mark_of(row: Any) -> Mark:
    time = datetime.fromtimestamp(row.time, UTC)
    return Mark(row.key, row.turn, time, row.target, Decimal(row.amount), row.ok, row.call_id)


def create(connection: sa.Connection, identity: Identity, now: datetime) -> None:
    _require_no_events(connection, schema.session_ledger(identity.id))
    connection.execute(
        _CREATE,
        {
            **asdict(identity),
            "epoch": uuid.uuid4().hex,
            "touched": now.timestamp(),
            "conversation": Conversation().model_dump_json(),
        },
    )


def save(connection: sa.Connection, before: Snapshot, desk: Desk) -> None:
    """Write how the desk differs from the snapshot it was laid out from, in the same transaction."""
    identity, events = before.identity, desk.book.events
    if not before.epoch:
        create(connection, identity, desk.book.now.time)
    kept = [event for event in events if event.rule.id.startswith(KEPT)]
    own = [event for event in events if not event.rule.id.startswith(KEPT)]
    append_events(connection, before.kept.name, before.kept.length, kept)
    append_events(connection, before.own.name, before.own.length, own)
    write_state(
        connection, before, desk.conversation, desk.grants, desk.stopped, desk.marks, desk.book.now.time
    )


def write_state(
    connection: sa.Connection,
    before: Snapshot,
    conversation: Conversation,
    grants: Sequence[Grant],
    stopped: Mapping[str, StoppedCall],
    marks: Sequence[Mark],
    now: datetime,
) -> None:
    """Write all of a session that is not its ledger."""
    session_id = before.identity.id
    connection.execute(
        _TOUCH,
        {
            "session": session_id,
            "ledger": schema.session_ledger(session_id),
            "owners_ledger": before.kept.name,
            "marks": len(marks),
            "revision": before.revision + 1,
            "touched": now.timestamp(),
            "conversation": conversation.model_dump_json(),
            "grants": _GRANTS.dump_json(tuple(grants)).decode(),
        },
    )
    table = schema.stopped_calls
    if stale := [key for key, call in before.stopped.items() if stopped.get(key) != call]:
        connection.execute(sa.delete(table).where(table.c.session == session_id, table.c.id.in_(stale)))
    if fresh := [call for key, call in stopped.items() if before.stopped.get(key) != call]:
        rows = [{"session": session_id, "id": call.id, "call": call.model_dump_json()} for call in fresh]
        connection.execute(sa.insert(table), rows)
    _write_marks(connection, session_id, before.marks, marks)


def _write_marks(
    connection: sa.Connection, session_id: str, before: Sequence[Mark], after: Sequence[Mark]
) -> None:
    """Marks mostly change at the end, so only the tail from the first difference is rewritten."""
    table = schema.marks
    pairs = enumerate(zip(before, after, strict=False))
    same = next((at for at, (old, new) in pairs if old != new), min(len(before), len(after)))
    if same < len(before):
        connection.execute(sa.delete(table).where(table.c.session == session_id, table.c.seq >= same))
    rows = [
        {
            **asdict(mark),
            "session": session_id,
            "seq": seq,
            "amount": str(mark.amount),
            "time": mark.time.timestamp(),
        }
        for seq, mark in enumerate(after[same:], same)
    ]
    if rows:
        connection.execute(sa.insert(table), rows)
