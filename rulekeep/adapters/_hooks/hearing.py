"""What the user says: passing it to the session, and telling both sides what it changed."""

from __future__ import annotations

from collections.abc import Iterable

from rulekeep.adapters._hooks import dialogs, impostors, lineage, replying, restating
from rulekeep.adapters._hooks.events import Outcome, Prompted, joined
from rulekeep.adapters._hooks.payloads import digest
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.engine.session import BaseSession
from rulekeep.rules.receipts import Change

_MOST_RECEIPTS = 8


def prompted(visit: Visit, prompt: Prompted) -> Outcome:
    session = visit.session
    if not prompt.human or visit.scene.agent or impostors.is_impostor(session, prompt.text):
        return Outcome(context=restating.owed(visit))
    changed_elsewhere = restating.are_news(visit)
    changes = session.observe(prompt.text, turn_id=_turn_id(session, prompt))
    dialogs.dismissed(visit)
    replying.forget_rejected(visit)
    if lineage.seeks_parent(visit):  # The turn is read again, with its receipts, once the parent is known.
        return Outcome()
    rules = restating.restate(visit) if changed_elsewhere else restating.owed(visit)
    receipts = _receipts(visit, changes)
    invitation = session.invitation(command=visit.has_cli)
    return Outcome(
        context=joined(rules, _for_the_agent(visit, receipts), *_approvals(session), invitation),
        notice=joined(receipts, lineage.left_behind(visit)),
    )


def answered(visit: Visit, answers: Iterable[tuple[str, str]]) -> Outcome:
    """The user's answers to the questions that a tool put to them count as turns."""
    changes: list[Change] = []
    for question, answer in answers:
        visit.session.observe_assistant(question)
        changes += visit.session.observe(answer)
    receipts = _receipts(visit, changes)
    return Outcome(context=_for_the_agent(visit, receipts), notice=receipts)


def _turn_id(session: BaseSession, prompt: Prompted) -> str:
    """Equal only for the very same message as the last: one id can cover "don't", "do" and "don't"."""
    if not prompt.turn_id:
        return ""
    message, conversation = digest(prompt.turn_id, prompt.text), session._workspace.look().conversation
    last = "".join(conversation.heard[-1:])
    return last if last.startswith(message) else f"{message} {conversation.turn}"


def _receipts(visit: Visit, changes: list[Change]) -> str:
    restating.note_as_told(visit)
    lines = [change.receipt for change in changes[:_MOST_RECEIPTS]]
    if len(changes) > _MOST_RECEIPTS:
        lines.append(f"{len(changes) - _MOST_RECEIPTS} more changes; `rulekeep log` lists them.")
    if lines and visit.mode.name in ("paused", "watching"):
        lines.append(visit.mode.describe())
    return joined(*lines)


def _for_the_agent(visit: Visit, receipts: str) -> str:
    """It may still have a lifted rule in its context, and would keep to that."""
    return f"rulekeep has told the user:\n{receipts}" if receipts and visit.shows_notices else ""


def _approvals(session: BaseSession) -> list[str]:
    """The calls that were approved one by one, as on the command line, and have yet to run."""
    desk = session._workspace.look()
    granted = {call for grant in desk.grants if not grant.actions for call in grant.calls}
    return [
        f"The user has approved {call.id}. Exactly this call may now run, once: {call.tool}: {call.summary}"
        for call in desk.stopped.values()
        if call.status == "approved" and call.fingerprint in granted
    ]
