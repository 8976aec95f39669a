"""Checks at the public boundary. Each names the argument, its value and what was expected."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from rulekeep.engine.analysis.world import Call
from rulekeep.errors import UsageError, suggest
from rulekeep.rules.effects import EFFECTS

T = TypeVar("T")


def _wrong(argument: str, value: object, expected: str) -> UsageError:
    return UsageError(f"{argument}={reprlib.repr(value)} is not {expected}")


def text(argument: str, value: object) -> str:
    """Half of a surrogate pair, which JSON can carry and a store cannot, becomes a question mark."""
    if not isinstance(value, str):
        raise _wrong(argument, value, "text; pass a str")
    return value.encode(errors="replace").decode()


def name(argument: str, value: object) -> str:
    if not (isinstance(value, str) and value.strip() and value.isprintable()):
        raise _wrong(argument, value, "a name; pass a non-empty str without control characters")
    return value


def number(argument: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int):
        raise _wrong(argument, value, "a whole number; pass an int")
    return value


def flag(argument: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise _wrong(argument, value, "true or false; pass a bool")
    return value


def function(argument: str, value: T) -> T:
    if not callable(value):
        raise _wrong(argument, value, "a function; pass the function itself, without calling it")
    return value


def optional_function(argument: str, value: T | None) -> T | None:
    return None if value is None else function(argument, value)


def choice(argument: str, value: object, known: Sequence[str]) -> str:
    if value not in known:
        raise _wrong(argument, value, f"known; {suggest(str(value), known)}")
    return str(value)


def path(argument: str, value: object) -> Path:
    """The absolute path. Links are left as they are."""
    given = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not (given and isinstance(given, str) and "\0" not in given and given == text(argument, given)):
        raise _wrong(argument, value, "a path; pass a non-empty str or a Path")
    return Path(os.path.expanduser(given)).absolute()  # noqa: PTH111 (Path raises on "~nobody")


def folder(argument: str, value: object) -> Path:
    return Path(os.path.realpath(path(argument, value)))


def effect_names(effects: object) -> tuple[str, ...]:
    if effects == ():
        return ()
    if not isinstance(effects, Iterable):
        raise _wrong("effects", effects, 'a list of effects; pass one such as ["message.send"]')
    names = (effects,) if isinstance(effects, str) else effects
    return tuple(choice("effects", effect, list(EFFECTS)) for effect in names)


def call(tool: object, args: object, effects: object, annotations: object) -> Call:
    return Call(
        name("tool", tool),
        _mapping("args", args),
        _mapping("annotations", annotations),
        effect_names(effects),
    )


def _mapping(argument: str, value: object) -> Mapping[str, object]:
    if value is None:
        return {}
    if not isinstance(value, (dict, Mapping)):
        raise _wrong(argument, value, "a mapping; pass the names with their values")
    return {str(key): item for key, item in value.items()}
