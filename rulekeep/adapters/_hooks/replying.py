"""The agent's final reply: sending it back while it breaks a rule, a few times at most."""

from __future__ import annotations

from rulekeep.adapters._hooks import impostors
from rulekeep.adapters._hooks.events import Outcome, Replied
from rulekeep.adapters._hooks.payloads import digest
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.engine.reply_check import RETRIES

_SO_FAR = "replies so far"


def replied(visit: Visit, reply: Replied) -> Outcome:
    session = visit.session
    impostors.expect(session, reply.schedules)
    if visit.scene.agent or not reply.text.strip():
        return Outcome()
    text = _new_part(visit, reply.text) if reply.cumulative else reply.text
    if reply.interim or visit.mode.name == "paused":
        session.observe_assistant(text)
        return Outcome()
    watching = visit.mode.name == "watching"
    decision = session.check_reply(text, retries=0 if watching else RETRIES)
    if decision.retry:
        return Outcome("deny", impostors.FEEDBACK + decision.reason)
    if decision.verdict == "allow":
        return Outcome()
    why = "rulekeep only watches" if watching else f"rulekeep gave up after {RETRIES} retries"
    return Outcome(notice=f"This reply breaks {', '.join(decision.rules)}; {why}.")


def _new_part(visit: Visit, replies: str) -> str:
    earlier = visit.session._update_memo(_SO_FAR, lambda _: f"{len(replies)} {digest(replies)}")
    length, _, mark = earlier.partition(" ")
    old, new = replies[: int(length or 0)], replies[int(length or 0) :]
    return new.lstrip("\n") if new.strip() and digest(old) == mark else replies


def forget_rejected(visit: Visit) -> None:
    visit.session._update_memo(_SO_FAR, lambda _: "")
