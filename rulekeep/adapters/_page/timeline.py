"""A session's story as plain data: each rule as bars along the turns, with what happened marked on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from rulekeep.adapters._json import Json
from rulekeep.engine.session import BaseSession
from rulekeep.rules.conversation import Milestone
from rulekeep.rules.grants import StoppedCall
from rulekeep.rules.ledger import Event
from rulekeep.rules.rule import Rule

_CALLS = {
    "pending": ("held", "Held"),
    "approved": ("held", "Held, then approved"),
    "rejected": ("denied", "Held, then rejected"),
    "denied": ("denied", "Denied"),
    "watched": ("broken", "Not stopped"),
}


@dataclass(frozen=True, slots=True)
class _Moment:
    what: Event | StoppedCall | Milestone
    turn: int
    time: datetime
    at: float = 0
    """The place on the axis: the turn, and a fraction that keeps the order within it."""


def timeline_of(session: BaseSession, title: str = "") -> Json:
    """`start`, `end` and every `at` are places on an axis of turns."""
    conversation = session._workspace.look().conversation
    changes = [event for event in session.history() if event.rule.tier != "remark"]
    moments = _placed(session.id, changes, session.stopped(), conversation.milestones)
    start, end = int(min((m.at for m in moments), default=0)), conversation.turn + 1
    rules = (rule for rule in session.rules(all=True) if rule.tier != "remark")
    rows = [_row(rule, moments, start, end) for rule in rules]
    return {
        "title": title or session.id,
        "start": start,
        "end": end,
        "rows": [row for row in rows if row["bars"]],
        "marks": [_mark(moment) for moment in moments],
    }


def _placed(
    session_id: str, changes: Sequence[Event], calls: Sequence[StoppedCall], milestones: Sequence[Milestone]
) -> list[_Moment]:
    own = [_Moment(e, e.source.turn, e.source.time) for e in changes if e.session == session_id]
    own += [_Moment(call, call.turn, call.time) for call in calls]
    own += [_Moment(milestone, milestone.turn, milestone.time) for milestone in milestones]
    # A kept rule may be changed from another session, whose turns mean nothing here.
    foreign = [
        _Moment(e, max((m.turn for m in own if m.time <= e.source.time), default=0), e.source.time)
        for e in changes
        if e.session != session_id
    ]
    moments = sorted(own + foreign, key=lambda moment: (moment.turn, moment.time))
    crowd, seen = Counter(moment.turn for moment in moments), Counter[int]()
    placed = []
    for moment in moments:
        seen[moment.turn] += 1
        placed.append(replace(moment, at=moment.turn + (seen[moment.turn] - 0.5) / crowd[moment.turn]))
    return placed


def _row(rule: Rule, moments: Sequence[_Moment], start: float, end: float) -> Json:
    states = [(m.at, m.what.rule) for m in moments if isinstance(m.what, Event) and m.what.rule.id == rule.id]
    bars = list(_bars(states or [(start, rule)], end))
    return {"id": rule.id, "words": rule.words, "status": rule.status, "bars": bars}


def _bars(states: Sequence[tuple[float, Rule]], end: float) -> Iterator[Json]:
    for (begins, rule), ends in zip(states, [*(at for at, _ in states[1:]), end], strict=True):
        if rule.status in ("active", "suspended"):
            yield {"from": begins, "to": ends, "state": rule.tier if rule.in_force else "suspended"}


def _mark(moment: _Moment) -> Json:
    match moment.what:
        case Event() as event:
            kind, rules = "change", [event.rule.id]
            text = f"{event.kind.capitalize()}: {event.words or event.rule.words}"
        case StoppedCall() as call:
            (kind, outcome), rules = _CALLS[call.status], list(call.rules)
            text = f"{outcome}: {call.tool} {call.summary}"
        case Milestone() as milestone:
            kind, rules = milestone.kind, list(milestone.rules)
            text = "The user let a call through" if kind == "grant" else "The context was compacted"
    when = {"at": moment.at, "turn": moment.turn, "time": moment.time.isoformat()}
    return {"kind": kind, "rules": rules, "text": text, **when}
