"""Connections, transactions and migrations, with every failure turned into a `StoreError`."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache, partial
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from rulekeep.engine import settings, validation
from rulekeep.engine.store.schema import REVISION, VERSION_TABLE, metadata
from rulekeep.errors import StoreError, UsageError

Location = str | os.PathLike[str] | sa.URL | None
PATIENCE_S = 10.0
"""How long a write waits for another process's."""

_FAILURES = {
    "SQLITE_BUSY": "is locked by another process; end that process, or try again",
    "SQLITE_READONLY": "is read-only; make it and its folder writable, or choose another store",
    "SQLITE_CANTOPEN": "cannot be opened; check that it is a file, and that you may write to its folder",
    "SQLITE_FULL": "cannot grow because the disk is full; free some space",
    "SQLITE_NOTADB": "is not a rulekeep store; move that file away, or choose another store",
    "SQLITE_CORRUPT": "is damaged; restore it from a backup, or move it away to start afresh",
}


def open_database(location: Location | Database = None) -> Database:
    """The store at a path or SQLAlchemy URL. Sessions of one process share its connections."""
    if isinstance(location, Database):
        return location
    path = _path_of(location)
    if path is None:
        return Database(None)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # In this order: a log is only ever made after its store, even by a process that races this one.
        if Path(f"{path}-wal").exists() and not path.exists():
            raise StoreError(
                f"the store {path} was deleted while it was open; restore it, or to start afresh end the "
                f"programs that use it and delete {path.name}-wal and {path.name}-shm too"
            )
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
        return _shared(path, path.stat().st_ino)
    except OSError as error:
        raise StoreError(
            f"the store {path} cannot be created: {error.strerror}; choose a folder you may write to"
        ) from None


def existing_database() -> Database | None:
    """The default store, for those who only look and should not create one."""
    path = _path_of(None)
    with suppress(OSError):  # Opening it names the cause.
        if path and not (path.exists() or Path(f"{path}-wal").exists()):
            return None
    return open_database()


@lru_cache(maxsize=16)
def _shared(path: Path, inode: int) -> Database:
    return Database(path, inode)


def _path_of(location: Location) -> Path | None:
    """None for a store in memory."""
    if location is None:
        location = settings.named_store() or settings.default_store()
    if isinstance(location, sa.URL) or (isinstance(location, str) and "://" in location):
        try:
            url = sa.make_url(location)
        except (ArgumentError, ValueError):
            raise UsageError("store= is not a valid URL; give a path or sqlite:///path") from None
        if url.get_backend_name() != "sqlite":
            raise UsageError(
                f"{url.get_backend_name()} stores are not supported; give a path or sqlite:///path"
            )
        location = url.database or ":memory:"
    return None if location == ":memory:" else Path(os.path.realpath(validation.path("store", location)))


class Database:
    """One SQLite file, or with no `path` a store in memory."""

    def __init__(self, path: Path | None, inode: int = 0) -> None:
        self.path = path
        self._inode = inode
        # Threads queue here rather than in SQLite's busy loop. A store in memory has one connection.
        self._lock = threading.RLock()
        self._engine = sa.create_engine(
            "sqlite://", creator=partial(_connect, path), poolclass=sa.QueuePool if path else sa.StaticPool
        )
        weakref.finalize(self, self._engine.dispose)
        if path is None:
            with self.write() as connection:
                metadata.create_all(connection)
        else:
            self._migrate()
            _ON_DISK.add(self)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A consistent view. It waits for no writer."""
        with nullcontext() if self.path else self._lock, self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self, owner: str | None = None, session: str | None = None) -> Iterator[sa.Connection]:
        """The only writer until the block ends. If it raises, nothing was changed."""
        with self._lock, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sa.Connection]:
        with self._connection() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        if self._is_gone():
            raise self.failure(
                "was deleted or replaced while it was open; restore it if need be, and restart this program"
            )
        try:
            with self._engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            cause = getattr(error, "orig", None) or error
            code = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
            raise self.failure(
                _FAILURES.get(code, f"failed: {cause}; check the file and its disk")
            ) from error

    def _is_gone(self) -> bool:
        """SQLite would go on with the old file, and never see a rule that is added to the new one."""
        try:
            return self.path is not None and self.path.stat().st_ino != self._inode
        except OSError:
            return True

    def failure(self, what: str) -> StoreError:
        return StoreError(f"the store {self.path or 'in memory'} {what}")

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds the pages of what was just deleted."""
        with self._lock, self._connection() as connection:
            busy, *_ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
        if busy:
            raise self.failure("is being read, so its log still holds the erased data; run forget again")

    def _migrate(self) -> None:
        with self.read() as connection:
            if self._revision(connection) == REVISION:
                return
        from alembic import command
        from alembic.config import Config

        with _MIGRATING, self.write() as connection:
            if self._revision(connection) != REVISION:
                config = Config(attributes={"connection": connection})
                config.set_main_option(
                    "script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%")
                )
                command.upgrade(config, "head")

    def _revision(self, connection: sa.Connection) -> str | None:
        tables = sa.inspect(connection).get_table_names()
        if not tables:
            return None
        query = sa.text(f"SELECT version_num FROM {VERSION_TABLE}")
        found = connection.scalar(query) if VERSION_TABLE in tables else None
        if not isinstance(found, str):
            raise self.failure(_FAILURES["SQLITE_NOTADB"])
        if found > REVISION:
            raise self.failure(
                f"has format {found}, from a newer rulekeep than this ({REVISION}); upgrade rulekeep"
            )
        return found


_MIGRATING = threading.Lock()
"""Alembic keeps its context in module globals."""
_ON_DISK: weakref.WeakSet[Database] = weakref.WeakSet()


def _close_before_fork() -> None:
    """A child inherits SQLite's belief that it holds a connection's file locks, but not the locks."""
    for database in list(_ON_DISK):
        database._engine.dispose()


def _unlock_in_child() -> None:
    for database in list(_ON_DISK):
        database._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_before_fork, after_in_child=_unlock_in_child)


def _connect(path: Path | None) -> sqlite3.Connection:
    # Only `open_database` creates the file, and with the right permissions.
    address = f"{path.as_uri()}?mode=rw" if path else ":memory:"
    connection = sqlite3.connect(
        address, uri=True, timeout=PATIENCE_S, isolation_level=None, check_same_thread=False
    )
    try:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            _enter_wal_mode(connection)
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _enter_wal_mode(connection: sqlite3.Connection) -> None:
    """This one statement ignores the busy timeout, and processes that create a store together meet here."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return
