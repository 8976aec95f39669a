"""What a shell command would do. Commands are parsed and followed, never run."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from rulekeep.engine.analysis.locations import exists
from rulekeep.engine.analysis.programs.catalogue import Catalogue
from rulekeep.engine.analysis.programs.context import Dialect
from rulekeep.engine.analysis.programs.entries import parse_entry
from rulekeep.engine.analysis.programs.own_catalogue import read_catalogue
from rulekeep.engine.analysis.shell.examples import example_failures
from rulekeep.engine.analysis.shell.following import follow
from rulekeep.engine.analysis.world import World
from rulekeep.errors import UsageError
from rulekeep.rules.effects import Effect

__all__ = ["shell_effects"]

_SHIPPED = Catalogue()


def shell_effects(command: str | Sequence[str], world: World, *, dialect: Dialect = "bash") -> list[Effect]:
    """The effects of a command line, or of an argv list.

    Raises `UsageError` only if the user's own catalogue is broken.
    """
    location = f"{world.rulekeep_home}/catalogue.toml"
    if not (exists(location) and (path := Path(location)).exists()):
        return follow(command, world, _SHIPPED, dialect)
    status = path.stat()
    return follow(command, world, _own_catalogue(path, status.st_mtime_ns, status.st_size), dialect)


@lru_cache(maxsize=8)
def _own_catalogue(path: Path, *_version: int) -> Catalogue:
    tables = read_catalogue(path)
    catalogue = Catalogue(tables)
    for name, table in tables.items():
        for failure in example_failures(parse_entry(name, table), catalogue):
            raise UsageError(f"{path}, entry [{name}]: {failure}; correct the entry or the example")
    return catalogue
