"""Sessions as the command line uses them."""

from __future__ import annotations

from datetime import UTC, datetime

from rulekeep.engine.session import BaseSession
from rulekeep.engine.store import archive
from rulekeep.engine.store.database import existing_database, open_database
from rulekeep.engine.workspace import DEFAULT_OWNER


class CliSession(BaseSession):
    """Its changes name the CLI as their source."""

    _author = "cli"


class Preview(CliSession):
    """A copy in memory of a session, or of the new one that would start here. Nothing reaches the store."""

    def __init__(self, of: str | None = None) -> None:
        scratch = open_database(":memory:")
        if store := existing_database():
            copy = archive.export_sessions(store, [of] if of else [], owners=[DEFAULT_OWNER])
            archive.import_sessions(scratch, copy, datetime.now(UTC))
        super().__init__(of or "new", store=scratch)
