"""Which format a store has, and bringing it up to this version's."""

from __future__ import annotations

import threading
from pathlib import Path

import sqlalchemy as sa

from rulekeep.engine.store import schema
from rulekeep.engine.store.interface import Database

MIGRATIONS = Path(__file__).with_name("migrations")
_VERSION = sa.Table(
    schema.VERSION_TABLE, sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)
_ALEMBIC = threading.Lock()
"""Alembic keeps its context in module globals."""


def format_of(database: Database, connection: sa.Connection) -> str | None:
    """None where rulekeep has made no tables. A format from the future is refused."""
    if not sa.inspect(connection).has_table(schema.VERSION_TABLE):
        return None
    found = connection.scalar(sa.select(_VERSION))
    if not isinstance(found, str):
        return None
    if found > schema.REVISION:
        raise database.failure(
            f"has format {found}, from a newer rulekeep than this ({schema.REVISION}); upgrade rulekeep"
        )
    return found


def create(connection: sa.Connection) -> None:
    """Make what all the migrations would, without the time and memory that importing Alembic takes."""
    schema.metadata.create_all(connection)
    _VERSION.create(connection)
    connection.execute(sa.insert(_VERSION).values(version_num=schema.REVISION))


def upgrade(connection: sa.Connection) -> None:
    """Run the missing migrations, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, "head")
