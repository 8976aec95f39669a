"""Opening a store. The sessions of one process share its connections."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import sqlalchemy as sa

from rulekeep.engine.store import files
from rulekeep.engine.store.interface import DamageError, Database
from rulekeep.engine.store.location import Location, locate
from rulekeep.engine.store.sqlite import Sqlite
from rulekeep.errors import StoreError

__all__ = ["Database", "Location", "existing_database", "migrate", "open_database"]


def open_database(location: Location | Database = None) -> Database:
    """The store at a path or SQLAlchemy URL. A SQLite store is created or migrated if need be."""
    if isinstance(location, Database):
        return location
    place = locate(location)
    if isinstance(place, sa.URL):
        return _on_a_server(place)
    return _open_file(place) if place else Sqlite(None)


def existing_database(location: Location = None) -> Database | None:
    """The store, for those who only look and should not create one."""
    place = locate(location)
    with suppress(OSError):  # Opening it names the cause.
        if isinstance(place, Path) and not (place.exists() or files.was_deleted(place)):
            return None
    return open_database(location)


def migrate(location: Location = None) -> tuple[Database, str | None]:
    """Create the store or bring it up to date. Returns it with the format that it had, if any."""
    place = locate(location)
    if not isinstance(place, sa.URL):
        file = _open_file(place) if place else Sqlite(None)
        return file, file.first_format
    from rulekeep.engine.store.postgres import Postgres

    database = Postgres(place)
    return database, database.migrate()


@lru_cache(maxsize=16)
def _on_a_server(url: sa.URL) -> Database:
    from rulekeep.engine.store.postgres import Postgres

    database = Postgres(url)
    database.require_current_format()
    return database


def _open_file(path: Path) -> Sqlite:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if files.was_deleted(path):
            raise DamageError(
                f"the store {path} was deleted, and its rules with it; "
                "restore it from a backup, or run `rulekeep doctor --repair` to start afresh"
            )
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
        return _in_a_file(path, path.stat().st_ino)
    except OSError as error:
        raise StoreError(
            f"the store {path} cannot be created: {error.strerror}; choose a folder you may write to"
        ) from None


@lru_cache(maxsize=16)
def _in_a_file(path: Path, inode: int) -> Sqlite:
    return Sqlite(path)
