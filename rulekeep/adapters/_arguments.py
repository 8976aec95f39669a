"""A Python call as a tool call: a name, and arguments by name, as plain data."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from pydantic import BaseModel

from rulekeep.errors import UsageError

_DEEPEST = 50
"""Below this depth, arguments are passed on as they are."""


class Binder:
    """Names the arguments of one function. Those that a `partial` has fixed count as given."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._fixed = functools.partial(function)
        target = self._fixed.func
        self.name: str = getattr(target, "__name__", type(target).__name__)
        try:
            self._signature = inspect.signature(target)
        except ValueError:
            raise UsageError(f"{self.name} has no signature; guard a function that calls it") from None
        # A decorator in between may supply arguments of its own.
        self._bind = self._signature.bind_partial if hasattr(target, "__wrapped__") else self._signature.bind

    def arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """By name and with defaults, however they were passed. `self` and `cls` are left out."""
        bound = self._bind(*self._fixed.args, *args, **self._fixed.keywords | kwargs)
        bound.apply_defaults()
        named: dict[str, Any] = {}
        for position, (name, value) in enumerate(bound.arguments.items()):
            if self._signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                named |= value
            elif not (position == 0 and name in ("self", "cls")):
                named[name] = value
        return named


def as_data(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Models and dataclasses opened up, so that rules see the recipient inside an `Email(to=...)`."""
    # Holding each original keeps its id unique. What refers to itself finds the original.
    seen: dict[int, tuple[Any, Any]] = {}

    def convert(value: Any, depth: int) -> Any:
        if id(value) not in seen:
            seen[id(value)] = value, value
            if depth < _DEEPEST:
                seen[id(value)] = value, _opened(value, lambda part: convert(part, depth + 1))
        return seen[id(value)][1]

    return {name: convert(value, 0) for name, value in arguments.items()}


def _opened(value: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, BaseModel):
        value = dict(value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: convert(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    return [convert(item) for item in value] if isinstance(value, list | tuple) else value
