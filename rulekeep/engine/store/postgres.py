"""A store in a PostgreSQL database, which the workers of a fleet share.

Writers queue on advisory locks: of the store, of an owner and of a session, always in that order, the last
one exclusive. So different sessions are written side by side, and nothing deadlocks or needs a retry.
"""

from __future__ import annotations

import math
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from rulekeep.engine.extras import extra
from rulekeep.engine.store import formats, schema
from rulekeep.engine.store.interface import Database, compiled
from rulekeep.errors import StoreError, UsageError

with extra("postgres"):
    import psycopg

T = TypeVar("T")
TIMEOUT_S = 5.0
"""How long to wait for a connection, a lock or an answer, unless the URL has a `timeout`."""
_MIGRATION_S = 3600.0
_CONNECTIONS = 10
_LOCK_SPACE = 0x726B0000
"""The first half of every lock's key starts with "rk", to keep clear of other programs' locks."""
_DEFAULTS = {
    "fallback_application_name": "rulekeep",
    # A replica may not have heard of a revocation yet.
    "target_session_attrs": "read-write",
}
_BUSY = "is busy: another worker held a lock, or a query ran, for too long; try again"
_FAILURES = {
    "57014": _BUSY,
    "55P03": _BUSY,
    "53100": "cannot grow because the server's disk is full; free some space",
    "25006": "is read-only; connect to the primary server",
    "42501": "refuses this user ({cause}); grant that right, or connect as the owner of the tables",
    "42P01": "lacks a table ({cause}); restore it from a backup",
}


class _Silence(psycopg.OperationalError):
    """The server did not answer in time."""


class _Impatient(psycopg.Connection[Any]):
    """Gives up on a server that has hung. Its own timeouts cannot, and its kernel keeps TCP alive."""

    patience: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        patience, start = timeout or self.patience, time.monotonic()
        try:
            return super().wait(gen, interval, patience)
        except psycopg.Error:
            if patience is None or time.monotonic() - start < patience:
                raise
            self.close()
            raise _Silence(f"no answer in {patience:g} seconds") from None


