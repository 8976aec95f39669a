"""From what `store=` or `RULEKEEP_STORE` says to a file or a server. No message here shows a URL."""

from __future__ import annotations

import os
import re
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError

from rulekeep.engine import settings, validation
from rulekeep.errors import UsageError

Location = str | os.PathLike[str] | sa.URL | None
_FORMS = "give a path, sqlite:///path or postgresql+psycopg://user:password@host/database"
_POSTGRES = ("postgres", "postgresql", "postgresql+psycopg")
_NO_PATH = re.compile(r"://|^postgres[\w+]*:|(^|\s)(host|dbname|password)\s*=", re.IGNORECASE)
"""A mistyped address must not become the name of a new, empty store."""


def locate(location: Location) -> Path | sa.URL | None:
    """The real path of a SQLite file, the URL of a PostgreSQL database, or None for a store in memory."""
    named = settings.named_store() if location is None else None
    argument = "RULEKEEP_STORE" if named else "store="
    if location is None:
        location = named or settings.default_store()
    if isinstance(location, sa.URL) or (isinstance(location, str) and _NO_PATH.search(location)):
        url = _parse(location, argument)
        if url.drivername in _POSTGRES:
            return url
        if url.get_backend_name() != "sqlite":
            raise UsageError(f"{url.drivername} stores are not supported; {_FORMS}")
        location = url.database or ":memory:"
    if named and not os.path.isabs(os.path.expanduser(location)):  # noqa: PTH111, PTH117
        raise UsageError("RULEKEEP_STORE would name another store in each process; make it an absolute path")
    return None if location == ":memory:" else Path(os.path.realpath(validation.path("store", location)))


def _parse(location: str | sa.URL, argument: str) -> sa.URL:
    if isinstance(location, str) and location.count("@") > 1 and not location.startswith("sqlite"):
        # The rest of the password would be taken for the host, and so be shown.
        raise UsageError(f"{argument} has more than one @; in a name or password, write it as %40")
    try:
        return sa.make_url(location)
    except (ArgumentError, ValueError):
        raise UsageError(f"{argument} is not a valid URL; {_FORMS}") from None
