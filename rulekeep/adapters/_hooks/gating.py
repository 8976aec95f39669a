"""Calls: stopping them, putting them to the user, and noting how they ended."""

from __future__ import annotations

import shlex

from rulekeep.adapters._hooks import dialogs, impostors
from rulekeep.adapters._hooks.events import Called, Calling, Outcome
from rulekeep.adapters._hooks.failing import unchecked_call
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.rules.reasons import grounds_for

_ASK_IN_CHAT = (
    "It waits for the user's approval. Do any other work first, then show them exactly what you want to "
    "do, and ask. After their yes, make exactly this call again."
)
_IF_UNANSWERED = (
    "(If nobody is there to answer, it stays queued, and the agent should carry on with other work.)"
)


def before(visit: Visit, call: Calling) -> Outcome:
    session, scene = visit.session, visit.scene
    impostors.expect(session, call.schedules)
    if visit.mode.name == "paused":
        return Outcome()
    call_id = f"{call.call_id}@{call.attempt}" if call.attempt else call.call_id
    decision = session.check(call.tool, call.args, call_id=call_id, agent=scene.agent, cwd=scene.cwd or None)
    if decision.verdict == "allow":
        return Outcome()
    watching = visit.mode.name == "watching"
    if decision.error:
        return unchecked_call(decision.error, stop=not watching)
    grounds = grounds_for(decision._objections, decision.verdict)
    if watching:
        would = "asked you about" if decision.verdict == "ask" else "stopped"
        return Outcome(notice=f"rulekeep only watches, and would have {would} this call. {grounds}")
    if not decision.approval:
        return Outcome(
            "deny", f"Stopped by rulekeep. {decision.reason}", grounds=f"Stopped a call. {grounds}"
        )
    if scene.attended is False:
        return _queued(visit, decision.approval, grounds)
    if not call.can_ask:
        return Outcome(
            "deny",
            f"Held by rulekeep. {grounds} {_ASK_IN_CHAT}",
            grounds=f"Held a call for your yes. {grounds}",
        )
    dialogs.opened(visit, call.call_id, decision.approval)
    return Outcome("ask", grounds if scene.attended else f"{grounds} {_IF_UNANSWERED}")


def _queued(visit: Visit, approval: str, grounds: str) -> Outcome:
    command = f"rulekeep approve {approval} --session {shlex.quote(visit.session.id)}"
    reason = (
        f"Held by rulekeep. {grounds} Nobody is there to approve it, so it is queued as {approval}. "
        "Do not try it again or another way. Carry on with other work, and say at the end what is waiting."
    )
    return Outcome("deny", reason, notice=f"Queued for you: `{command}` allows it." if visit.has_cli else "")


def after(visit: Visit, result: Called) -> None:
    session = visit.session
    dialogs.approved(visit, result.call_id, result.call)
    attempts = (mark.call_id for mark in reversed(session._workspace.look().marks) if mark.ok is None)
    if call_id := next((id for id in attempts if result.call_id in (id, id.rpartition("@")[0])), ""):
        session.record_result(call_id, ok=result.ok)
