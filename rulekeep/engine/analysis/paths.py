"""The effects of one operation on one path: through links and globs, and beneath folders."""

from __future__ import annotations

import fnmatch
import os
import posixpath
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from rulekeep.engine.analysis import walk
from rulekeep.engine.analysis.locations import (
    PLACES,
    below,
    exists,
    joined,
    locate,
    normalised,
    real,
    spellings,
)
from rulekeep.engine.analysis.own_files import own_changes
from rulekeep.engine.analysis.walk import Filter
from rulekeep.engine.analysis.watches import watch_of, watches
from rulekeep.engine.analysis.world import World
from rulekeep.engine.textfile import decode_leniently
from rulekeep.rules.effects import Effect, includes

MAX_FILE_BYTES = 256 * 1024
MAX_GLOB_MATCHES = 200
"""Beyond this many matches, a glob stands for itself and for the matches that a rule watches."""

_ON_THE_LINK = frozenset({"file.delete", "file.move", "git.add"})
_ON_THE_WHOLE_TREE = frozenset({"file.delete", "file.move", "file.chmod"})
_DEVICE = re.compile("|".join(map(fnmatch.translate, PLACES["devices"])), re.IGNORECASE)


def file_effects(
    name: str,
    path: str,
    world: World,
    *,
    recursive: bool = False,
    glob: bool = False,
    text: str = "",
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
) -> list[Effect]:
    """The effect `name` on everything that `path` reaches.

    `file.write` becomes `file.create` or `file.modify`, by whether the file exists. `exclude` and
    `include` narrow a recursive operation.
    """
    if not path or is_device(path):
        return []
    absolute = joined(path, world.cwd, world)
    named = normalised(absolute, world)
    if ".." not in path and is_device(named):
        return []
    writes = includes("file.write", name)
    unnoticed = name in world.unnoticed and not writes
    world = world.unwatched if unnoticed else world
    narrowed = Filter.of(exclude, include) if (recursive or name == "file.move") and not unnoticed else None
    globbed = glob and len(path) <= walk.LONGEST_GLOB and walk.has_wildcard(path)
    links = {} if unnoticed else watches(world).placed.links(world)
    reached: dict[str, bool] = {}
    for match, certain in _matches(absolute, world).items() if globbed else [(absolute, True)]:
        reached[locate(match, world.cwd, world) if globbed else named] = certain
        for alias in _aliases(match, links, world, follow=name not in _ON_THE_LINK):
            reached[alias] = certain
    if narrowed:
        for root, certain in list(reached.items()):
            for location, sure in walk.watched_beneath(root, narrowed, world).items():
                reached.setdefault(location, certain and sure)
    spelt = _spellings_for_writing if writes else spellings
    effects = [
        Effect(_by_existence(name, location), {"path": spelt(location, world)}, text=text, certain=sure)
        for location, sure in reached.items()
    ]
    if writes:
        effects += own_changes(reached, narrowed if name in _ON_THE_WHOLE_TREE else None, world)
    return effects


def read_small(path: str, world: World) -> str | None:
    """The text of a regular file of at most `MAX_FILE_BYTES`, or else None."""
    location = joined(path, world.cwd, world)
    if not exists(location):
        return None
    try:
        status = os.stat(location)  # noqa: PTH116 - building a `Path` takes longer than reading the file.
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return None
        with open(location, "rb", buffering=0) as file:  # noqa: PTH123
            return decode_leniently(file.read(status.st_size or MAX_FILE_BYTES))
    except OSError:
        return None


def is_device(path: str) -> bool:
    return ".." not in path and _DEVICE.match(path) is not None


def _spellings_for_writing(location: str, world: World) -> tuple[str, ...]:
    """A scratch copy such as `/tmp/setup.cfg` lies outside, but is not the project's `setup.cfg`."""
    spelt = spellings(location, world)
    if not _is_scratch(location, world):
        return spelt
    *others, relative = spelt
    naming = (watch_of(p, world) for p in world.watched.matching(relative) if p != "../**")
    return spelt if any(not watch.floats for watch in naming) else (*others, "../…")


def _is_scratch(location: str, world: World) -> bool:
    """Whether it lies in a folder for temporary files, apart from the project and the home folder."""
    if below(location, world.project_location) is not None:
        return False
    for folder in (*PLACES["temporary"], Path(tempfile.gettempdir()).as_posix()):
        if inner := below(location, folder):
            top = f"{folder}/{inner.partition('/')[0]}"
            return all(below(own.as_posix(), top) is None for own in (world.project, world.home))
    return False


def _by_existence(name: str, location: str) -> str:
    if name not in ("file.write", "file.overwrite"):
        return name
    if not exists(location):
        return "file.create"
    return "file.modify" if name == "file.write" else name


def _matches(glob: str, world: World) -> dict[str, bool]:
    """What a glob stands for, each with whether that is certain."""
    location = locate(glob, world.cwd, world)
    if "/**" in location:
        base, _, tail = location.partition("/**")
        narrowed = Filter.of([] if "/." in tail else [".*"], [f"**{tail}"])
        found = {location: True}
        for root in walk.expand(base)[:MAX_GLOB_MATCHES] or [base]:
            found |= walk.watched_beneath(real(root, world), narrowed, world)
        return found
    matches = walk.expand(glob)
    if not matches:
        return {location: True} | dict.fromkeys(walk.watched_matches(location, world), False)
    if len(matches) > MAX_GLOB_MATCHES:
        watched = (match for match in matches[MAX_GLOB_MATCHES:] if is_watched(match, world))
        leading = filter(exists, walk.watched_matches(location, world))
        matches = [*matches[:MAX_GLOB_MATCHES], location, *leading, *list(watched)[:MAX_GLOB_MATCHES]]
    return dict.fromkeys(matches, True)


def is_watched(path: str, world: World) -> bool:
    """Whether a rule in force names the path."""
    return bool(world.watched.matching(*spellings(locate(path, world.cwd, world), world)))


def _aliases(path: str, links: Mapping[str, str], world: World, *, follow: bool) -> Iterator[str]:
    """The location as it really is, and as any watched link to it is named."""
    if follow or (last := posixpath.basename(path)) in ("", ".", ".."):
        target = real(path, world)
    else:
        target = posixpath.join(real(posixpath.dirname(path), world), last)
    yield target
    for link, linked in links.items():
        if (rest := below(target, linked)) is not None:
            yield posixpath.join(link, rest).rstrip("/")
