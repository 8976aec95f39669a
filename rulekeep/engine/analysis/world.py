"""What call analysis is given: the call, and the surroundings it would run in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rulekeep.rules.sieve import PathPatterns


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    args: Mapping[str, Any]
    annotations: Mapping[str, Any] = field(default_factory=dict)
    """MCP tool annotations, such as `readOnlyHint` and `destructiveHint`."""
    declared: tuple[str, ...] = ()
    """Effect names that replace the ones inferred from the tool's name. Facts still come from `args`."""


@dataclass(frozen=True, slots=True)
class World:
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
