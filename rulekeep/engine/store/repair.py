"""Finding out what is wrong with a store, and rebuilding it from what can be read."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from rulekeep.engine.store import archive, directory, files, ledgers, mending, schema, sqlite
from rulekeep.engine.store.database import Database, Location, existing_database
from rulekeep.engine.store.interface import DamageError
from rulekeep.engine.store.location import locate
from rulekeep.engine.store.mending import Remains
from rulekeep.engine.store.salvage import ledger_lengths, salvage
from rulekeep.engine.workspace import DEFAULT_OWNER
from rulekeep.errors import NotFoundError, StoreError


@dataclass(frozen=True, slots=True)
class Health:
    sessions: int = 0
    """How many can be read."""
    problems: tuple[str, ...] = ()
    """Each names its cause and the way out."""
    repairable: bool = False


@dataclass(frozen=True, slots=True)
class Repair:
    sessions: int
    """How many the new store holds."""
    losses: tuple[str, ...]
    """What is or may be lost, in sentences."""
    damaged: Path | None
    """Where the old file is kept. None if it had been deleted."""


def examine(location: Location = None) -> Health:
    """Read the whole store. One that does not exist yet is sound, and is not created."""
    try:
        if (database := existing_database(location)) is None:
            return Health()
        with database.read() as connection:
            if database.path and connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
                raise database.failure(sqlite.DAMAGED, DamageError)
        health = _read_all(database)
        with database.write("", "") as connection:  # Fails if it is read-only, locked or out of room.
            connection.execute(sa.insert(schema.days).values(day=0, age=0))
            connection.execute(sa.delete(schema.days).filter_by(day=0))
    except StoreError as error:
        return Health(problems=(str(error),), repairable=isinstance(error, DamageError))
    return health


def _read_all(database: Database) -> Health:
    with database.read() as connection:
        names = connection.scalars(sa.select(schema.sessions.c.id).order_by("id")).all()
        owners = archive.keeping_owners(connection)
    faulty = [("owner", owner) for owner in owners if not _can_export(database, [], [owner])]
    broken = [("session", name) for name in names if not _can_export(database, [name], [])]
    sound = len(names) - len(broken)
    broken += [("session", name) for name in directory.orphans(database)]
    problems, can_mend = [], database.path is not None
    for kind, name in faulty + broken:
        ledger = schema.owner_ledger(name) if kind == "owner" else schema.session_ledger(name)
        with database.read() as connection:
            stored = connection.scalars(sa.select(schema.events.c.event).filter_by(ledger=ledger)).all()
        if any(map(mending.is_from_the_future, stored)):
            fault, remedy, can_mend = "a record from a newer rulekeep", "upgrade rulekeep", False
        else:
            fault = "a damaged record"
            remedy = "run `rulekeep doctor --repair`" if database.path else "restore it from a backup"
        problems.append(f'the {kind} "{name}" has {fault}; {remedy}, or erase it with `rulekeep forget`')
    return Health(sound, tuple(problems), repairable=bool(problems) and can_mend)


def _can_export(database: Database, session_ids: list[str], owners: list[str]) -> bool:
    try:
        with suppress(NotFoundError):  # It was erased in the meantime.
            archive.export_sessions(database, session_ids, owners)
    except (StoreError, ValueError):
        return False
    return True


def repair(location: Location = None) -> Repair | None:
    """Put a store with all that can be read in the place of a damaged one, which is kept beside it.

    None if nothing is wrong. A fault that this cannot mend is raised, and nothing is changed.
    """
    health, path = examine(location), locate(location)
    if not health.problems:
        return None
    if not (health.repairable and isinstance(path, Path)):
        raise StoreError(health.problems[0])
    now, fresh = datetime.now(UTC), files.beside(path, "repairing")
    try:
        with _without_writers(path) as file:
            remains = Remains()
            if file:
                rows, lengths = salvage(path, file), ledger_lengths(path)
                remains = mending.mend(rows, lengths, DEFAULT_OWNER, str(Path.cwd()), now)
            _build(fresh, remains, now)
            damaged = _swap(path, fresh, now)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(
            f"the store {path} could not be repaired: {getattr(error, 'strerror', None) or error}; "
            "its folder must be writable, and have room for two copies of it"
        ) from error
    finally:
        with suppress(OSError):
            fresh.unlink()
    return Repair(len(remains.sessions), tuple(remains.losses), damaged)


@contextmanager
def _without_writers(path: Path) -> Iterator[BinaryIO | None]:
    """The file, if there is one, and no change to it. Nobody can write what this cannot lock."""
    with ExitStack() as stack:
        # It stays open throughout: closing a file drops all of the process's locks on it.
        file = stack.enter_context(path.open("rb")) if path.exists() else None
        try:
            stack.enter_context(closing(sqlite.connect(path))).execute("BEGIN IMMEDIATE")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise StoreError(f"the store {path} {sqlite.LOCKED}") from error
        yield file


def _build(fresh: Path, remains: Remains, now: datetime) -> None:
    files.marker(fresh).unlink(missing_ok=True)
    database = sqlite.Sqlite(files.create(fresh))
    try:
        with database.write() as connection:
            for owner, events in remains.kept.items():
                ledgers.append_events(connection, schema.owner_ledger(owner), 0, events)
            for session in remains.sessions:
                archive.restore_session(connection, session, now)
    finally:
        database.close()
        files.marker(fresh).unlink(missing_ok=True)


def _swap(path: Path, fresh: Path, now: datetime) -> Path | None:
    """Whoever opens the store in between is told that it was deleted, and so allows nothing."""
    damaged = files.beside(path, f"damaged-{now:%Y%m%dT%H%M%S.%f}")
    files.mark(path)
    for old, new in ((path, damaged), (files.beside(path, "wal"), files.beside(damaged, "wal"))):
        with suppress(FileNotFoundError):
            old.rename(new)
    files.beside(path, "shm").unlink(missing_ok=True)
    fresh.rename(path)
    return damaged if damaged.exists() else None
