"""Calls: stopping them, putting them to the user, and noting how they ended."""

from __future__ import annotations

import shlex
from dataclasses import replace

from rulekeep.adapters._hooks import impostors
from rulekeep.adapters._hooks.events import Called, Calling, Outcome
from rulekeep.adapters._hooks.failing import unchecked_call
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.engine.calls import Decision
from rulekeep.rules.reasons import grounds_for


def before(visit: Visit, call: Calling) -> Outcome:
    session, scene = visit.session, visit.scene
    impostors.expect(session, call.schedules)
    decision = session.check(
        call.tool, call.args, call_id=call.call_id, agent=scene.agent, cwd=scene.cwd or None
    )
    if decision.verdict == "allow":
        return Outcome()
    if decision.error:
        return unchecked_call(decision.error)
    grounds = grounds_for(decision._objections, decision.verdict)
    if visit.mode.name == "watching":
        would = "asked you about" if decision.verdict == "ask" else "stopped"
        return Outcome(notice=f"rulekeep only watches, and would have {would} this. {grounds}")
    if decision.verdict == "deny":
        return Outcome("deny", decision.reason)
    if scene.attended is False:
        return _queued(visit, decision, grounds)
    if call.can_ask:
        return Outcome("ask", grounds)
    way_on = "Show the user what you want to do, and ask. After their yes, make exactly this call again."
    return Outcome("deny", f"{grounds} {way_on}")


def _queued(visit: Visit, decision: Decision, grounds: str) -> Outcome:
    reason = (
        f"{grounds} Nobody is there to approve it, so it is queued as {decision.approval}. Do not try it "
        "again or another way. Carry on with other work, and say at the end what is waiting."
    )
    command = f"rulekeep approve {decision.approval} --session {shlex.quote(visit.session.id)}"
    notice = f"Queued as {decision.approval}; `{command}` lets it run." if visit.has_cli else ""
    return replace(Outcome("deny", reason), notice=notice)


def after(visit: Visit, result: Called) -> None:
    visit.session.record_result(result.call_id, ok=result.ok)
