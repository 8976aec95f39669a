"""Which session a command is for."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from rulekeep.errors import NotFoundError, UsageError, suggest

if TYPE_CHECKING:
    from rulekeep.adapters._commands.opened import CliSession
    from rulekeep.engine.store.directory import Listing

LIVE_FOR = timedelta(hours=12)
"""How long after its last use a session counts as live."""


def listings() -> list[Listing]:
    """Every session, the latest first. Looking does not create a store."""
    from rulekeep.engine.store.database import existing_database
    from rulekeep.engine.store.directory import list_sessions

    return list_sessions(database) if (database := existing_database()) else []


def sessions_here() -> list[Listing]:
    """The sessions that began in this folder or, if there are none, in the nearest one above it."""
    everywhere = listings()
    for folder in (Path.cwd(), *Path.cwd().parents):
        if here := [listing for listing in everywhere if listing.folder == str(folder)]:
            return here
    return []


def find_listing(session_id: str | None, *, loosening: bool = False) -> Listing | None:
    """The named session, or else the latest one here. A loosening command does not guess."""
    if session_id is not None:
        known = {listing.id: listing for listing in listings()}
        if session_id not in known:
            remedy = suggest(session_id, known) if known else "the store has none yet"
            raise NotFoundError(f'there is no session "{session_id}"; {remedy}')
        return known[session_id]
    here = sessions_here()
    live = [listing.id for listing in here if datetime.now(UTC) - listing.touched < LIVE_FOR]
    if loosening and len(live) > 1:
        raise UsageError(
            f"several sessions are live in this folder ({', '.join(live[:8])}); name one with --session"
        )
    return here[0] if here else None


def require_listing(session_id: str | None, *, loosening: bool = False) -> Listing:
    if listing := find_listing(session_id, loosening=loosening):
        return listing
    raise NotFoundError(
        "there is no session in this folder; name one with --session (see `rulekeep sessions`)"
    )


def open_session(listing: Listing) -> CliSession:
    """Seen from outside the session's folder, a relative path still means one in it."""
    from rulekeep.adapters._commands.opened import CliSession

    return CliSession(listing.id, cwd=None if Path.cwd().is_relative_to(listing.folder) else listing.folder)


def require_session(session_id: str | None, *, loosening: bool = False) -> CliSession:
    return open_session(require_listing(session_id, loosening=loosening))


def session_for_new_rule(session_id: str | None) -> CliSession:
    """Starts the session if there is none. A new rule can replace an old one, so this does not guess."""
    from rulekeep.adapters._commands.opened import CliSession

    if session_id is not None:
        return CliSession(session_id)
    if listing := find_listing(None, loosening=True):
        return open_session(listing)
    taken = {listing.id for listing in listings()}
    name = "-".join(re.findall(r"[\w.]+", Path.cwd().name)) or "session"
    return CliSession(next(free for number in count(1) if (free := f"{name}-{number}") not in taken))


def session_to_read(session_id: str | None) -> CliSession:
    """With no session, what a new one here would start with: the kept and locked rules."""
    from rulekeep.adapters._commands.opened import Preview

    return open_session(listing) if (listing := find_listing(session_id)) else Preview()
