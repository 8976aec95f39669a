"""Checks at the public boundary. Each names the argument, its value and what was expected."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rulekeep.engine.analysis.world import Call
from rulekeep.errors import UsageError, suggest
from rulekeep.rules.effects import EFFECTS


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


def choice(argument: str, value: object, known: Sequence[str]) -> str:
    if value not in known:
        raise _wrong(argument, value, f"known; {suggest(str(value), known)}")
    return str(value)


def folder(argument: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or not os.fspath(value).isprintable():
        raise _wrong(argument, value, "a folder; pass a str or a Path")
    return Path(os.path.realpath(os.path.expanduser(value)))  # noqa: PTH111 (Path raises on "~nobody")


def effect_names(effects: Iterable[str]) -> tuple[str, ...]:
    names = (effects,) if isinstance(effects, str) else effects
    return tuple(choice("effects", effect, list(EFFECTS)) for effect in names)


def call(tool: object, args: object, effects: Iterable[str], annotations: object) -> Call:
    return Call(
        name("tool", tool),
        _mapping("args", args),
        _mapping("annotations", annotations),
        effect_names(effects),
    )


def _mapping(argument: str, value: object) -> Mapping[str, object]:
    if value is not None and not isinstance(value, Mapping):
        raise _wrong(argument, value, "a mapping; pass the names with their values")
    return {str(key): item for key, item in (value or {}).items()}
