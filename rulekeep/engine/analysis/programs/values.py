"""Strings with holes in them: the parts of a word that only running the command would reveal.

A hole is encoded inside the string, so that it survives whatever a command does with a word: joining
it to others, substituting it for `{}`, or handing it to another shell to be parsed again.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import lru_cache

_OPEN, _CLOSE = "\ue000", "\ue001"
_HOLE = re.compile(f"{_OPEN}((?:[0-9a-f]{{2}})+){_CLOSE}")


@dataclass(frozen=True, slots=True)
class Hole:
    variable: str = ""
    """The variable whose value this is."""
    file: str = ""
    """The file whose content this is. It is only read if something runs or sends it."""
    secret: str = ""
    """The secret that this reveals."""
    names: tuple[str, ...] = ()
    """What was searched for to get it, such as the `node` of `pgrep node`."""
    roots: tuple[str, ...] = ()
    """The folders beneath which a search found these paths."""
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    some: bool = False
    """Only some of those paths are meant, such as the ones that git finds changed."""

    def __str__(self) -> str:
        return f"{_OPEN}{json.dumps([getattr(self, name) for name in self.__slots__]).encode().hex()}{_CLOSE}"


UNKNOWN = str(Hole())


@lru_cache(maxsize=64)
def _decode(encoded: str) -> Hole:
    variable, file, secret, names, roots, include, exclude, some = json.loads(bytes.fromhex(encoded))
    return Hole(variable, file, secret, tuple(names), tuple(roots), tuple(include), tuple(exclude), some)


def holes(value: str) -> list[Hole]:
    return list(map(_decode, _HOLE.findall(value)))


def is_known(value: str) -> bool:
    return _OPEN not in value


def is_opaque(value: str) -> bool:
    """Whether nothing telling is left once the holes are taken out."""
    return _OPEN in value and not any(char.isalnum() for char in filled(value, ""))


def filled(value: str, filler: str) -> str:
    return _HOLE.sub(lambda _: filler, value) if _OPEN in value else value


def shown(value: str) -> str:
    """The value for people to read: a hole is `$NAME` or an ellipsis."""
    if _OPEN not in value:
        return value
    return _HOLE.sub(lambda found: f"${name}" if (name := _decode(found[1]).variable) else "…", value)


def pieces(value: str) -> list[str | Hole]:
    """The known text and the holes, in order."""
    result: list[str | Hole] = []
    at = 0
    for found in _HOLE.finditer(value):
        result += [value[at : found.start()], _decode(found[1])]
        at = found.end()
    return [*result, value[at:]]


def sanitised(text: str) -> str:
    """Text from outside, which must not pass for a hole or upset the file system."""
    text = text.replace("\r\n", "\n").replace("\0", "").replace(_OPEN, "\ufffd").replace(_CLOSE, "\ufffd")
    return text.encode("utf-8", "replace").decode()
