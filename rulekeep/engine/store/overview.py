"""Bounded questions about a store's sessions, for a page that asks them every few seconds."""

from __future__ import annotations

from datetime import UTC, datetime

import sqlalchemy as sa

from rulekeep.engine.store.database import Database
from rulekeep.engine.store.directory import Listing
from rulekeep.engine.store.schema import sessions, stopped_calls


def find(database: Database, session_id: str) -> Listing | None:
    return next(iter(_listings(database, sessions.c.id == session_id, 1)), None)


def latest(database: Database, containing: str, most: int) -> list[Listing]:
    """The sessions whose id, owner or folder contains the text, the latest first."""
    columns = (sessions.c.id, sessions.c.owner, sessions.c.folder)
    return _listings(database, sa.or_(*(c.icontains(containing, autoescape=True) for c in columns)), most)


def holding_calls(database: Database, most: int) -> list[str]:
    """The ids of the sessions with a call that nobody has answered, the latest first."""
    held = sa.select(stopped_calls.c.session).where(stopped_calls.c.call.contains('"status":"pending"'))
    return [listing.id for listing in _listings(database, sessions.c.id.in_(held), most)]


def _listings(database: Database, which: sa.ColumnElement[bool], most: int) -> list[Listing]:
    query = sa.select(sessions.c.id, sessions.c.owner, sessions.c.folder, sessions.c.touched).where(which)
    with database.read() as connection:
        rows = connection.execute(query.order_by(sessions.c.touched.desc()).limit(most)).all()
    return [Listing(row.id, row.owner, row.folder, datetime.fromtimestamp(row.touched, UTC)) for row in rows]
