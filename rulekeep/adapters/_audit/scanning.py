"""Reading JSON of any size in bounded memory.

The standard decoder reads whatever fits the window. Only a larger value is taken apart here, and it comes
back shortened: a streaming parser would still build a 500 MB string whole.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

WINDOW = 1 << 19
"""How many characters are decoded at once."""
_ROW_BUDGET, _LIST_BUDGET = 4 * WINDOW, WINDOW
_STRING_END = 100_000
"""How much is kept of each end of a string that does not fit the window."""
_SMALL_FIELD, _FEW_FIELDS = 1000, 100
_LISTS = ("messages", "input")

_decode = json.JSONDecoder().raw_decode
_BLANK = re.compile(r"[\s\ufeff\x1a]*")
_STRING_PART = re.compile(r'(?:[^"\\]++|\\[^u]|\\u[0-9a-fA-F]{4})*+')
_TOO_LARGE = object()

Row = dict[str, Any]


class Wrapper(dict[str, Any]):
    """The fields that stand before a list of messages. The messages follow as rows of their own."""


class Scanner:
    """`read` gives the next piece of text, and "" at the end. Text that is no JSON raises ValueError."""

    def __init__(self, read: Callable[[], str]) -> None:
        self._read = read
        self._text, self._at = "", 0
        self._kept = 0
        """How many characters the current row holds."""

    def rows(self) -> Iterator[Row]:
        """The objects in the text, in its lists, and in its objects' lists of messages."""
        while first := self._peek():
            self._kept = 0
            if first == "[":
                yield Wrapper()
                yield from self._listed_rows()
            elif first != "{":
                raise ValueError("not an object")
            elif (row := self._whole()) is _TOO_LARGE:
                yield from self._large_row()
            elif name := next((name for name in _LISTS if _wraps(row, name)), None):
                yield Wrapper(row)
                yield from (message for message in row[name] if isinstance(message, dict))
            else:
                yield row

    def _listed_rows(self) -> Iterator[Row]:
        for _ in self._entries("[", "]"):
            self._kept = 0
            if isinstance(row := self._value(), dict):
                yield row

    def _large_row(self) -> Iterator[Row]:
        row: Row = {}
        wrapped = False
        for name in self._names():
            if self._peek() == "[" and name in _LISTS and _wraps({**row, name: []}, name):
                wrapped = True
                yield Wrapper(row)
                yield from self._listed_rows()
            else:
                self._field(row, name)
        if not wrapped:
            yield row

    def _value(self) -> Any:
        first = self._peek()
        if (value := self._whole()) is not _TOO_LARGE:
            return value
        if first == '"':
            return self._long_string()
        return self._long_list() if first == "[" else self._large_object()

    def _whole(self) -> Any:
        """A damaged value seems too large as well. Taking it apart saves what stands before the damage."""
        try:
            value, end = _decode(self._text, self._at)
        except ValueError:
            return _TOO_LARGE
        self._kept += end - self._at
        self._at = end
        return value

    def _large_object(self) -> Row:
        fields: Row = {}
        for name in self._names():
            self._field(fields, name)
        return fields

    def _field(self, fields: Row, name: str) -> None:
        """Small fields such as `type` are kept even when large ones before them have used up the budget."""
        before = self._kept
        value = self._value()
        size = self._kept - before + len(name)
        if before < _ROW_BUDGET or (size < _SMALL_FIELD and len(fields) < _FEW_FIELDS):
            fields[name] = value
            self._kept = before + size + 8
        else:
            self._kept = before

    def _long_list(self) -> list[Any]:
        items, budget = [], min(self._kept + _LIST_BUDGET, _ROW_BUDGET)
        for _ in self._entries("[", "]"):
            before = self._kept
            item = self._value()
            if before < budget:
                items.append(item)
            else:
                self._kept = before
        return items

    def _long_string(self) -> str:
        self._at += 1
        head = tail = ""
        while True:
            self._fill()
            end = _end_of(_STRING_PART, self._text, self._at)
            is_last = self._text[end : end + 1] == '"'
            if end == self._at and not is_last:
                raise ValueError("unfinished string")
            part = json.loads(f'"{self._text[self._at : end]}"')
            head, tail = (head, (tail + part)[-_STRING_END:]) if head else _ends(part)
            self._at = end + is_last
            if is_last:
                self._kept += len(head) + len(tail)
                return f"{head}\n{tail}"

    def _names(self) -> Iterator[str]:
        for _ in self._entries("{", "}"):
            before = self._kept
            name = self._value()
            self._kept = before
            self._take(":")
            yield str(name)

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        """Stops before each entry, for the caller to read it."""
        self._take(opening)
        is_first = True
        while self._peek() != closing:
            if not is_first:
                self._take(",")
            is_first = False
            yield None
        self._at += 1

    def _take(self, expected: str) -> None:
        if self._peek() != expected:
            raise ValueError(f"expected {expected}")
        self._at += 1

    def _peek(self) -> str:
        """The next character that is not blank, with a full window from there unless the text ends."""
        while True:
            self._fill()
            start, self._at = self._at, _end_of(_BLANK, self._text, self._at)
            if self._at == start:
                return self._text[start : start + 1]

    def _fill(self) -> None:
        while len(self._text) - self._at < WINDOW and (more := self._read()):
            self._text, self._at = self._text[self._at :] + more, 0


def _wraps(row: Row, name: str) -> bool:
    """A tool call can have a list as its `input` too, but it also has a type."""
    return isinstance(row.get(name), list) and (name == "messages" or "type" not in row)


def _ends(text: str) -> tuple[str, str]:
    return text[:_STRING_END], text[_STRING_END:][-_STRING_END:]


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.end() if (match := pattern.match(text, start)) else start
