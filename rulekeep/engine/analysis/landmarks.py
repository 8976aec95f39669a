"""Locations that matter, kept as a tree, so that a question about one part of the disk skips the others."""

from __future__ import annotations

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from rulekeep.engine.analysis.locations import below, exists, is_link, real
from rulekeep.engine.analysis.world import World
from rulekeep.engine.stamps import Stamp, stamp_of

T = TypeVar("T")
_MOST_TRIED = 20
"""For more names than this, listing their folder is quicker than trying each."""


class Landmarks(Generic[T]):
    """Things, each at a location that need not exist."""

    def __init__(self, things: Iterable[tuple[str, T]], project: str) -> None:
        self._root = _Node[T]("")
        top = self._grow(project)
        outside = False
        for location, thing in things:
            self._grow(location).things.append(thing)
            outside = outside or below(location, project) is None
        # The project's own location has no link in it.
        self._starts = [(node, False) for node in (self._root.children.values() if outside else [top])]

    def _grow(self, location: str) -> _Node[T]:
        node, names = self._root, _names(location)
        for depth, name in enumerate(names, 1):
            if name not in node.children:
                node.children[name] = _Node("/".join(names[:depth]) or "/")
            node = node.children[name]
        return node

    def down_to(self, location: str) -> Iterator[T]:
        """What is at the location, or at a folder that holds it."""
        node: _Node[T] | None = self._root
        for name in _names(location):
            if node := node and node.children.get(name):
                yield from node.things

    def beneath(self, location: str) -> Iterator[T]:
        node: _Node[T] | None = self._root
        for name in _names(location):
            node = node and node.children.get(name)
        for child in node.children.values() if node else ():
            yield from child.everything()

    def along(self, globs: Iterable[str], pick: Callable[[str, KeysView[str]], Iterable[str]]) -> Iterator[T]:
        """What is at or beneath the locations whose names are picked by these globs, one for each level."""
        nodes = [self._root]
        for glob in globs:
            nodes = [node.children[name] for node in nodes for name in pick(glob, node.children.keys())]
        for node in nodes:
            yield from node.everything()

    def links(self, world: World) -> dict[str, str]:
        """The locations that exist and lead somewhere else, with where they lead."""
        found = {}
        pending = self._starts.copy()
        for node, past_a_link in pending:
            if past_a_link and node.things and (target := real(node.location, world)) != node.location:
                found[node.location] = target
            if node.children:
                survey = node.survey()
                pending += [(child, True) for child in survey.present] if past_a_link else survey.leads
        return found


class _Survey(NamedTuple, Generic[T]):
    """Which of a node's children are on the disk."""

    stamp: Stamp | None
    present: list[_Node[T]]
    leads: list[tuple[_Node[T], bool]]
    """Those that are links or could hold one, each with whether it is one."""


class _Node(Generic[T]):
    def __init__(self, location: str) -> None:
        self.location = location
        self.things: list[T] = []
        self.children: dict[str, _Node[T]] = {}
        self._survey: _Survey[T] | None = None

    def everything(self) -> Iterator[T]:
        pending = [self]
        for node in pending:
            yield from node.things
            pending += node.children.values()

    def survey(self) -> _Survey[T]:
        """The last survey holds until a name in the folder is added, removed or replaced."""
        stamp, last = stamp_of(self.location), self._survey
        if stamp and last and last.stamp == stamp:
            return last
        present = [child for child in self._likely_children() if exists(child.location)]
        marked = ((child, is_link(child.location) or child.location.endswith("/..")) for child in present)
        self._survey = _Survey(stamp, present, [(c, link) for c, link in marked if link or c.children])
        return self._survey

    def _likely_children(self) -> Iterable[_Node[T]]:
        if len(self.children) <= _MOST_TRIED:
            return self.children.values()
        try:
            listed = {"..", *map(_loosely, os.listdir(self.location))}  # noqa: PTH208
        except (OSError, ValueError):
            return self.children.values()
        return [child for name in sorted(listed) for child in self._by_loose_name.get(name, ())]

    @cached_property
    def _by_loose_name(self) -> Mapping[str, list[_Node[T]]]:
        children = defaultdict(list)
        for name, child in self.children.items():
            children[_loosely(name)].append(child)
        return children


def _names(location: str) -> list[str]:
    return location.rstrip("/").split("/")


def _loosely(name: str) -> str:
    """The same for all the names that some file system takes for one."""
    return unicodedata.normalize("NFD", name).casefold()
