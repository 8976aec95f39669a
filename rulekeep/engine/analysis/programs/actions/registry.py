"""The actions that a clause can name when a plain effect does not say enough."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation

Performer = Callable[[Invocation, Clause], None]


@dataclass(frozen=True, slots=True)
class Action:
    perform: Performer
    settings: frozenset[str]


ACTIONS: dict[str, Action] = {}


def action(name: str, settings: str = "") -> Callable[[Performer], Performer]:
    def register(perform: Performer) -> Performer:
        ACTIONS[name] = Action(perform, frozenset(settings.split()))
        return perform

    return register
