"""All the sessions of a store: listing them and erasing them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from rulekeep.engine.store import files, schema
from rulekeep.engine.store.database import Database

_LEDGER = sa.literal(schema.session_ledger("")) + schema.sessions.c.id


@dataclass(frozen=True, slots=True)
class Listing:
    id: str
    owner: str
    folder: str
    touched: datetime


def list_sessions(database: Database) -> list[Listing]:
    """The latest first."""
    table = schema.sessions
    query = sa.select(table.c.id, table.c.owner, table.c.folder, table.c.touched).order_by(
        table.c.touched.desc()
    )
    with database.read() as connection:
        rows = connection.execute(query).all()
    return [Listing(row.id, row.owner, row.folder, datetime.fromtimestamp(row.touched, UTC)) for row in rows]


def orphans(database: Database) -> list[str]:
    """The ids of damaged sessions that have a ledger and no row."""
    ledger, prefix = schema.events.c.ledger, schema.session_ledger("")
    query = sa.select(ledger).where(ledger.startswith(prefix)).except_(sa.select(_LEDGER))
    with database.read() as connection:
        return sorted(name.removeprefix(prefix) for name in connection.scalars(query))


def forget_session(database: Database, session_id: str) -> int:
    """Erase the session for good, and return how many that were. Rules kept from it stay."""
    table = schema.sessions
    with database.read() as connection:
        owner = connection.scalar(sa.select(table.c.owner).where(table.c.id == session_id))
    with _for_good(database), database.write(owner, owner and session_id) as connection:
        if owner is None:  # It may be an orphan, or begin this instant. The whole store is locked.
            connection.execute(sa.delete(schema.events).filter_by(ledger=schema.session_ledger(session_id)))
            return erase(connection, table.c.id == session_id)
        return erase(connection, (table.c.id == session_id) & (table.c.owner == owner))


def forget_owner(database: Database, owner: str) -> int:
    """Erase the owner's sessions and kept rules for good, and return how many sessions that were."""
    with _for_good(database), database.write(owner) as connection:
        erased = erase(connection, schema.sessions.c.owner == owner)
        connection.execute(
            sa.delete(schema.events).where(schema.events.c.ledger == schema.owner_ledger(owner))
        )
    return erased


@contextmanager
def _for_good(database: Database) -> Iterator[None]:
    """Nothing can be erased from a damaged file for certain, so the store's copies go whole."""
    if database.path:
        files.delete_copies(database.path)
    yield
    database.scrub()


def erase(connection: sa.Connection, which: sa.ColumnElement[bool]) -> int:
    ledgers = sa.select(_LEDGER).where(which)
    connection.execute(sa.delete(schema.events).where(schema.events.c.ledger.in_(ledgers)))
    return connection.execute(sa.delete(schema.sessions).where(which)).rowcount
