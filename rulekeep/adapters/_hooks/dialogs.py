"""Held calls that the host puts to the user itself. It never tells the answer, but an approved call runs."""

from __future__ import annotations

import json
from typing import NamedTuple

from rulekeep.adapters._hooks.events import Calling
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.rules import answers
from rulekeep.rules.conversation import Desk

_MEMO = "dialogs"
_MOST_OPEN = 50


class _Dialog(NamedTuple):
    approval: str
    cwd: str
    """Where the call was checked. The agent may be elsewhere once it has run."""
    agent: str


def _read(memo: str) -> dict[str, _Dialog]:
    return {call_id: _Dialog(*fields) for call_id, fields in json.loads(memo or "{}").items()}


def _written(dialogs: dict[str, _Dialog]) -> str:
    return json.dumps(dict([*dialogs.items()][-_MOST_OPEN:])) if dialogs else ""


def opened(visit: Visit, call_id: str, approval: str) -> None:
    dialog = _Dialog(approval, visit.scene.cwd, visit.scene.agent)
    visit.session._update_memo(_MEMO, lambda memo: _written({**_read(memo), call_id: dialog}))


def approved(visit: Visit, call_id: str, call: Calling | None) -> None:
    """If the call that has run was held, log the approval, and count the call as limits and edits need."""
    session = visit.session
    before = session._update_memo(
        _MEMO, lambda memo: _written({k: d for k, d in _read(memo).items() if k != call_id})
    )
    if not (dialog := _read(before).get(call_id)):
        return

    def approve(desk: Desk) -> str:
        held = desk.stopped.get(dialog.approval)
        return answers.approve(desk, held).fingerprint if held else ""

    def leave_no_grant(desk: Desk) -> None:
        desk.grants = [grant for grant in desk.grants if fingerprint not in grant.calls]

    fingerprint = session._workspace.run(approve)
    if call:
        session.check(call.tool, call.args, call_id=call_id, agent=dialog.agent, cwd=dialog.cwd or None)
    session._workspace.run(leave_no_grant)


def dismissed(visit: Visit) -> None:
    """At the user's next message, a call that they were asked about and that never ran waits no longer."""
    before = visit.session._update_memo(
        _MEMO, lambda memo: _written({k: d for k, d in _read(memo).items() if d.agent})
    )

    def reject(desk: Desk) -> None:
        for dialog in _read(before).values():
            if not dialog.agent and (held := desk.stopped.get(dialog.approval)) and held.status == "pending":
                desk.stopped[held.id] = held.answered("rejected", held.turn)

    if before and visit.scene.attended:
        visit.session._workspace.run(reject)
