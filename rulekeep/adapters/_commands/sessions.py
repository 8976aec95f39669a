"""Commands for whole sessions: listing and erasing them."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, SessionId
from rulekeep.adapters._commands.choosing import listings, open_session, require_listing
from rulekeep.adapters._commands.terminal import print_json, print_table, say
from rulekeep.errors import NotFoundError, StoreError, UsageError
from rulekeep.rules.printable import printable

if TYPE_CHECKING:
    from rulekeep.engine.store.directory import Listing


def sessions(json: AsJson = False) -> None:
    """List the sessions in the store, the latest first."""
    from rulekeep.adapters import _json as as_json
    from rulekeep.adapters._commands.views import when

    found = [(listing, _count_rules(listing)) for listing in listings()]
    if json:
        print_json([as_json.session(s, count) for s, count in found])
    elif found:
        rows = (
            [s.id, "?" if count is None else str(count), when(s.touched), s.owner, s.folder]
            for s, count in found
        )
        print_table(["id", "rules", "last use", "owner", "folder"], rows)
    else:
        say("There are no sessions yet.")


def _count_rules(listing: Listing) -> int | None:
    """One unreadable session must not hide the others."""
    try:
        return len(open_session(listing).rules())
    except StoreError:
        return None


def forget(
    owner: Annotated[
        str | None, typer.Option(help="Erase all of this owner's sessions and kept rules.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Erase a session, or an owner, for good."""
    from rulekeep.engine import validation
    from rulekeep.engine.store import directory, files
    from rulekeep.engine.store.database import open_database

    if owner is not None and session is not None:
        raise UsageError("both --owner and --session were given; choose one")
    name = _session_to_forget(session) if owner is None else validation.name("owner", owner)
    what = f'the session "{name}"' if owner is None else f'everything of the owner "{name}"'
    database = open_database()
    if copies := database.path and [copy.name for copy in files.copies(database.path)]:
        what += f" and the store's old copies ({', '.join(copies)})"
    if not yes and sys.stdin.isatty():
        typer.confirm(printable(f"Erase {what} for good?"), abort=True, err=True)
    elif not yes and session is None and owner is None:
        raise UsageError(f"this would erase {what} for good; name it with --session, or add --yes")
    erased = (directory.forget_session if owner is None else directory.forget_owner)(database, name)
    if json:
        print_json({"sessions": erased})
    else:
        say(
            f"Erased {what}."
            if erased or copies or owner is None
            else f'The owner "{name}" has no sessions or rules left.'
        )


def _session_to_forget(session_id: str | None) -> str:
    from rulekeep.engine.store.database import existing_database
    from rulekeep.engine.store.directory import orphans

    try:
        return require_listing(session_id, loosening=True).id
    except NotFoundError:
        if session_id and (database := existing_database()):
            if session_id in orphans(database):
                return session_id
            database.scrub()  # An earlier attempt may have failed after it had erased the rows.
        raise


COMMANDS: Commands = {"sessions": sessions, "forget": forget}
