"""What call analysis is given: the call, and the surroundings it would run in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rulekeep.rules.sieve import PathPatterns
from rulekeep.rules.value import value

_NOTHING = PathPatterns()


@value
class Call:
    tool: str
    args: Mapping[str, Any]
    annotations: Mapping[str, Any] = field(default_factory=dict)
    """MCP tool annotations, such as `readOnlyHint` and `destructiveHint`."""
    declared: tuple[str, ...] = ()
    """Effect names that replace the ones inferred from the tool's name. Facts still come from `args`."""


@dataclass(frozen=True, eq=False)
class World:
    """It says nothing of what is on the disk, so one serves many calls, and can key what follows from it."""

    project: Path
    """The folder that relative path patterns are anchored at."""
    cwd: Path
    home: Path
    rulekeep_home: Path
    """Holds the default store and the user's own catalogue."""
    watched: PathPatterns = field(default_factory=PathPatterns)
    """The path patterns of the rules in force, to be looked for beneath a folder that a call names."""
    protected: tuple[Path, ...] = ()
    """The session's store and rules file, and the installed hooks. Changing one is a `rulekeep.change`."""
    unnoticed: frozenset[str] = frozenset()
    """The effects that no rule in force is about. For a read among them, nothing is looked for."""
    branch: str | None = None
    """For a call in the past: the project's git branch at that time, or "" if that is not known."""

    @cached_property
    def project_location(self) -> str:
        return self.project.as_posix()

    @cached_property
    def home_location(self) -> str:
        return self.home.as_posix()

    @cached_property
    def unwatched(self) -> World:
        return replace(self, watched=_NOTHING)
