"""What rulekeep does at each event, whatever the host."""

from __future__ import annotations

from dataclasses import replace
from typing import assert_never

from rulekeep.adapters._hooks import events, gating, impostors, restating
from rulekeep.adapters._hooks.events import Outcome
from rulekeep.adapters._hooks.payloads import digest
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.rules.receipts import Change


def respond(visit: Visit, event: events.Event) -> Outcome:
    match event:
        case events.Calling():
            return gating.before(visit, event)
        case events.Called():
            gating.after(visit, event)
            return Outcome(context=restating.owed(visit))
        case events.Prompted():
            return _prompted(visit, event)
        case events.Replied():
            return _replied(visit, event)
        case events.Started():
            return Outcome(context=restating.restate(visit))
        case events.Compacted():
            visit.session.record_compaction()
            return Outcome(context=restating.restate(visit))
        case events.Requesting():
            return Outcome(context=restating.rules_text(visit))
        case _:
            assert_never(event)


def _prompted(visit: Visit, prompt: events.Prompted) -> Outcome:
    session = visit.session
    if not prompt.human or visit.scene.agent or impostors.is_impostor(session, prompt.text):
        return Outcome(context=restating.owed(visit))
    changes: list[Change] = session.observe(
        prompt.text, turn_id=prompt.turn_id and digest(prompt.turn_id, prompt.text)
    )
    outcome = Outcome(context=session.invitation(command=visit.has_cli))
    return replace(outcome, notice="\n".join(change.receipt for change in changes))


def _replied(visit: Visit, reply: events.Replied) -> Outcome:
    impostors.expect(visit.session, reply.schedules)
    decision = visit.session.check_reply(reply.text)
    return Outcome("deny", impostors.FEEDBACK + decision.reason) if decision.retry else Outcome()
