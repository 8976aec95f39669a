"""Running the examples of a catalogue entry: `rm -r old => file.delete=old !file.read`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rulekeep.engine.analysis.programs.catalogue import Catalogue
from rulekeep.engine.analysis.programs.context import Dialect
from rulekeep.engine.analysis.programs.entries import Entry
from rulekeep.engine.analysis.shell.following import follow
from rulekeep.engine.analysis.world import World
from rulekeep.errors import suggest
from rulekeep.rules.effects import EFFECTS, Effect, includes

_NOWHERE = Path("/nonexistent")
_WORLD = World(_NOWHERE / "project", _NOWHERE / "project", _NOWHERE / "home", _NOWHERE / "rulekeep")


def example_failures(entry: Entry, catalogue: Catalogue) -> Iterator[str]:
    """Examples run in an empty project. Those of a PowerShell command are PowerShell."""
    dialect: Dialect = (
        "powershell" if entry.style == "powershell" else "cmd" if entry.style == "dos" else "bash"
    )
    for example in entry.examples:
        command, _, expectations = example.rpartition(" => ")
        effects = follow(command, _WORLD, catalogue, dialect)
        for expectation in expectations.split():
            name, _, value = expectation.removeprefix("!").partition("=")
            if name not in EFFECTS:
                yield f'the example "{command}" names the unknown effect "{name}" ({suggest(name, EFFECTS)})'
            elif any(_meets(effect, name, value) for effect in effects) == expectation.startswith("!"):
                found = ", ".join(sorted({effect.name for effect in effects}))
                yield f'the example "{command}" expects {expectation}, but has {found}'


def _meets(effect: Effect, name: str, value: str) -> bool:
    spellings = {spelling for values in effect.facts.values() for spelling in values}
    return includes(name, effect.name) and (not value or value in spellings)
