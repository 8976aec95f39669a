"""Finding the few patterns among many that may match a value, in a time that their number does not affect."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Generic, TypeVar

from rulekeep.rules.patterns import KINDS, globs_in, path_matches, patterns_of_kind, words_in

T = TypeVar("T")
_Cut = tuple[int, int | None]
"""The slice of a word that a clue is."""
_WILDCARD = re.compile(r"[*?]")


class Sieve(Generic[T]):
    """Each thing is filed under one clue: a word, start (`test_*`) or end (`*.py`) that a match must have.

    It may let through things that do not match, and never holds back one that does.
    """

    def __init__(self) -> None:
        self._clueless: list[T] = []
        self._filed: dict[_Cut, dict[str, list[T]]] = {}

    def add(self, globs: Sequence[str], thing: T) -> None:
        """File a thing that only matches if each of the globs matches some word."""
        shared: list[list[T]] = []
        for glob in reversed(globs):
            for cut, text in _clues(glob.casefold()):
                filed = self._filed.setdefault(cut, {})
                if text not in filed:
                    filed[text] = [thing]
                    return
                shared.append(filed[text])
        min(shared, key=len, default=self._clueless).append(thing)

    def sift(self, words: Iterable[str]) -> list[T]:
        found, folded = list(self._clueless), set(map(str.casefold, words))
        for (start, stop), filed in self._filed.items():
            for word in folded:
                if (clue := word[start:stop]) in filed:
                    found += filed[clue]
        return found


def _clues(glob: str) -> list[tuple[_Cut, str]]:
    if "*" not in glob and "?" not in glob:
        return [((0, None), glob)]
    start, *rest = _WILDCARD.split(glob)
    clues: list[tuple[_Cut, str]] = [((0, len(start)), start), ((-len(rest[-1]), None), rest[-1])]
    return [(cut, text) for cut, text in clues if text]


class PathPatterns:
    """A set of path patterns."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = sorted(set(patterns))

    @cached_property
    def _sieve(self) -> Sieve[str]:
        sieve = Sieve[str]()
        for pattern in self._patterns:
            sieve.add(globs_in("path", pattern), pattern)
        return sieve

    def __iter__(self) -> Iterator[str]:
        return iter(self._patterns)

    def matching(self, *spellings: str) -> list[str]:
        """The patterns that match any of these spellings of a path."""
        candidates = self._sieve.sift(words_in("path", spellings))
        return [pattern for pattern in candidates if any(path_matches(pattern, path) for path in spellings)]


def is_of_kind(kind: str, spellings: Sequence[str]) -> bool:
    named, excepted = _kind(kind)
    return bool(named.matching(*spellings)) and not excepted.matching(*spellings)


@cache
def _kind(kind: str) -> tuple[PathPatterns, PathPatterns]:
    excepted = (pattern[1:] for pattern in KINDS[kind] if pattern.startswith("!"))
    return PathPatterns(patterns_of_kind(kind)), PathPatterns(excepted)
