"""Reading sessions from the store for OPA, once or for as long as the command runs."""

from __future__ import annotations

import time
from collections.abc import Iterator

from rulekeep.adapters._commands.choosing import listings
from rulekeep.adapters._commands.opened import CliSession
from rulekeep.adapters._opa.documents import Export, export_session
from rulekeep.adapters._opa.mirror import Mirror, Update
from rulekeep.errors import RulekeepError


class Source:
    """One session of the store, or with None all of them, as they come and go."""

    def __init__(self, session_id: str | None) -> None:
        self.only = None if session_id is None else {session_id}
        self._open: dict[str, CliSession] = {}

    def read(self) -> tuple[list[Export], list[RulekeepError]]:
        """A session that cannot be read is left out, so that OPA denies its calls, and the others go on."""
        exports, errors = [], []
        known, self._open = self._open, {}
        for listing in listings():
            if self.only is None or listing.id in self.only:
                try:
                    session = known.get(listing.id) or CliSession(listing.id)
                    exports.append(export_session(session))
                    self._open[listing.id] = session
                except RulekeepError as error:
                    errors.append(error)
        return exports, errors


def follow(source: Source, mirror: Mirror, interval: float) -> Iterator[Update | RulekeepError]:
    """Each change that was pushed, and each failure when it begins. A failure does not end it."""
    failures: dict[str, RulekeepError] | None = None
    while True:
        update = None
        try:
            exports, errors = source.read()
            update = mirror.update(exports, only=source.only)
        except RulekeepError as error:
            errors = [error]
        before, failures = failures, {str(error): error for error in errors}
        yield from (error for cause, error in failures.items() if cause not in (before or ()))
        if update and (update.pushed or update.removed or (before != {} and not failures)):
            yield update
        time.sleep(interval)
