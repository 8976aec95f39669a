"""Which session a command is for."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from rulekeep.errors import NotFoundError, UsageError, suggest

if TYPE_CHECKING:
    from rulekeep.engine.session import BaseSession
    from rulekeep.engine.store.directory import Listing

LIVE_FOR = timedelta(hours=12)
"""How long after its last change a session counts as live."""


def listings() -> list[Listing]:
    """Every session, the latest first. Looking does not create a store."""
    from rulekeep.engine import settings
    from rulekeep.engine.store.database import open_database
    from rulekeep.engine.store.directory import list_sessions

    return list_sessions(open_database()) if settings.default_store().exists() else []


def sessions_here() -> list[Listing]:
    """The sessions that began in this folder or, if there are none, in the nearest one above it."""
    everywhere = listings()
    for folder in (Path.cwd(), *Path.cwd().parents):
        if here := [listing for listing in everywhere if listing.folder == str(folder)]:
            return here
    return []


def open_session(session_id: str) -> BaseSession:
    from rulekeep.adapters.cli.session import CliSession

    return CliSession(session_id)


def find_session(session_id: str | None, *, loosening: bool = False) -> BaseSession | None:
    """The named session, or else the latest one here. A loosening command does not guess."""
    if session_id is not None:
        known = [listing.id for listing in listings()]
        if session_id not in known:
            remedy = suggest(session_id, known) if known else "the store has none yet"
            raise NotFoundError(f'there is no session "{session_id}"; {remedy}')
        return open_session(session_id)
    here = sessions_here()
    live = [listing.id for listing in here if datetime.now(UTC) - listing.touched < LIVE_FOR]
    if loosening and len(live) > 1:
        raise UsageError(
            f"several sessions are live in this folder ({', '.join(live[:8])}); name one with --session"
        )
    return open_session(here[0].id) if here else None


def require_session(session_id: str | None, *, loosening: bool = False) -> BaseSession:
    if session := find_session(session_id, loosening=loosening):
        return session
    raise NotFoundError(
        "there is no session in this folder; name one with --session (see `rulekeep sessions`)"
    )


def session_for_new_rule(session_id: str | None) -> BaseSession:
    """As `find_session`, but starts the session if there is none. A new rule can replace an old one."""
    if session_id is not None:
        return open_session(session_id)
    taken = {listing.id for listing in listings()}
    name = Path.cwd().name or "root"
    free = next(n for number in range(1, len(taken) + 2) if (n := f"{name}-{number}") not in taken)
    return find_session(None, loosening=True) or open_session(free)


def session_to_read(session_id: str | None) -> BaseSession:
    """As `find_session`. With none, what a new session here would start with: the kept and locked rules."""
    from rulekeep.adapters.cli.session import Preview

    return find_session(session_id) or Preview()
