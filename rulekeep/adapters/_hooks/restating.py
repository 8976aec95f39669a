"""Saying the rules again to an agent that has lost them, or has never heard them."""

from __future__ import annotations

from rulekeep.adapters._hooks.payloads import digest
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.rules.render import BUDGET

ROOM = 9000
"""The most bytes of context in one answer. Above about 10,000, hosts cut it without a word."""
_ROOM_FOR_RULES = 7000
_TOLD = "rules told"


def rules_text(visit: Visit) -> str:
    text = visit.session.render(budget=_ROOM_FOR_RULES if _are_crowded(visit) else BUDGET)
    budget = len(text)
    while (size := len(text.encode())) > _ROOM_FOR_RULES:
        budget = min(budget - 1, budget * _ROOM_FOR_RULES // size)
        text = visit.session.render(budget=budget)
    return text


def _are_crowded(visit: Visit) -> bool:
    """Rules get more room than usual if they need it. Remarks do not."""
    return sum(len(rule.words) + 20 for rule in visit.session.rules()) > BUDGET // 2


def restate(visit: Visit) -> str:
    """The rules, if this answer can carry them. If not, they are owed to this agent."""
    if not visit.informs:
        visit.session._update_memo(_debt(visit), lambda _: "yes")
        return ""
    if not (visit.is_compacting and visit.is_compacting()):
        visit.session._update_memo(_debt(visit), lambda _: "")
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
