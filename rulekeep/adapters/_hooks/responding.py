"""What rulekeep does at each event, whatever the host."""

from __future__ import annotations

from dataclasses import replace
from typing import assert_never

from rulekeep.adapters._hooks import events, gating, hearing, lineage, replying, restating
from rulekeep.adapters._hooks.events import Outcome, joined
from rulekeep.adapters._hooks.visit import Visit

ROOM = 9000
"""The most bytes of context in one answer. Above about 10,000, hosts cut it up without a word."""
_MOST_UNDELIVERED = 1500
_RELAY = "Pass this on to the user from rulekeep, unless a rule forbids the extra lines:"


def respond(visit: Visit, event: events.Event) -> Outcome:
    if event == events.Started("forked"):
        lineage.start_fork(visit)
    inherited = lineage.inherit(visit, last_chance=isinstance(event, events.Replied))
    outcome = _outcome(visit, event)
    context, notice = outcome.context, joined(inherited, outcome.notice)
    if notice and not visit.shows_notices:
        context, notice = joined(context, _RELAY, notice), ""
    return replace(outcome, context=_delivered(visit, context), notice=notice)


def _outcome(visit: Visit, event: events.Event) -> Outcome:
    match event:
        case events.Calling():
            return gating.before(visit, event)
        case events.Called():
            gating.after(visit, event)
            heard = hearing.answered(visit, event.answers) if event.answers else Outcome()
            return replace(heard, context=joined(restating.owed(visit), heard.context))
        case events.Prompted():
            return hearing.prompted(visit, event)
        case events.Replied():
            return replying.replied(visit, event)
        case events.Started():
            unusual = "" if visit.scene.agent or visit.mode.name == "enforcing" else visit.mode.describe()
            return Outcome(
                context=restating.restate(visit), notice=joined(lineage.left_behind(visit), unusual)
            )
        case events.Compacted():
            return Outcome(context=restating.compacted(visit))
        case events.Requesting():
            return Outcome(context=restating.requested(visit, event))
        case _:
            assert_never(event)


def _delivered(visit: Visit, context: str) -> str:
    """The context that fits into this answer. If it can carry none, that waits for the next that can."""
    memo = f"undelivered {visit.scene.agent}"
    if visit.informs:
        return _fitted(joined(context, visit.session._update_memo(memo, lambda _: "")), ROOM)
    if context:
        visit.session._update_memo(memo, lambda old: _fitted(joined(context, old), _MOST_UNDELIVERED))
    return ""


def _fitted(text: str, most_bytes: int) -> str:
    return text.encode(errors="replace")[:most_bytes].decode(errors="ignore")
