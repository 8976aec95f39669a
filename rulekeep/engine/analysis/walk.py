"""What a glob or a recursive operation reaches, as far as a rule cares."""

from __future__ import annotations

import fnmatch
import os
import posixpath
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, KeysView, Sequence
from functools import lru_cache
from itertools import islice

from rulekeep.engine.analysis.locations import PLACES, below, exists, is_folder, spellings
from rulekeep.engine.analysis.watches import Watch, by_name, watches
from rulekeep.engine.analysis.world import World
from rulekeep.rules.patterns import glob_matches, path_matches
from rulekeep.rules.value import value

MAX_ENTRIES = 20_000
"""How many names one walk or one glob looks at."""
MAX_HITS = 100
"""How many files are reported for one pattern."""

MAX_GLOBS = 500
"""How many include or exclude globs are honoured."""
LONGEST_GLOB = 1000

_WILDCARDS = re.compile(r"\[.*\]|[*?/\\]")
_BRACES = re.compile(r"\{([^{}]*)\}")
_UNWALKED = frozenset(PLACES["unwalked"])
_CACHES = frozenset(PLACES["caches"])


@value
class Filter:
    """The globs that narrow a recursive operation, read as in `.gitignore`."""

    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()

    @classmethod
    def of(cls, exclude: Iterable[str], include: Iterable[str]) -> Filter:
        """Past the bounds, globs are dropped so that the operation reaches more, never less."""
        if not (exclude or include):
            return cls()
        excluded = [glob for glob in islice(exclude, MAX_GLOBS) if len(glob) <= LONGEST_GLOB]
        included = list(include)
        bounded = len(included) <= MAX_GLOBS and all(len(glob) <= LONGEST_GLOB for glob in included)
        return cls(_without_braces(excluded), _without_braces(included) if bounded else ())

    def skips(self, names: Sequence[str]) -> bool:
        """The last glob that matches decides; one that starts with `!` takes the path back in."""
        hits = (glob for glob in reversed(self.exclude) if _names(glob.removeprefix("!"), names))
        return not next(hits, "!").startswith("!")

    def takes(self, names: Sequence[str]) -> bool:
        included = not self.include or any(_names(glob, names) for glob in self.include)
        return included and not self.skips(names)


@lru_cache(maxsize=4 * MAX_GLOBS)
def _longest_literal(glob: str) -> str:
    return max(_WILDCARDS.split(glob.removeprefix("./").casefold()), key=len)


def _names(glob: str, names: Sequence[str]) -> bool:
    """A glob without a slash is only about what lies beneath the root, which is the first name."""
    if _longest_literal(glob) not in names[-1].casefold():
        return False
    names = names if "/" in glob.rstrip("/") else names[:1]
    if "[" in glob and fnmatch.fnmatch(posixpath.basename(names[0]), posixpath.basename(glob)):
        return True
    anywhere = f"*{glob}" if glob.startswith("*/") else glob
    return any(path_matches(anywhere, name) for name in names)


def _without_braces(globs: Iterable[str]) -> tuple[str, ...]:
    pending, done = deque(globs), list[str]()
    while pending:
        glob = pending.popleft()
        if (braces := _BRACES.search(glob)) and len(pending) + len(done) < MAX_HITS:
            head, tail = glob[: braces.start()], glob[braces.end() :]
            pending.extendleft(head + choice + tail for choice in braces[1].split(","))
        elif glob:
            done.append(glob)
    return tuple(done)


def watched_beneath(root: str, narrowed: Filter, world: World) -> dict[str, bool]:
    """The watched locations beneath `root`, each with whether it is certain to be reached."""
    found: dict[str, bool] = {}
    if exists(root) and not is_folder(root):
        return found
    known = watches(world)
    around = [watch for watch in known.placed.down_to(root) if watch.rest and not watch.floats]
    walks = defaultdict[str, list[Watch]](list, {root: around} if around or known.floating else {})
    for watch in sorted(known.placed.beneath(root)):
        if not watch.floats and not narrowed.skips(names_from(root, watch.prefix, world)):
            if is_folder(watch.prefix) and (watch.rest or narrowed.include):
                walks[watch.prefix].append(watch)
            elif narrowed.takes(names_from(root, watch.sample, world)):
                found[watch.sample] = True
    for start, wanted in walks.items():
        found = _Walk(root, start, narrowed, wanted, world).run() | found
    return found


def names_from(root: str, location: str, world: World) -> tuple[str, ...]:
    """What a filter's glob may call a location: from the root, from the cwd, and last its full name."""
    inner = below(location, root) or "."
    from_cwd = below(location, world.cwd.as_posix()) if root != world.cwd.as_posix() else None
    return (inner, f"/{inner}", *([from_cwd] if from_cwd else []), location)


