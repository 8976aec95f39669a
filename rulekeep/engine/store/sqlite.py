"""A store in one SQLite file, or in memory."""

from __future__ import annotations

import os
import shutil
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa
import sqlalchemy.dialects.sqlite  # Now, and not as the first session opens.
from sqlalchemy.exc import SQLAlchemyError

from rulekeep.engine.store import files, formats, schema
from rulekeep.engine.store.interface import DamageError, Database, compiled
from rulekeep.errors import StoreError

PATIENCE_S = 10.0
"""How long a write waits for another process's."""

DAMAGED = "is damaged; restore it from a backup, or run `rulekeep doctor --repair` to save what can be read"
LOCKED = "is locked by another process; end that process, or try again"
_FOREIGN = "is not a rulekeep store; move that file away, or choose another store"
_FAILURES = {
    "SQLITE_BUSY": LOCKED,
    "SQLITE_READONLY": "is read-only; make it and its folder writable, or choose another store",
    "SQLITE_CANTOPEN": "cannot be opened; check that it is a file, and that you may write to its folder",
    "SQLITE_FULL": "cannot grow because the disk is full; free some space",
    "SQLITE_NOTADB": _FOREIGN,
    "SQLITE_CORRUPT": DAMAGED,
}
_NEXT_TO_NOTHING = 1 << 16
"""With fewer bytes free than this, a failure to write is put down to the disk."""


