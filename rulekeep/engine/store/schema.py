"""The tables. A change here needs a migration in `migrations/versions`, and a new `REVISION`."""

from __future__ import annotations

from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, MetaData, Table, Text

REVISION = "0001"
VERSION_TABLE = "rulekeep_version"
"""Not Alembic's default, so that another program's database is never taken for a store."""
metadata = MetaData()


def _session_key() -> Column[str]:
    return Column("session", Text, ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True)


sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False, index=True),
    Column("folder", Text, nullable=False, index=True),
    Column("project", Text, nullable=False),
    # Tells a session from an erased one of the same name.
    Column("epoch", Text, nullable=False),
    # Counts the writes, so that a reader knows whether what it has cached still holds.
    Column("revision", Integer, nullable=False),
    Column("touched", Double, nullable=False, index=True),
    Column("conversation", Text, nullable=False),
    Column("grants", Text, nullable=False),
)

# Append-only. A ledger is "session:<id>", or "owner:<name>" for kept rules.
events = Table(
    "events",
    metadata,
    Column("ledger", Text, primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("event", Text, nullable=False),
)

stopped_calls = Table(
    "stopped_calls",
    metadata,
    _session_key(),
    Column("id", Text, primary_key=True),
    Column("call", Text, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    _session_key(),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("call_id", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("amount", Text, nullable=False),
    Column("turn", Integer, nullable=False),
    Column("time", Double, nullable=False),
    Column("ok", Boolean),
)


def session_ledger(session_id: str) -> str:
    return f"session:{session_id}"


def owner_ledger(owner: str) -> str:
    return f"owner:{owner}"
