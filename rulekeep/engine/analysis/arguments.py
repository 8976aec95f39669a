"""A call's arguments, found by the role they play, whatever their names, types and depth."""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Iterable, Mapping
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from types import ModuleType
from typing import NamedTuple

from rulekeep.engine.analysis.words import singular, words_of
from rulekeep.rules.data import load_toml

_ROLES = {role: names.split() for role, names in load_toml(__package__, "arguments.toml").items()}
_COLLECTIONS = (list, tuple, set, frozenset, deque)
_BYTES = (bytes, bytearray)
_PLAIN = (str, int, float, Decimal, PurePath)
_LONGEST_KEY = 100
_LARGEST_NUMBER = 10**100
_Found = tuple[str, object, int]
"""A value with its key and depth."""


class Field(NamedTuple):
    key: str
    value: object
    depth: int


class Arguments:
    """Objects are read through their stored attributes: no property runs and no iterator is used up."""

    def __init__(self, values: Mapping[str, object]) -> None:
        self._values = values
        self._first_named: dict[str, object] = {}
        self._in_role: dict[str, list[Field]] = {}
        self._everything = _descend([values])
        for key, value, depth in self._everything:
            if key and value is not None:
                self._first_named.setdefault(key, value)
                for role in _roles_of(key):
                    self._in_role.setdefault(role, []).append(Field(key, value, depth))

    @property
    def names(self) -> set[str]:
        """The names of all arguments, at any depth, spelt as in `arguments.toml`."""
        return set(self._first_named)

    def fields(self, role: str, *, nested: bool = False) -> list[Field]:
        """The outermost arguments in this role, or with `nested` all of them, in the call's order."""
        if not (found := self._in_role.get(role)):
            return []
        if nested or len(found) == 1:
            return found.copy()
        outermost = min(field.depth for field in found)
        return [field for field in found if field.depth == outermost]

    def strings(self, role: str, *, nested: bool = False) -> list[str]:
        if role not in self._in_role:
            return []
        return strings_in([field.value for field in self.fields(role, nested=nested)])

    def first(self, role: str) -> str:
        """The value of the argument whose name fits the role best."""
        if role not in self._in_role:
            return ""
        fields = sorted(self.fields(role), key=lambda field: _ROLES[role].index(field.key))
        return next(iter(strings_in(field.value for field in fields)), "")

    def ids(self) -> list[str]:
        """The values of outer arguments such as `event_id` or `messageIds`."""
        keys = (key for key in self._values if isinstance(key, str) and "label" not in key.lower())
        return strings_in(self._values[k] for k in keys if words_of(k)[-1:] in (["id"], ["ids"], ["key"]))

    def setting(self, key: str) -> str:
        """An argument's value in lower case: `true`, `false` or some other word; "" if it is not given."""
        if (value := self._first_named.get(key)) is None:
            return ""
        return str(value).lower() if isinstance(value, bool) else "".join(strings_in([value])[:1]).lower()

    def has(self, name: str) -> bool:
        """Whether an outer argument has exactly this name."""
        return name in self._values

    def is_on(self, role: str) -> bool:
        return role in self._in_role and any(self.setting(key) == "true" for key in _ROLES[role])

    def text(self, *, without: Iterable[str] = ()) -> str:
        """Every value, one a line, but for what is being replaced and the roles in `without`."""
        if not (without or "replaced" in self._in_role):
            return "\n".join(_strings(self._everything))
        skipped = {field.key for role in ("replaced", *without) for field in self._in_role.get(role, ())}
        return "\n".join(_strings(_descend([self._values], skipped)))


def scalar(value: object) -> str | None:
    """A plain value as text; None for a container, a truth value or an unknown object."""
    if type(value) is str:
        return value
    if type(value) is dict:
        return None
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, _BYTES):
        return value.decode(errors="replace")
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) > _LARGEST_NUMBER):
        return None
    return str(value) if isinstance(value, _PLAIN) else None


def strings_in(values: Iterable[object]) -> list[str]:
    roots = list(values)
    if len(roots) == 1 and type(only := roots[0]) is str:
        return [only] if only else []
    return _strings(_descend(roots))


def _strings(found: list[_Found]) -> list[str]:
    return [text for _, value, _ in found if (text := scalar(value))]


def items_of(value: object) -> list[object]:
    """The members of a collection, or else the value alone."""
    return list(value) if isinstance(value, _COLLECTIONS) else [value]


def _descend(roots: list[object], skipped: Container[str] = ()) -> list[_Found]:
    """Every value, in order. Nothing is entered twice, so cycles end."""
    pending = [("", root, 0) for root in reversed(roots)]
    found: list[_Found] = []
    entered: set[int] = set()
    while pending:
        key, value, depth = pending.pop()
        if key in skipped:
            continue
        found.append((key, value, depth))
        if scalar(value) is None and id(value) not in entered:
            entered.add(id(value))
            pending += reversed([(_key(name), member, depth + 1) for name, member in _members(value)])
    return found


def _members(value: object) -> Iterable[tuple[object, object]]:
    if isinstance(value, (dict, Mapping)):
        return value.items()
    if isinstance(value, _COLLECTIONS):
        names = getattr(type(value), "_fields", None)
        return zip(names, value, strict=False) if names else ((None, member) for member in value)
    if isinstance(value, ModuleType) or callable(value):
        return ()
    slots = getattr(type(value), "__slots__", ())
    stored = {name: _stored(value, name) for name in slots if isinstance(name, str)}
    attributes = _stored(value, "__dict__")
    stored |= attributes if isinstance(attributes, dict) else {}
    headers = stored.get("_headers")  # An `email.message.Message` keeps its fields so.
    if isinstance(headers, list) and "_payload" in stored:
        return [*headers, ("body", stored["_payload"])]
    return ((name, member) for name, member in stored.items() if not str(name).startswith("_"))


def _stored(value: object, name: str) -> object:
    try:
        return object.__getattribute__(value, name)
    except AttributeError:
        return None


def _key(name: object) -> str:
    return _plain_key(name[:_LONGEST_KEY]) if isinstance(name, str) else ""


@lru_cache(maxsize=1024)
def _plain_key(name: str) -> str:
    return singular("".join(words_of(name)))


@lru_cache(maxsize=1024)
def _roles_of(key: str) -> tuple[str, ...]:
    return tuple(role for role, names in _ROLES.items() if key in names)
