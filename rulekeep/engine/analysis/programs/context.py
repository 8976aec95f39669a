"""The state that analysis carries from one command of a call to the next."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from rulekeep.engine.analysis import locations, paths
from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.catalogue import Catalogue
from rulekeep.engine.analysis.programs.values import UNKNOWN, Hole, filled, pieces, sanitised
from rulekeep.engine.analysis.world import World
from rulekeep.rules.effects import Effect

Dialect = Literal["bash", "powershell", "cmd"]


class Outcome(NamedTuple):
    """What is known of a command once it has run."""

    output: str = UNKNOWN
    proven: frozenset[int] = frozenset()
    """The steps that have succeeded if the command has."""
    truth: bool | None = None
    """Whether it succeeds, where that is plain, as for `[ a = b ]`."""
    exits: bool = False


@dataclass(slots=True)
class Scope:
    """What one shell process remembers. A subshell gets a copy."""

    cwd: Path
    variables: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """A plain variable has one value, an array any number; `@` holds the positional parameters."""
    functions: dict[str, Callable[[Sequence[str], Context], Outcome]] = field(default_factory=dict)
    options: frozenset[str] = frozenset()
    folders: tuple[Path, ...] = ()
    """Where `popd` returns to."""

    def copy(self) -> Scope:
        return Scope(self.cwd, dict(self.variables), dict(self.functions), self.options, self.folders)


@dataclass(slots=True)
class Analysis:
    """What all the commands of one call share."""

    world: World
    catalogue: Catalogue
    run_source: Callable[[str, Context], Outcome]
    run_program: Callable[[Sequence[str], Context], Outcome]
    effects: list[Effect] = field(default_factory=list)
    selected: dict[str, str] = field(default_factory=dict)
    """What earlier commands switched to: a branch, a cluster context, a workspace."""
    written: dict[Path, str] = field(default_factory=dict)
    """The content of the files that earlier commands wrote."""
    temporary: list[str] = field(default_factory=list)
    """What `mktemp` made, which nobody misses once it is deleted."""
    steps: int = 0
    expanded: int = 0
    targets: int = 0

    def next_step(self) -> int:
        self.steps += 1
        if self.steps > limits.MAX_STEPS:
            raise limits.PastLimitError
        return self.steps - 1

    def count_expansion(self, size: int) -> None:
        self.expanded += size
        if self.expanded > limits.MAX_EXPANSION:
            raise limits.PastLimitError


class Context(NamedTuple):
    """The circumstances in which one command runs."""

    analysis: Analysis
    scope: Scope
    dialect: Dialect = "bash"
    stdin: str | None = None
    via: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    """Names of the contexts, hosts and profiles that the wrappers lead into."""
    step: int = 0
    after: frozenset[int] = frozenset()
    certain: bool = True
    machine: str = ""
    """The other machine that the command runs on."""
    container: str = ""
    nesting: int = 0
    scripts: tuple[str, ...] = ()
    """The scripts and targets being followed, outermost first."""

    @property
    def world(self) -> World:
        world = self.analysis.world
        return world if self.scope.cwd is world.cwd else replace(world, cwd=self.scope.cwd)

    def next_step(self) -> Context:
        return self._replace(step=self.analysis.next_step())

    def nested(self) -> Context:
        if self.nesting >= limits.MAX_NESTING:
            raise limits.PastLimitError
        return self._replace(nesting=self.nesting + 1)

    def subshell(self) -> Context:
        return self._replace(scope=self.scope.copy())

    def following(self, steps: frozenset[int]) -> Context:
        return self._replace(after=self.after | steps) if steps else self

    def record(self, effects: Iterable[Effect]) -> None:
        for effect in effects:
            own = effect.facts.get("via")
            via = tuple(dict.fromkeys((*self.via, *own))) if own else self.via
            self.analysis.effects.append(
                effect.but(
                    facts={**effect.facts, "via": via} if via else effect.facts,
                    certain=effect.certain and self.certain,
                    step=self.step,
                    after=self.after,
                )
            )

    def variable(self, name: str) -> str | None:
        values = self.scope.variables.get(name)
        return self.analysis.selected.get(name) if values is None else " ".join(values)

    def locate(self, path: str) -> Path:
        """The absolute form of a path, with its links unresolved."""
        return Path(self._location(path))

    def _location(self, path: str) -> str:
        return locations.locate(path, self.scope.cwd, self.analysis.world)

    def is_folder(self, path: str) -> bool:
        return not self.machine and locations.is_folder(self._location(path))

    def exists(self, path: str) -> bool:
        return not self.machine and locations.exists(self._location(path))

    def read(self, path: str) -> str | None:
        """A small file's text, as the commands so far would leave it."""
        if self.machine:
            return None
        if (written := self.analysis.written) and (file := self.locate(path)) in written:
            return written[file]
        text = paths.read_small(path, self.world)
        return None if text is None else sanitised(text)

    def reveal(self, value: str) -> str:
        """The value with the content of files put in, for something that runs or sends it."""
        return "".join(self._content(part) if isinstance(part, Hole) else part for part in pieces(value))

    def _content(self, hole: Hole) -> str:
        text = self.read(hole.file) if hole.file else None
        return str(hole) if text is None else text

    def content_of(self, path: str) -> str:
        """Stands for what a program reads from `path`, where `-` is its input."""
        if path in ("-", "/dev/stdin"):
            return UNKNOWN if self.stdin is None else self.stdin
        return str(Hole(file=os.path.normpath(self._location(filled(path, "…")))))
