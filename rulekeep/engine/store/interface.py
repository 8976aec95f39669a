"""What the engine asks of a database. Every failure is a `StoreError`."""

from __future__ import annotations

import os
import weakref
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from rulekeep.errors import StoreError


class DamageError(StoreError):
    """The store's file is broken or missing, which `repair` can mend."""


class Database(ABC):
    path: Path | None = None
    """The store's file, if it has one."""

    def __init__(self, name: str, engine: sa.Engine) -> None:
        self.name = name
        """What to call the store in a message. It holds no password."""
        self._engine = engine
        weakref.finalize(self, engine.dispose)
        _OPEN.add(self)

    @abstractmethod
    def read(self) -> AbstractContextManager[sa.Connection]:
        """A consistent view. It waits for no writer."""

    @abstractmethod
    def write(
        self, owner: str | None = None, session: str | None = None
    ) -> AbstractContextManager[sa.Connection]:
        """The only writer of the session, else of all that is the owner's, else of the whole store.

        If the block raises, nothing was changed.
        """

    @abstractmethod
    def first(self, query: sa.Select[*tuple[Any, ...]], **params: object) -> tuple[Any, ...] | None:
        """The row of a one-row query, straight from the driver: much cheaper than `read`.

        The query is compiled once, so it should be a constant. Column types convert no values here.
        """

    def version(self) -> object:
        """A value that equals an earlier one only if nothing was written in between. Cheaper than `first`."""
        return object()

    @abstractmethod
    def scrub(self) -> None:
        """Get rid of what is left of deleted rows, as far as a client can."""

    def failure(self, what: str, kind: type[StoreError] = StoreError) -> StoreError:
        return kind(f"the store {self.name} {what}")

    def close(self) -> None:
        """Close the idle connections. The next use opens new ones."""
        self._engine.dispose()

    def _after_fork(self) -> None:
        """In the child. Another thread may have connected in the meantime."""
        self._engine.dispose(close=False)


@lru_cache(maxsize=64)
def compiled(query: sa.Select[*tuple[Any, ...]], dialect: sa.Dialect) -> tuple[str, dict[str, Any]]:
    """The query's SQL, and the values of the constants in it."""
    statement = query.compile(dialect=dialect)
    return str(statement), dict(statement.params)


_OPEN: weakref.WeakSet[Database] = weakref.WeakSet()


def _before_fork() -> None:
    """No connection survives a fork: the child would share its socket, or lack its file locks."""
    for database in list(_OPEN):
        database.close()


def _after_fork() -> None:
    for database in list(_OPEN):
        database._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
