"""Saying the rules again to an agent that has lost them, or has never heard them."""

from __future__ import annotations

from rulekeep.adapters._hooks.events import Requesting
from rulekeep.adapters._hooks.payloads import digest
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.rules.render import BUDGET

_ROOM = 7000
"""The most bytes that the rules take."""
_REPEATS = 3
"""How often they are said after a compaction in the background, whose end no event tells."""
_TOLD, _SUMMARY = "rules told", "summary"


def rules_text(visit: Visit) -> str:
    """Rules get more room than usual if they need it. Remarks do not."""
    session = visit.session
    crowded = sum(len(rule.words) + 20 for rule in session.rules()) > BUDGET - 500
    text = session.render(budget=_ROOM if crowded else BUDGET)
    while (size := len(text.encode())) > _ROOM:
        text = session.render(budget=len(text) * _ROOM // size)
    return text


def restate(visit: Visit) -> str:
    """The rules, if this answer can carry them. If not, they are owed to this agent."""
    if not visit.informs:
        visit.session._update_memo(_debt(visit), lambda times: times or "1")
        return ""
    if visit.session._memo(_debt(visit)) and not (visit.is_compacting and visit.is_compacting()):
        visit.session._update_memo(_debt(visit), lambda times: str(int(times or 1) - 1 or ""))
    note_as_told(visit)
    return rules_text(visit)


def compacted(visit: Visit) -> str:
    visit.session.record_compaction()
    if visit.is_compacting:
        visit.session._update_memo(_debt(visit), lambda _: str(_REPEATS))
    return restate(visit)


def requested(visit: Visit, request: Requesting) -> str:
    if request.summary:
        summary = digest(request.summary)
        if visit.session._update_memo(_SUMMARY, lambda _: summary) != summary:
            visit.session.record_compaction()
    note_as_told(visit)
    return rules_text(visit)


def owed(visit: Visit) -> str:
    """The rules, if they are owed to this agent and this answer can carry them."""
    return restate(visit) if visit.informs and visit.session._memo(_debt(visit)) else ""


def are_news(visit: Visit) -> bool:
    """Whether the rules were changed outside the conversation, as on the command line."""
    return visit.session._memo(_TOLD) != _state(visit)


def note_as_told(visit: Visit) -> None:
    if not visit.scene.agent:
        state = _state(visit)
        visit.session._update_memo(_TOLD, lambda _: state)


def _state(visit: Visit) -> str:
    rules = [(rule.id, rule.words) for rule in visit.session.rules()]
    return digest(rules) if rules else ""


def _debt(visit: Visit) -> str:
    return f"rules owed {visit.scene.agent}"
