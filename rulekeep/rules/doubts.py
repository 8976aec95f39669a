"""Leave that is in doubt lifts nothing, and the user is told which rules it would have lifted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rulekeep.rules import directives as d
from rulekeep.rules import turns
from rulekeep.rules.conversation import Desk
from rulekeep.rules.policies import Halt

_WHOLLY = ("revoked", "suspended")


def settle(desk: Desk, reading: d.Reading) -> None:
    """Settle the turn, less any leave that is in doubt."""
    believed = reading.directives
    if reading.doubt and _overreaches(tried := _tried(desk, believed), reading.doubt):
        believed = _without_leave(believed, tried)
    all_of_it = (*reading.directives, *reading.withheld)
    at_stake = _loosened(_tried(desk, all_of_it)) if believed != all_of_it else set()
    turns.settle(desk, believed)
    at_stake -= {event.rule.id for event in desk.book.events} | _loosened(desk)
    if kept := [rule for rule in desk.book.in_force() if rule.id in at_stake]:
        desk.tell("doubted", rules=kept)


def _tried(desk: Desk, directives: Sequence[d.Directive]) -> Desk:
    draft = desk.draft()
    turns.settle(draft, directives)
    return draft


def _overreaches(tried: Desk, doubt: d.Doubt) -> bool:
    """Leave in part is understood if it made an exception, or a new rule for what it keeps back."""
    if doubt == "all":
        return bool(_loosened(tried))
    kinds = {event.kind for event in tried.book.events if event.is_chosen and event.rule.policies}
    return bool(kinds) and kinds.issubset(_WHOLLY)


def _loosened(desk: Desk) -> set[str]:
    """The rules that the turn has loosened. A halt ends at any instruction, and needs no leave."""
    kinds = (*_WHOLLY, "excepted", "expired")
    changed = (event.rule for event in desk.book.events if event.is_chosen and event.kind in kinds)
    granted = (rule for notice in desk.notices if notice.kind == "granted" for rule in notice.rules)
    return {rule.id for rule in (*changed, *granted) if Halt() not in rule.policies}


def _without_leave(directives: Sequence[d.Directive], tried: Desk) -> tuple[d.Directive, ...]:
    """What is left permits nothing, and the words of the leave do not become a reminder."""
    stated = {span for event in tried.book.events for span in event.rule.spans}
    left: list[d.Directive] = []
    for said in directives:
        if isinstance(said, d.Request):
            left.append(replace(said, actions=()))
        elif isinstance(said, d.State):
            left += [said] if said.draft.policies or stated.issuperset(said.draft.spans) else []
        elif not d.loosens(said) or (isinstance(said, d.Amendment) and said.rule.ids):
            left.append(said)
    return tuple(left)
