"""Finding the few patterns among many that may match a value, in a time that their number does not affect."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from rulekeep.rules.patterns import globs_in, path_matches, words_in

T = TypeVar("T")
_WILDCARD = re.compile(r"[*?]")


class Sieve(Generic[T]):
    """Each thing is filed under one clue: a word, start (`test_*`) or end (`*.py`) that a match must have.

    It may let through things that do not match, and never holds back one that does.
    """

    def __init__(self) -> None:
        self._filed: dict[str, list[T]] = {}
        self._clueless: list[T] = []
        self._start_lengths: set[int] = set()
        self._end_lengths: set[int] = set()

    def add(self, globs: Sequence[str], thing: T) -> None:
        """File a thing that only matches if each of the globs matches some word."""
        clues = [clue for glob in reversed(globs) for clue in _clues(glob.casefold())]
        if not clues:
            self._clueless.append(thing)
            return
        rarest = min(clues, key=lambda clue: len(self._filed.get(clue, ())))
        self._filed.setdefault(rarest, []).append(thing)
        if rarest.endswith("*"):
            self._start_lengths.add(len(rarest) - 1)
        elif rarest.startswith("*"):
            self._end_lengths.add(len(rarest) - 1)

    def sift(self, words: Iterable[str]) -> list[T]:
        whole = set(map(str.casefold, words))
        starts = [f"{word[:length]}*" for length in self._start_lengths for word in whole]
        ends = [f"*{word[-length:]}" for length in self._end_lengths for word in whole]
        found = list(self._clueless)
        for clue in self._filed.keys() & whole.union(starts, ends):
            found += self._filed[clue]
        return found


def _clues(glob: str) -> list[str]:
    start, *rest = _WILDCARD.split(glob)
    if not rest:
        return [glob]
    return [clue for clue in (f"{start}*", f"*{rest[-1]}") if clue != "*"]


class PathPatterns:
    """A set of path patterns."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = sorted(set(patterns))
        self._sieve = Sieve[str]()
        for pattern in self._patterns:
            self._sieve.add(globs_in("path", pattern), pattern)

    def __iter__(self) -> Iterator[str]:
        return iter(self._patterns)

    def matching(self, *spellings: str) -> list[str]:
        """The patterns that match any of these spellings of a path."""
        candidates = self._sieve.sift(words_in("path", spellings))
        return [pattern for pattern in candidates if any(path_matches(pattern, path) for path in spellings)]
