"""Sessions, their ledgers, stopped calls and marks, and the days of use."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    key = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "sessions",
        sa.Column("id", key, primary_key=True),
        sa.Column("owner", key, nullable=False, index=True),
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("epoch", sa.Text, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("events", sa.Integer, nullable=False),
        sa.Column("touched", sa.Double, nullable=False, index=True),
        sa.Column("age", sa.Integer, nullable=False, index=True),
        sa.Column("conversation", sa.Text, nullable=False),
        sa.Column("grants", sa.Text, nullable=False),
        sa.Column("marks", sa.Integer, nullable=False),
        sa.Column("kept", sa.Integer, nullable=False),
    )
    op.create_index("ix_sessions_folder", "sessions", ["folder"], postgresql_using="hash")
    op.create_table(
        "days",
        sa.Column("day", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("age", sa.Integer, nullable=False, index=True),
    )
    op.create_table(
        "events",
        sa.Column("ledger", key, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("event", sa.Text, nullable=False),
        sa.Column("rule", key, nullable=False),
        sa.Column("stands", sa.Boolean, nullable=False),
    )
    op.create_index("ix_events_rule", "events", ["ledger", "rule", "seq", "stands"])
    op.create_table(
        "stopped_calls",
        sa.Column("session", key, sa.ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", key, primary_key=True),
        sa.Column("call", sa.Text, nullable=False),
    )
    op.create_table(
        "marks",
        sa.Column("session", key, sa.ForeignKey("sessions.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("call_id", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("amount", sa.Text, nullable=False),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("ok", sa.Boolean),
    )
