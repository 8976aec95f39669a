"""The path patterns of the rules in force, laid over the disk."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile
from weakref import WeakKeyDictionary

from rulekeep.engine.analysis.landmarks import Landmarks
from rulekeep.engine.analysis.locations import locate
from rulekeep.engine.analysis.world import World
from rulekeep.rules.sieve import PathPatterns, Sieve


@dataclass(frozen=True, slots=True, order=True)
class Watch:
    """A rule's path pattern, split where its wildcards begin."""

    pattern: str
    prefix: str
    """The location of the part without wildcards. A floating pattern is tried in the project's root."""
    rest: tuple[str, ...]
    floats: bool

    @property
    def sample(self) -> str:
        """A location that the pattern matches."""
        return posixpath.join(self.prefix, *(part for part in self.rest if part != "**"))

    @property
    def name(self) -> str:
        """A glob for the name of what the pattern matches."""
        return posixpath.basename(self.sample)


class Watches:
    def __init__(self, world: World) -> None:
        project = world.project_location
        every = [watch_of(pattern, world) for pattern in world.watched if not pattern.startswith("!")]
        self.floating = [watch for watch in every if watch.floats]
        self.floating_by_name = by_name(self.floating)
        placed = (w for w in every if not (w.floats and w.rest and w.prefix == project))
        self.placed = Landmarks(((watch.prefix, watch) for watch in placed), project)
        """Those that name some location, as `*.pem` does not."""


_LAID_OUT = WeakKeyDictionary[PathPatterns, dict[tuple[str, str], Watches]]()


def watches(world: World) -> Watches:
    """Worked out once, and kept for as long as the rules stay the same."""
    known, place = _LAID_OUT.setdefault(world.watched, {}), (world.project_location, world.home_location)
    return known.get(place) or known.setdefault(place, Watches(world))


def watch_of(pattern: str, world: World) -> Watch:
    plain = pattern.replace("\\", "/").rstrip("/") or "/"
    floats = plain.startswith("**/") or ("/" not in plain and plain not in (".", "..", "~"))
    parts = plain.removeprefix("**/").removesuffix("/**").split("/")
    literal = list(takewhile(lambda part: "*" not in part and "?" not in part, parts))
    prefix = locate("/".join([*literal, ""]), world.project, world)
    return Watch(pattern, prefix, tuple(parts[len(literal) :]), floats)


def by_name(wanted: Iterable[Watch]) -> Sieve[Watch]:
    sieve = Sieve[Watch]()
    for watch in wanted:
        sieve.add([watch.name], watch)
    return sieve
