"""Carrying out one clause of a catalogue entry. Importing the modules here registers their actions."""

from __future__ import annotations

from rulekeep.engine.analysis.programs.actions import (  # noqa: F401
    builtins,
    databases,
    files,
    git,
    guesses,
    network,
    output,
    packages,
    recipes,
    scripts,
    searches,
    wrappers,
)
from rulekeep.engine.analysis.programs.actions.plain import plain_effect, settings_of
from rulekeep.engine.analysis.programs.actions.registry import ACTIONS
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.errors import UsageError, suggest
from rulekeep.rules.effects import EFFECTS


def perform(call: Invocation, clause: Clause) -> None:
    (ACTIONS[clause.action].perform if clause.action in ACTIONS else plain_effect)(call, clause)


def check_clause(clause: Clause) -> None:
    name = clause.action
    if name not in ACTIONS and name not in EFFECTS:
        raise UsageError(f'unknown effect or action "{name}"; {suggest(name, [*EFFECTS, *ACTIONS])}')
    allowed = ACTIONS[name].settings if name in ACTIONS else settings_of(name)
    for setting in clause.settings.keys() - allowed:
        remedy = suggest(setting, allowed) if allowed else "leave it out"
        raise UsageError(f'"{name}" has no setting "{setting}"; {remedy}')
