"""Calls that wait in a framework's pause, and what an answer to one is worth.

What was asked is noted in the session, so that any process can take the answer, and only one does.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rulekeep.adapters._api import Session
from rulekeep.adapters._arguments import as_data
from rulekeep.engine.analysis.world import Call
from rulekeep.engine.calls import Decision
from rulekeep.engine.records import fingerprint_of
from rulekeep.errors import UsageError

_MEMO = "pauses"
_MOST_PAUSES = 200
_MOST_TRIES = 5
_REFUSED = "The user refused this call. Do not try it again in any form."
_ANSWERED = "This call was answered before, and is not run a second time. Do not repeat it."


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    tool: str
    args: Mapping[str, Any]
    annotations: Mapping[str, Any] | None = field(default=None, kw_only=True)
    """An MCP tool's."""
    effects: tuple[str, ...] = field(default=(), kw_only=True)


def with_defaults(args: Mapping[str, Any], properties: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments as the tool will get them, given the `properties` of its JSON Schema."""
    described = {name: schema for name, schema in properties.items() if isinstance(schema, Mapping)}
    defaults = {name: schema.get("default") for name, schema in described.items()}
    return {**args, **{k: v for k, v in defaults.items() if v is not None and k not in args}}


class Pause(NamedTuple):
    approval: str
    rules: list[str]
    shown: str
    """The fingerprint of the call that the user was asked about."""
    reason: str
    times: int
    """How often the user has been asked. A rule that is added during the pause asks again."""
    waiting: bool = True


def decide(session: Session, call: ToolCall, agent: str, answer: bool | None, *, edited: bool) -> Decision:
    """A yes counts for the arguments and rules that were shown. A no, here or in the store, always counts."""
    args = as_data(call.args)
    shown = fingerprint_of(Call(call.tool, args), Path())

    def check() -> Decision:
        return session.check(
            call.tool, args, call_id=call.id, agent=agent, effects=call.effects, annotations=call.annotations
        )

    pause = set_waiting(session, call.id, waiting=False)
    if pause and not pause.waiting:
        if answer is not None:
            return Decision("deny", _ANSWERED, tuple(pause.rules))
        pause = None  # Some models give every call the same id.
    if answer is False or (pause and pause.shown == shown and _status(session, pause) == "rejected"):
        _withdraw(session, pause)
        return Decision("deny", _REFUSED, tuple(pause.rules) if pause else ())
    if pause and pause.shown != shown:
        _withdraw(session, pause)
    agreed = set(pause.rules) if pause and answer and (edited or pause.shown == shown) else set()

    decision = check()
    if pause and decision.approval not in (None, pause.approval) and _status(session, pause) == "pending":
        _withdraw(session, pause)  # This worker has another folder, so the store holds the call anew.
    # Calls that are exactly alike share an approval, so a twin may take the one that is given here.
    for _ in range(_MOST_TRIES):
        if not (decision.approval and agreed.issuperset(decision.rules)):
            break
        with suppress(UsageError):
            session.approve(decision.approval)
        decision = check()
    if decision.approval:
        times = pause.times + 1 if pause else 1
        asked = Pause(decision.approval, list(decision.rules), shown, decision.reason, times)
        _update(session, call.id, lambda _: asked)
    return decision


def refuse(session: Session, call_id: str) -> None:
    if (pause := set_waiting(session, call_id, waiting=False)) and pause.waiting:
        _withdraw(session, pause)


def find(session: Session, call_id: str) -> Pause | None:
    return _read(session._memo(_MEMO)).get(call_id)


def set_waiting(session: Session, call_id: str, *, waiting: bool) -> Pause | None:
    """Returns the pause as it was, so that of two workers with the same answer only one finds it waiting."""
    return _update(session, call_id, lambda old: old._replace(waiting=waiting, reason="") if old else None)


def _status(session: Session, pause: Pause) -> str:
    return next((call.status for call in session.stopped() if call.id == pause.approval), "")


def _withdraw(session: Session, pause: Pause | None) -> None:
    if pause:
        with suppress(UsageError):  # It has been rejected or denied already.
            session.reject(pause.approval)


def _update(session: Session, call_id: str, change: Callable[[Pause | None], Pause | None]) -> Pause | None:
    def update(memo: str) -> str:
        pauses = _read(memo)
        old = pauses.pop(call_id, None)
        if (new := change(old)) is None or new == old:
            return memo
        if len(pauses) >= _MOST_PAUSES:
            del pauses[min(pauses, key=lambda id: pauses[id].waiting)]
        return json.dumps({**pauses, call_id: new})

    return _read(session._update_memo(_MEMO, update)).get(call_id)


def _read(memo: str) -> dict[str, Pause]:
    return {call_id: Pause(*fields) for call_id, fields in json.loads(memo or "{}").items()}
