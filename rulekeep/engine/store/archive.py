"""Sessions as one JSON document, to back them up or move them to another store."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal, Self

import sqlalchemy as sa
from pydantic import AwareDatetime, ValidationError, model_validator

from rulekeep.engine.store import directory, ledgers, schema, snapshot
from rulekeep.engine.store.database import Database
from rulekeep.engine.store.snapshot import Identity, Snapshot
from rulekeep.engine.textfile import fault_on
from rulekeep.errors import NotFoundError, UsageError
from rulekeep.rules.conversation import Conversation
from rulekeep.rules.decide import Mark
from rulekeep.rules.grants import StoppedCall
from rulekeep.rules.ledger import KEPT, Event, fold
from rulekeep.rules.policies import Model

FORMAT = 1


class ArchivedSession(Model):
    """Unused grants are left out: a copy of one could be spent twice."""

    identity: Identity
    conversation: Conversation
    events: tuple[Event, ...]
    stopped: tuple[StoppedCall, ...]
    marks: tuple[Mark, ...]
    touched: AwareDatetime | None = None

    @model_validator(mode="after")
    def _has_our_ids(self) -> Self:
        """New ids are counted on from these, and a locked rule comes only from the rules file."""
        odd = [call.id for call in self.stopped if not re.fullmatch("a[0-9]{1,9}", call.id)]
        odd += [e.rule.id for e in self.events if e.rule.locked or not re.fullmatch("[rm][0-9]+", e.rule.id)]
        if odd:
            raise ValueError(f'"{odd[0]}" cannot be part of a session')
        return self


class Archive(Model):
    rulekeep: Literal[1] = 1
    sessions: tuple[ArchivedSession, ...]
    kept: dict[str, tuple[Event, ...]]
    """Each owner's ledger of kept rules."""

    @model_validator(mode="after")
    def _has_storable_owners(self) -> Self:
        for owner in self.kept:
            Identity("any", owner, "", "")
        return self


def export_sessions(
    database: Database, session_ids: Sequence[str] | None, owners: Sequence[str] = ()
) -> Archive:
    """The named sessions with the kept rules of their owners and of `owners`; with None, the whole store."""
    with database.read() as connection:
        if session_ids is None:
            session_ids = connection.scalars(sa.select(schema.sessions.c.id).order_by("id")).all()
            owners = keeping_owners(connection)
        sessions = [_archived(connection, session_id) for session_id in session_ids]
        everyone = sorted({*owners, *(session.identity.owner for session in sessions)})
        kept = {owner: ledgers.read_events(connection, schema.owner_ledger(owner)) for owner in everyone}
    return Archive(sessions=tuple(sessions), kept=kept)


def keeping_owners(connection: sa.Connection) -> list[str]:
    """The owners who have kept a rule."""
    ledger, prefix = schema.events.c.ledger, schema.owner_ledger("")
    names = connection.scalars(sa.select(ledger).where(ledger.startswith(prefix)).distinct().order_by(ledger))
    return [name.removeprefix(prefix) for name in names]


def _identity(connection: sa.Connection, session_id: str) -> Identity:
    if identity := snapshot.find_identity(connection, session_id):
        return identity
    raise NotFoundError(f'there is no session "{session_id}"; `rulekeep sessions` lists them')


def _archived(connection: sa.Connection, session_id: str) -> ArchivedSession:
    state = snapshot.load(connection, Snapshot.empty(_identity(connection, session_id)))
    return ArchivedSession(
        identity=state.identity,
        conversation=state.conversation,
        events=state.own.read_all(connection),
        stopped=tuple(state.stopped.values()),
        marks=state.marks,
        touched=state.touched,
    )


def parse_archive(text: str, name: str) -> Archive:
    try:
        document = json.loads(text)
        version = document.get("rulekeep") if isinstance(document, dict) else None
        if not (isinstance(version, int) and version > FORMAT):
            return Archive.model_validate(document)
    except json.JSONDecodeError as error:
        fault = f"line {error.lineno}: {fault_on(error.lineno, text, error.msg)}"
    except ValidationError as error:
        first = error.errors()[0]
        fault = (
            f"{'.'.join(map(str, first['loc'])) or 'top level'}: {first['msg'].removeprefix('Value error, ')}"
        )
    except (RecursionError, ValueError):
        fault = "a value is too large or nested too deeply"
    else:
        raise UsageError(f"{name} has format {version}, from a newer rulekeep; upgrade rulekeep")
    raise UsageError(f"{name} is not a rulekeep export ({fault}); make one with `rulekeep export`")


def import_sessions(database: Database, archive: Archive, now: datetime) -> None:
    """Add all of the archive or, if one of its sessions is already there, nothing."""
    with database.write() as connection:
        for session in archive.sessions:
            restore_session(connection, session, now)
        for owner, events in archive.kept.items():
            _merge_kept(connection, schema.owner_ledger(owner), events)


def fork_session(
    database: Database, parent: str, child: str, now: datetime, *, replacing: bool = False
) -> None:
    """Start `child` with the rules, history and used limits of `parent`, but none of its held calls.

    With `replacing`, that takes the place of what the same owner has under the child's id.
    """
    with database.read() as connection:
        owner = _identity(connection, parent).owner
    with database.write(owner) as connection:
        source = _archived(connection, parent)
        copy = source.but(
            identity=replace(source.identity, id=child),
            events=tuple(event.but(session=child) for event in source.events),
            stopped=(),
            touched=now,
        )
        if replacing:
            directory.erase(connection, (schema.sessions.c.id == child) & (schema.sessions.c.owner == owner))
        restore_session(connection, copy, now)


def restore_session(connection: sa.Connection, session: ArchivedSession, now: datetime) -> None:
    identity, now = session.identity, session.touched or now
    if snapshot.find_identity(connection, identity.id):
        raise UsageError(
            f'the session "{identity.id}" already exists; use another id, or forget that one first'
        )
    snapshot.create(connection, identity, now)
    ledgers.append_events(connection, schema.session_ledger(identity.id), 0, session.events)
    stopped = {call.id: call for call in session.stopped}
    snapshot.write_state(
        connection, Snapshot.empty(identity), session.conversation, (), stopped, session.marks, now
    )


def _merge_kept(connection: sa.Connection, ledger: str, events: Sequence[Event]) -> None:
    """Append the rules that the ledger has never held, under the next free ids."""
    present = ledgers.read_events(connection, ledger)
    origins = {(event.rule.source, event.rule.spans[:1]) for event in present}
    new = [rule.id for rule in fold(events).values() if (rule.source, rule.spans[:1]) not in origins]
    ids = {old: f"{KEPT}{number}" for number, old in enumerate(new, len(fold(present)) + 1)}
    renamed = [
        event.but(rule=event.rule.but(id=ids[event.rule.id])) for event in events if event.rule.id in ids
    ]
    ledgers.append_events(connection, ledger, len(present), renamed)
