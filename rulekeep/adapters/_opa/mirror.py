"""Keeping a running OPA in step with the store."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rulekeep.adapters._opa.documents import DATA, Export, catalogue, rego
from rulekeep.engine.opa.server import Server

_PUSHED = "rulekeep/pushed"
_PARTS = ("sessions", "revisions")
"""The revisions stand apart, since OPA would load every session to list them."""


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
        changes: dict[tuple[str, ...], object] = {(part, id): None for part in _PARTS for id in removed}
        for export in pushed:
            changes["sessions", export.session] = export.document
            changes["revisions", export.session] = export.revision
        if changes:
            self._server.patch_data(DATA, changes)
        return Update(pushed, removed)

    def _revisions(self) -> dict[str, str]:
        if self._installed and (held := self._server.query(_PUSHED, {})) is not None:
            return dict(held)
        self._installed = False
        self._server.put_data(f"{DATA}/catalogue", catalogue())
        self._server.put_policy("rulekeep", rego())
        if (held := self._server.query(_PUSHED, {})) is None:
            self._server.patch_data(DATA, {(part,): {} for part in _PARTS})
        self._installed = True
        return dict(held or {})