class _Walk:
    """A breadth-first search for the files that some patterns name. From the root, floating ones join in."""

    def __init__(self, root: str, start: str, narrowed: Filter, wanted: list[Watch], world: World) -> None:
        self._root, self._start, self._filter, self._wanted, self._world = (
            root,
            start,
            narrowed,
            wanted,
            world,
        )
        self._sieves = [by_name(wanted)] if wanted else []
        self._floating: list[Watch] = []
        if start == root:
            known = watches(world)
            self._sieves.append(known.floating_by_name)
            self._floating = known.floating
            self._wanted = wanted + [watch for watch in known.placed.down_to(root) if watch.floats]
        self._hits: Counter[Watch] = Counter()

    def run(self) -> dict[str, bool]:
        start = self._start
        found: dict[str, bool] = {}
        if _UNWALKED.intersection(spellings(start, self._world)[0].split("/")):
            return found
        whole = [watch for watch in self._wanted if not watch.rest and watch.prefix == start]
        folders, budget = deque([(start, whole)]), MAX_ENTRIES
        while folders and budget > 0:
            folder, inherited = folders.popleft()
            for name, is_dir in islice(_entries(folder), budget):
                budget -= 1
                location = posixpath.join(folder, name)
                matched = ([] if name in _CACHES else inherited) + self._matching(name, location)
                if not (matched or is_dir) or self._filter.skips(self._names(location)):
                    continue
                if matched and self._filter.takes(self._names(location)):
                    found.update(self._counted(location, matched))
                    matched = []
                if is_dir and name not in _UNWALKED:
                    folders.append((location, matched))
        return found if budget > 0 else dict.fromkeys(self._unseen(start), False) | found

    def _names(self, location: str) -> tuple[str, ...]:
        return names_from(self._root, location, self._world)

    def _matching(self, name: str, location: str) -> list[Watch]:
        named = [w for sieve in self._sieves for w in sieve.sift([name]) if glob_matches(w.name, name)]
        if not named:
            return []
        spelt = spellings(location, self._world)
        return [
            watch
            for watch in named
            if self._hits[watch] < MAX_HITS
            and (name not in _CACHES or name in watch.pattern)
            and any(path_matches(watch.pattern, path) for path in spelt)
        ]

    def _counted(self, location: str, matched: Sequence[Watch]) -> dict[str, bool]:
        self._hits.update(matched)
        return {location: True} if any(self._hits[watch] <= MAX_HITS for watch in matched) else {}

    def _unseen(self, start: str) -> Iterator[str]:
        """Stand-ins for what may lie in the part of the tree that was not walked."""
        for watch in sorted({*self._wanted, *self._floating}):
            inner = below(watch.sample, self._world.project.as_posix()) if watch.floats else None
            sample = posixpath.join(start, inner) if inner else watch.sample
            if below(sample, start) is not None and self._filter.takes(self._names(sample)):
                yield sample


def _entries(folder: str) -> list[tuple[str, bool]]:
    """The names in a folder, each with whether it is a folder itself and no link."""
    try:
        with os.scandir(folder) as listing:
            return sorted((e.name, e.is_dir(follow_symlinks=False)) for e in islice(listing, MAX_ENTRIES))
    except OSError:
        return []


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def expand(glob: str) -> list[str]:
    """The existing paths that an absolute glob matches, as a shell would list them."""
    first, *parts = glob.split("/")
    found, budget = [f"{first}/"], MAX_ENTRIES
    for part in filter(None, parts):
        folders, found = found, []
        for folder in folders:
            names = [part]
            if has_wildcard(part) and budget > 0 and not exists(posixpath.join(folder, part)):
                entries = _entries(folder)
                budget -= len(entries)
                names = [name for name, _ in entries if _part_matches(part, name)]
            found += filter(exists, (posixpath.join(folder, name) for name in names))
    return found


def watched_matches(glob: str, world: World) -> Iterator[str]:
    """The watched locations that a glob would match, or lead to, if they existed."""
    parts = glob.split("/")
    for watch in sorted(watches(world).placed.along(parts, _picked)):
        if not watch.rest:
            yield "/".join(watch.prefix.split("/")[: len(parts)])


def _picked(part: str, names: KeysView[str]) -> Iterable[str]:
    return [name for name in names if _part_matches(part, name)] if has_wildcard(part) else names & {part}


def _part_matches(part: str, name: str) -> bool:
    hidden = name.startswith(".") and not part.startswith(".")
    return part == name or (not hidden and fnmatch.fnmatch(name, part.replace("[^", "[!")))