class Sqlite(Database):
    first_format: str | None = None
    """The format that the file had when it was opened. None if it was new."""

    def __init__(self, path: Path | None) -> None:
        """The file must exist. An empty one is a new store."""
        creator: Callable[[], Any] = partial(connect, path)
        pool = partial(sa.QueuePool, max_overflow=-1) if path else sa.StaticPool
        engine = sa.create_engine("sqlite://", pool=pool(creator), paramstyle="named", hide_parameters=True)
        super().__init__(str(path or "in memory"), engine)
        self.path = path
        self._location = str(path)
        self._inode = path.stat().st_ino if path else 0
        # Threads queue here rather than in SQLite's busy loop. A store in memory has one connection.
        self._lock = threading.RLock()
        self._spare: list[sqlite3.Connection] = []
        """Idle connections for `first` and `version`, which cannot afford the pool."""
        weakref.finalize(self, _close_all, self._spare)
        if path:
            self.first_format = self._migrate(path)
            files.mark(path)
        else:
            with self.write() as connection:
                formats.create(connection)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with nullcontext() if self.path else self._lock, self._connection() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self, owner: str | None = None, session: str | None = None) -> Iterator[sa.Connection]:
        with self._lock, self._connection() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            self._require_file()  # A repair may have replaced it while this waited.
            yield connection
            connection.commit()

    def first(self, query: sa.Select[*tuple[Any, ...]], **params: object) -> tuple[Any, ...] | None:
        sql, constants = compiled(query, self._engine.dialect)
        if self.path is None:
            with self.read() as reading:
                row = reading.exec_driver_sql(sql, constants | params).first()
            return None if row is None else tuple(row)
        _, rows = self._on_a_spare(sql, constants | params)
        return rows[0] if rows else None

    def version(self) -> object:
        """Each connection counts the others' commits in its own way, and a spare one makes none."""
        return self._on_a_spare("PRAGMA data_version", {}) if self.path else super().version()

    def _on_a_spare(
        self, sql: str, params: dict[str, Any]
    ) -> tuple[sqlite3.Connection, list[tuple[Any, ...]]]:
        self._require_file()
        try:
            connection = self._take_spare()
            try:
                return connection, connection.execute(sql, params).fetchall()
            finally:
                self._spare.append(connection)
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _take_spare(self) -> sqlite3.Connection:
        try:
            return self._spare.pop()
        except IndexError:
            return connect(self.path)

    def scrub(self) -> None:
        """A deleted row is overwritten, but lives on in the log, and in pages that it was once moved from."""
        try:
            with self._lock, self._connection() as connection:
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
                    raise self.failure(LOCKED)
        except StoreError as error:
            raise StoreError(
                f"the rows are erased, but traces stay until you forget them again: {error}"
            ) from error

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        self._require_file()
        try:
            with self._engine.connect() as connection:
                yield connection
        except (SQLAlchemyError, sqlite3.Error) as error:
            raise self._explain(getattr(error, "orig", None) or error) from error

    def _require_file(self) -> None:
        """SQLite would go on with the old file, and never see a rule that is added to the new one."""
        try:
            if self.path is None or os.stat(self._location).st_ino == self._inode:  # noqa: PTH116 - quicker.
                return
        except OSError:
            pass
        raise self.failure(
            "was deleted or replaced while it was open; restore it if need be, and restart this program"
        )

    def _explain(self, error: BaseException) -> StoreError:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        with suppress(OSError):
            if self.path and code == "SQLITE_NOTADB" and files.marker(self.path).exists():
                code = "SQLITE_CORRUPT"
            elif self.path and code in ("SQLITE_IOERR", "SQLITE_CANTOPEN") and self.path.is_file():
                if not os.access(self.path.parent, os.W_OK):
                    code = "SQLITE_READONLY"
                elif shutil.disk_usage(self.path).free < _NEXT_TO_NOTHING:
                    code = "SQLITE_FULL"
        if code in _FAILURES:
            return self.failure(_FAILURES[code], DamageError if code == "SQLITE_CORRUPT" else StoreError)
        # SQLite's own words could quote a stored row.
        return self.failure(
            f"failed ({code or type(error).__name__}); check its disk, and run `rulekeep doctor`"
        )

    def _migrate(self, path: Path) -> str | None:
        with self.read() as connection:
            if self._format(connection, path) == schema.REVISION:
                return schema.REVISION
        with self.write() as connection:
            if (found := self._format(connection, path)) is None:
                formats.create(connection)
            elif found != schema.REVISION:
                self._back_up(files.beside(path, f"before-{schema.REVISION}"))
                formats.upgrade(connection)
        return found

    def _format(self, connection: sa.Connection, path: Path) -> str | None:
        was_a_store = files.marker(path).exists()  # Looked at first, since it is made last.
        found = formats.format_of(self, connection)
        if found is None and was_a_store:
            raise self.failure(DAMAGED, DamageError)
        if found is None and sa.inspect(connection).get_table_names():
            raise self.failure(_FOREIGN)
        return found

    def _back_up(self, backup: Path) -> None:
        """The caller holds the write lock, so this is the very state that is migrated."""
        unfinished = files.beside(backup, "partial")
        try:
            with closing(connect(self.path)) as source:
                source.execute("VACUUM INTO ?", (str(files.create(unfinished)),))
            with unfinished.open("rb+") as file:
                os.fsync(file.fileno())
            unfinished.replace(backup)
        except OSError as error:
            raise self.failure(
                f"must be backed up before it is migrated, and that failed: {error.strerror}; "
                "make room in its folder, and make that writable"
            ) from None
        finally:
            with suppress(OSError):
                unfinished.unlink()

    def close(self) -> None:
        if self.path:  # A store in memory is its connection.
            super().close()
            _close_all(self._spare)

    def _after_fork(self) -> None:
        self._lock = threading.RLock()


def _close_all(connections: list[sqlite3.Connection]) -> None:
    with suppress(IndexError):
        while True:
            connections.pop().close()


def connect(path: Path | None) -> sqlite3.Connection:
    # It never creates the file, which would get the wrong permissions.
    address = f"{path.as_uri()}?mode=rw" if path else ":memory:"
    connection = sqlite3.connect(
        address, uri=True, timeout=PATIENCE_S, isolation_level=None, check_same_thread=False
    )
    try:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA cell_size_check = ON")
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
