"""Whether a write reaches rulekeep's own files, or the settings in which a host is told to run it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rulekeep.engine.analysis import walk
from rulekeep.engine.analysis.landmarks import Landmarks
from rulekeep.engine.analysis.locations import PLACES, below, exists, spellings
from rulekeep.engine.analysis.walk import Filter
from rulekeep.engine.analysis.world import World
from rulekeep.rules.effects import Effect

_SQLITE_COMPANIONS = ("", "-wal", "-shm", "-journal")


def own_changes(reached: Iterable[str], recursion: Filter | None, world: World) -> list[Effect]:
    """A `rulekeep.change` if one of the locations is such a file or, with `recursion`, holds one."""
    own = _places_in(world)
    linked = own.landmarks.links(world).values()
    folders = (*own.folders, *(f"{place.casefold()}/" for place in linked)) if linked else own.folders
    for location in reached:
        within = f"{location.casefold()}/".startswith(folders)
        above = recursion is not None and any(
            below(place, location)
            and exists(place)
            and recursion.takes(walk.names_from(location, place, world))
            for place in (*own.locations, *linked)
        )
        if within or above:
            return [Effect("rulekeep.change", {"path": spellings(location, world)})]
    return []


class _Places(NamedTuple):
    locations: frozenset[str]
    folders: tuple[str, ...]
    """The locations as prefixes, without letter case."""
    landmarks: Landmarks[str]


_KNOWN = WeakKeyDictionary[World, _Places]()


def _places_in(world: World) -> _Places:
    return _KNOWN.get(world) or _KNOWN.setdefault(
        world, _places(world.project, world.cwd, world.home, world.rulekeep_home, world.protected)
    )


@lru_cache(maxsize=64)
def _places(project: Path, cwd: Path, home: Path, ours: Path, protected: tuple[Path, ...]) -> _Places:
    bases = {project.as_posix(), cwd.as_posix(), home.as_posix()}
    places = {posixpath.join(base, name) for base in bases for name in PLACES["hook_settings"]}
    places |= {file.as_posix() + suffix for file in protected for suffix in _SQLITE_COMPANIONS}
    if not project.is_relative_to(ours):
        places.add(ours.as_posix())
    landmarks = Landmarks(((place, place) for place in places), project.as_posix())
    return _Places(frozenset(places), tuple(f"{place.casefold()}/" for place in places), landmarks)
