"""Keeping a running OPA in step with the store."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rulekeep.adapters._opa.documents import Export, catalogue, rego
from rulekeep.engine.opa.server import Server

_SESSIONS = "rulekeep/sessions"


@dataclass(frozen=True, slots=True)
class Update:
    pushed: Sequence[Export]
    removed: Sequence[str]


class Mirror:
    """It goes by what OPA says it holds, so that one that was restarted is filled again."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._installed = False

    def update(self, exports: Sequence[Export], *, only: Collection[str] | None = None) -> Update:
        """Make OPA hold these sessions and no others, in one transaction. `only` narrows "no others"."""
        held = self._revisions()
        pushed = [export for export in exports if held.get(export.session) != export.revision]
        gone = held.keys() - {export.session for export in exports}
        removed = sorted(gone if only is None else gone & {*only})
        if changes := {export.session: export.document for export in pushed} | dict.fromkeys(removed):
            self._server.patch_data(_SESSIONS, changes)
        return Update(pushed, removed)

    def _revisions(self) -> dict[str, str]:
        if self._installed and (held := self._server.query("rulekeep/revisions", {})) is not None:
            return dict(held)
        self._installed = False
        self._server.put_data("rulekeep/catalogue", catalogue())
        self._server.put_policy("rulekeep", rego())
        held = self._server.query("rulekeep/revisions", {})
        if not held and self._server.query(_SESSIONS, {}) is None:
            self._server.put_data(_SESSIONS, {})
        self._installed = True
        return dict(held or {})
