"""Commands for the calls that wait for the user."""

from __future__ import annotations

from typing import Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, SessionId
from rulekeep.adapters._commands.choosing import require_session

HeldId = Annotated[str, typer.Argument(metavar="ID", help="A held call's id, such as a1.")]


def pending(session: SessionId = None, json: AsJson = False) -> None:
    """List the calls that wait for your answer, in all of this folder's sessions."""
    from rulekeep.adapters._commands import digests

    digests.pending(digests.sessions(session), json=json)


def approve(held: HeldId, session: SessionId = None, json: AsJson = False) -> None:
    """Let a held call run, once."""
    from rulekeep.adapters._commands import views

    views.answered(require_session(session, loosening=True).approve(held), json=json)


def reject(held: HeldId, session: SessionId = None, json: AsJson = False) -> None:
    """Refuse a held call."""
    from rulekeep.adapters._commands import views

    views.answered(require_session(session).reject(held), json=json)


COMMANDS: Commands = {"pending": pending, "approve": approve, "reject": reject}