class Postgres(Database):
    def __init__(self, url: sa.URL) -> None:
        self._timeout = timeout = _timeout_of(url)
        query = {
            **_DEFAULTS,
            "connect_timeout": str(math.ceil(timeout)),
            **url.query,
            "client_encoding": "utf8",
        }
        query.pop("timeout", None)
        try:
            engine = sa.create_engine(
                url.set(drivername="postgresql+psycopg", query=query),
                isolation_level="AUTOCOMMIT",  # Each transaction begins itself, with its locks in one trip.
                pool_size=_CONNECTIONS,
                max_overflow=0,
                pool_timeout=timeout,
                pool_use_lifo=True,
                hide_parameters=True,
                use_native_hstore=False,
            )
        except SQLAlchemyError:
            raise UsageError("the store's URL has hosts or ports that do not fit; check them") from None

        @sa.event.listens_for(engine, "do_connect")
        def connect(dialect: object, record: object, args: Any, params: Any) -> _Impatient:
            connection = _Impatient.connect(*args, **params)
            connection.patience = timeout + 1  # The server's own timeout comes first, if it can.
            return connection

        shown = sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database)
        super().__init__(shown.render_as_string(), engine)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._connection(lambda connection: connection.exec_driver_sql(begin)) as (connection, _):
            yield connection
            connection.commit()  # A rollback would make the driver forget its prepared statements.

    @contextmanager
    def write(self, owner: str | None = None, session: str | None = None) -> Iterator[sa.Connection]:
        begin = _begin_writing(["", *(name for name in (owner, session) if name is not None)], self._timeout)
        with self._connection(lambda connection: connection.exec_driver_sql(begin)) as (connection, _):
            yield connection
            try:
                connection.commit()
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
                raise self.failure(
                    "was lost while it committed a change, which it may or may not hold; look, and try again"
                ) from error

    def first(self, query: sa.Select[*tuple[Any, ...]], **params: object) -> tuple[Any, ...] | None:
        sql, constants = compiled(query, self._engine.dialect)
        with self._connection(lambda c: c.exec_driver_sql(sql, constants | params).first()) as (_, row):
            return None if row is None else tuple(row)

    def scrub(self) -> None:
        """Dead rows, the server's log and its backups are for the operator to clear."""

    def require_current_format(self) -> None:
        with self.read() as connection:
            found = formats.format_of(self, connection)
        if found != schema.REVISION:
            state = f"has the older format {found}" if found else "has no rulekeep tables"
            raise self.failure(f"{state}; run `rulekeep migrate` with RULEKEEP_STORE set to its URL")

    def migrate(self) -> str | None:
        """Run the missing migrations, all or none, and return the format that the store had."""
        with self.write() as connection:
            if (found := formats.format_of(self, connection)) == schema.REVISION:
                return found
            if found is None:
                self._require_room(connection)
            driver: Any = connection.connection.driver_connection
            driver.patience = _MIGRATION_S
            connection.exec_driver_sql(_limits(_MIGRATION_S))
            formats.upgrade(connection)
        self.close()  # That connection is too patient for anything else.
        return found

    def _require_room(self, connection: sa.Connection) -> None:
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            raise self.failure(f"has the encoding {encoding}; create the database with ENCODING 'UTF8'")
        if taken := sorted({*sa.inspect(connection).get_table_names()} & {*schema.metadata.tables}):
            raise self.failure(
                f'has another program\'s table "{taken[0]}"; give rulekeep a database or schema of its own'
            )

    @contextmanager
    def _connection(self, start: Callable[[sa.Connection], T]) -> Iterator[tuple[sa.Connection, T]]:
        """If `start` finds that the connection has dropped since its last use, it runs on a new one."""
        try:
            with self._engine.connect() as connection:
                try:
                    started = start(connection)
                except DBAPIError as error:
                    if not error.connection_invalidated or isinstance(error.orig, _Silence):
                        raise
                    connection.rollback()
                    started = start(connection)
                yield connection, started
        except (SQLAlchemyError, psycopg.Error) as error:
            raise self._explain(getattr(error, "orig", None) or error) from error

    def _explain(self, error: BaseException) -> StoreError:
        cause = " ".join(str(error).partition("\n")[0].split()).rpartition("failed: ")[2]
        if isinstance(error, sa.exc.TimeoutError):
            return self.failure(f"is busy: all {_CONNECTIONS} connections stayed in use; check the server")
        if known := _FAILURES.get(getattr(error, "sqlstate", None) or ""):
            return self.failure(known.format(cause=cause))
        if isinstance(error, psycopg.OperationalError):
            return self.failure(f"cannot be reached ({cause}); check the server and the URL, and try again")
        return self.failure(f"failed ({cause}); check the URL and the server's log")


def _timeout_of(url: sa.URL) -> float:
    try:
        if 0 < (seconds := float(str(url.query.get("timeout", TIMEOUT_S)))) <= _MIGRATION_S:
            return seconds
    except ValueError:
        pass
    raise UsageError(f"the timeout in the store's URL is no number of seconds; write ?timeout={TIMEOUT_S:g}")


def _begin_writing(names: list[str], timeout: float) -> str:
    """READ COMMITTED, whatever the server's default: a snapshot would date from before the wait."""
    modes = [*["_shared"] * (len(names) - 1), ""]
    locks = (
        f"SELECT pg_advisory_xact_lock{mode}({_LOCK_SPACE + level}, {zlib.crc32(name.encode()) >> 1})"
        for level, (name, mode) in enumerate(zip(names, modes, strict=True))
    )
    return "; ".join(["BEGIN ISOLATION LEVEL READ COMMITTED", _limits(timeout), *locks])


def _limits(seconds: float) -> str:
    """The second one takes the locks from a worker that has frozen."""
    ms = math.ceil(seconds * 1000)
    return f"SET LOCAL statement_timeout = {ms}; SET LOCAL idle_in_transaction_session_timeout = {6 * ms}"
