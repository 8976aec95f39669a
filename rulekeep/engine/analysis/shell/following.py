"""Following one call from its text to the finished list of effects."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from rulekeep.engine.analysis.programs.catalogue import Catalogue
from rulekeep.engine.analysis.programs.context import Analysis, Context, Dialect, Outcome, Scope
from rulekeep.engine.analysis.programs.dispatch import run_program
from rulekeep.engine.analysis.programs.limits import PastLimitError
from rulekeep.engine.analysis.programs.secrets import secrets_in
from rulekeep.engine.analysis.programs.values import sanitised
from rulekeep.engine.analysis.shell.interpreter import run_source
from rulekeep.engine.analysis.shell.skim import skim
from rulekeep.engine.analysis.world import World
from rulekeep.rules.effects import Effect


def follow(
    command: str | Sequence[str], world: World, catalogue: Catalogue, dialect: Dialect
) -> list[Effect]:
    analysis = Analysis(world, catalogue, run_source, run_program)
    known = _known_variables(world.home, world.project, world.rulekeep_home, tempfile.gettempdir())
    context = Context(analysis, Scope(world.cwd, dict(known)), dialect)
    argv = [sanitised(word) for word in ([command] if isinstance(command, str) else command)]
    outcome = Outcome()
    try:
        if isinstance(command, str):
            outcome = run_source(argv[0], context)
        elif argv:
            outcome = run_program(argv, context.next_step())
    except (PastLimitError, RecursionError):
        skim(" ".join(argv), context._replace(step=analysis.steps))
    if printed := [Effect("secret.print", {"name": (name,)}) for name in secrets_in(outcome.output, world)]:
        context._replace(step=max(analysis.steps - 1, 0)).record(printed)
    return [
        effect.but(
            decisive=effect.step in outcome.proven, certain=effect.certain and not _is_hostless(effect)
        )
        for effect in _distinct(analysis.effects)
    ]


def _is_hostless(effect: Effect) -> bool:
    """A request to whatever host a program's settings name. An allow list asks, and a block list does not."""
    return effect.name == "net.request" and "host" not in effect.facts and "host" not in effect.unknown


@lru_cache(maxsize=32)
def _known_variables(home: Path, project: Path, ours: Path, temporary: str) -> Mapping[str, tuple[str, ...]]:
    """The agent's own environment cannot be seen, but these follow from where it runs."""
    values = dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    values |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), temporary)
    values |= dict.fromkeys(("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"), str(project))
    values |= {"RULEKEEP_HOME": str(ours), "XDG_CONFIG_HOME": str(home / ".config")}
    values |= {"NULL": "$null", "TRUE": "$true", "FALSE": "$false"}
    return {name: (value,) for name, value in values.items()}


def _distinct(effects: list[Effect]) -> list[Effect]:
    """Of two effects that differ only in certainty, the certain one stays."""
    if len({(effect.name, effect.step) for effect in effects}) == len(effects):
        return effects
    kept: dict[object, Effect] = {}
    for effect in effects:
        key = (
            effect.name,
            effect.step,
            effect.command,
            effect.text,
            effect.unknown,
            *sorted(effect.facts.items()),
        )
        if key not in kept or effect.certain:
            kept[key] = effect
    return list(kept.values())
