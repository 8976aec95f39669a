"""Connections, transactions and migrations, with every failure turned into a `StoreError`."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache, partial
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from rulekeep.engine import settings
from rulekeep.engine.store.schema import REVISION
from rulekeep.errors import StoreError, UsageError

Location = str | os.PathLike[str] | None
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
        if not path.exists():
            path.touch(mode=0o600)
        return _shared(path, path.stat().st_ino)
    except OSError as error:
        raise StoreError(
            f"the store {path} cannot be created: {error.strerror}; set RULEKEEP_HOME to a writable folder"
        ) from None


@lru_cache(maxsize=16)
def _shared(path: Path, _inode: int) -> Database:
    return Database(path)


def _path_of(location: Location) -> Path | None:
    """None for a store in memory."""
    if location is None:
        return settings.default_store()
    name: str | None = os.fspath(location)
    if isinstance(location, str) and "://" in location:
        try:
            url = sa.make_url(location)
        except (ArgumentError, ValueError):
            raise UsageError("store= is not a valid URL; give a path or sqlite:///path") from None
        if url.get_backend_name() != "sqlite":
            raise UsageError(
                f"{url.get_backend_name()} stores are not supported; give a path or sqlite:///path"
            )
        name = url.database
    return Path(name).expanduser().absolute() if name and name != ":memory:" else None


class Database:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        # Threads queue here rather than in SQLite's busy loop. A store in memory has one connection.
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._engine = sa.create_engine(
            "sqlite://", creator=partial(_connect, path), poolclass=sa.QueuePool if path else sa.StaticPool
        )
        weakref.finalize(self, self._engine.dispose)
        self._migrate()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A consistent view. It waits for no writer."""
        with nullcontext() if self.path else self._lock, self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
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
        if self._process != os.getpid() and self.path:
            self._process = os.getpid()
            self._engine.dispose(close=False)
        try:
            with self._engine.connect() as connection:
                yield connection
        except SQLAlchemyError as error:
            cause = getattr(error, "orig", None) or error
            code = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
            raise self.failure(
                _FAILURES.get(code, f"failed: {cause}; check the file and its disk")
            ) from error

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
        found = (
            connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
            if "alembic_version" in tables
            else None
        )
        if not (found and len(found) == len(REVISION) and found.isdigit()):
            raise self.failure(_FAILURES["SQLITE_NOTADB"])
        if found > REVISION:
            raise self.failure(
                f"has format {found}, from a newer rulekeep than this ({REVISION}); upgrade rulekeep"
            )
        return str(found)


_MIGRATING = threading.Lock()
"""Alembic keeps its context in module globals."""


def _connect(path: Path | None) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path or ":memory:", timeout=PATIENCE_S, isolation_level=None, check_same_thread=False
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
