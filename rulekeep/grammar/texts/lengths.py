"""Bounds on the length of a reply: "under 50 words", "two or three sentences", "word limit: 80"."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, Literal, cast

from rulekeep.grammar.syntax.words import Word, Words, first, has, meanings
from rulekeep.grammar.texts.wording import COUNTS, Signs, neighbours
from rulekeep.rules.policies import ReplyLength, Unit

_BOUNDS: Mapping[str, tuple[Literal["max", "min", "exactly"], int]] = {
    "": ("max", 0),
    "<=": ("max", 0),
    "<": ("max", -1),
    ">=": ("min", 0),
    ">": ("min", 1),
    "=": ("exactly", 0),
}
_OPPOSITES = {">": "<=", ">=": "<", "<": ">="}
_NEAR = 3
"""How many words may lie between a number and its unit or bound."""


def lengths(words: Words, signs: Signs) -> Iterator[ReplyLength]:
    for at, word in enumerate(words):
        unit = _unit_of(words, at) if word.among(COUNTS) else None
        if unit is None or word not in signs:
            continue
        comparison = _comparison(words, at)
        if not comparison and "add" in meanings(words, "INCLUDE"):
            continue
        if not signs[word]:
            comparison = _OPPOSITES.get(comparison, "none")
        if comparison in _BOUNDS:
            bound, step = _BOUNDS[comparison]
            count = max(1, int(Decimal(word["NUMBER"] or "1")) + step)
            yield ReplyLength(bound=bound, count=count, unit=cast(Unit, unit["UNIT"]), per=_per(words, unit))


def _unit_of(words: Words, at: int) -> Word | None:
    """What the number counts. Of "two or three sentences" only the three counts, unless "between" is said."""
    if "UNIT" in words[at]:
        return words[at]
    for word in words[at + 1 : at + 1 + _NEAR]:
        if word.among(COUNTS) and not has(words[at - 1 : at], "BETWEEN"):
            return None
        if "UNIT" in word:
            return word
        if word.among(("REPLY", "FORMAT")) or word["PREPOSITION"] == "per":
            break
    alone = sum(word.among(COUNTS) for word in words) == 1 and "NUMBER" in words[at]
    return first(words[:at], "UNIT") if alone and has(words, "BOUND", "AT_MOST") else None


def _comparison(words: Words, at: int) -> str:
    """The bound that stands before the number, or else after it, or else anywhere."""
    if has(words[at - 1 : at], "BETWEEN"):
        return ">="
    if has(words[:at], "BETWEEN"):
        return "<="
    before = words[max(at - _NEAR, 0) : at][::-1]
    bounding = first(before, "BOUND") or first(words[at:], "BOUND") or first(words, "BOUND")
    return bounding["BOUND"] if bounding else ""


def _per(words: Words, counted: Word) -> Any:
    """What the length is of: "each bullet", "per line", or else the reply."""
    for before, word, _ in neighbours(words):
        part = word["UNIT"] not in ("", "words", "characters", counted["UNIT"])
        # "In bullets of ten words" is about each bullet, and "in bullets, ten words at most" is not.
        if part and not before.among(COUNTS) and not _is_set_off(words, word, counted):
            return word["UNIT"].removesuffix("s")
    return "reply"


def _is_set_off(words: Words, part: Word, counted: Word) -> bool:
    between = [word for word in words if part.start < word.start < counted.start]
    return has(between, "AND", "COMMA") and not has(words, "EVERY")
