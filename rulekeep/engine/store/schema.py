"""The tables. A change here needs a migration in `migrations/versions`, and a new `REVISION`."""

from __future__ import annotations

import json

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0001"
VERSION_TABLE = "rulekeep_version"
"""Not Alembic's default, so that another program's database is never taken for a store."""
metadata = MetaData()

_Key = Text().with_variant(Text(collation="C"), "postgresql")
"""Ordered by its bytes on both databases, whatever the server's locale."""


class _Quoted(TypeDecorator[str]):
    """Any text, as a JSON string. PostgreSQL refuses NUL, and both databases half a surrogate pair."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str:
        return json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str:
        return str(json.loads(value or ""))


def _session_key() -> Column[str]:
    return Column("session", _Key, ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True)


sessions = Table(
    "sessions",
    metadata,
    Column("id", _Key, primary_key=True),
    Column("owner", _Key, nullable=False, index=True),
    Column("folder", Text, nullable=False),
    Column("project", Text, nullable=False),
    # Tells a session from an erased one of the same name.
    Column("epoch", Text, nullable=False),
    # Counts the writes, so that a reader knows whether what it has cached still holds.
    Column("revision", BigInteger, nullable=False),
    # The length of its ledger, so that the loss of the last events is noticed.
    Column("events", Integer, nullable=False),
    Column("touched", Double, nullable=False, index=True),
    # The store's age when the session was last used.
    Column("age", Integer, nullable=False, index=True),
    Column("conversation", Text, nullable=False),
    Column("grants", Text, nullable=False),
    # How many marks it has, and how long its owner's ledger was. A damaged index can hide either.
    Column("marks", Integer, nullable=False),
    Column("kept", Integer, nullable=False),
    # On PostgreSQL the migration makes it a hash index, since a path can be longer than a B-tree's keys.
    # Saying so here would import that dialect in every process.
    Index("ix_sessions_folder", "folder"),
)

# The days on which sessions began, each with the store's age then, in days that no jump of a clock inflates.
days = Table(
    "days",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False),
    Column("age", Integer, nullable=False, index=True),
)

# Append-only. A ledger is "session:<id>", or "owner:<name>" for kept rules.
events = Table(
    "events",
    metadata,
    Column("ledger", _Key, primary_key=True),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("event", Text, nullable=False),
    # The event's rule and whether it stands afterwards, so that a session opens without parsing the rest.
    Column("rule", _Key, nullable=False),
    Column("stands", Boolean, nullable=False),
    Index("ix_events_rule", "ledger", "rule", "seq", "stands"),
)

stopped_calls = Table(
    "stopped_calls",
    metadata,
    _session_key(),
    Column("id", _Key, primary_key=True),
    Column("call", Text, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    _session_key(),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("call_id", _Quoted, nullable=False),
    Column("key", _Quoted, nullable=False),
    Column("target", _Quoted, nullable=False),
    Column("amount", Text, nullable=False),
    Column("turn", Integer, nullable=False),
    Column("time", Double, nullable=False),
    Column("ok", Boolean),
)


def session_ledger(session_id: str) -> str:
    return f"session:{session_id}"


def owner_ledger(owner: str) -> str:
    return f"owner:{owner}"
