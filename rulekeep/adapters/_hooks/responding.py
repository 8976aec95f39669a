"""What rulekeep does at each event, whatever the host."""

from __future__ import annotations

from dataclasses import replace
from typing import assert_never

from rulekeep.adapters._hooks import events, gating, hearing, lineage, replying, restating
from rulekeep.adapters._hooks.events import Outcome, joined
from rulekeep.adapters._hooks.visit import Visit

ROOM = 9000
"""The most bytes of context in one answer. Above about 10,000, hosts cut it up without a word."""
_UNTOLD = "untold"
_MOST_UNTOLD = 1000


def respond(visit: Visit, event: events.Event) -> Outcome:
    if event == events.Started("forked"):
        lineage.start_fork(visit)
    inherited = lineage.inherit(visit, last_chance=isinstance(event, events.Replied))
    outcome = _outcome(visit, event)
    if inherited:
        outcome = replace(outcome, notice=joined(inherited, outcome.notice))
    if not visit.shows_notices:
        outcome = _relayed(visit, outcome)
    if outcome.context:
        fitting = outcome.context.encode(errors="replace")[:ROOM].decode(errors="ignore")
        outcome = replace(outcome, context=fitting if visit.informs else "")
    return outcome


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


def _relayed(visit: Visit, outcome: Outcome) -> Outcome:
    """Have the agent pass the notices on, with the first answer that reaches it."""
    notice = outcome.notice
    if visit.scene.agent or not visit.informs:
        if notice:
            visit.session._update_memo(_UNTOLD, lambda old: joined(old, notice)[-_MOST_UNTOLD:])
        return replace(outcome, notice="")
    notices = joined(visit.session._update_memo(_UNTOLD, lambda _: ""), notice)
    relay = notices and f"Tell the user this from rulekeep, unless a rule forbids the extra lines:\n{notices}"
    return replace(outcome, context=joined(outcome.context, relay), notice="")
