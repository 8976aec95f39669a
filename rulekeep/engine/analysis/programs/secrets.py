"""Which secrets a command's output would show. Output is followed through pipes as holes."""

from __future__ import annotations

from rulekeep.engine.analysis.locations import spellings
from rulekeep.engine.analysis.programs.values import UNKNOWN, Hole, holes, is_known
from rulekeep.engine.analysis.programs.vocabulary import listed
from rulekeep.engine.analysis.words import words_of
from rulekeep.engine.analysis.world import World
from rulekeep.rules.sieve import is_of_kind


def is_secret_name(variable: str) -> bool:
    """A lone lower-case `key` or `token` is a loop variable far more often than a secret."""
    words = set(words_of(variable))
    if variable == "PWD" or (len(words) == 1 and variable.islower()) or words & listed("secrets", "unless"):
        return False
    return bool(words & listed("secrets", "words")) or variable.endswith(tuple(listed("secrets", "names")))


def secret_in(hole: Hole, world: World) -> str:
    """The name of the secret that the hole stands for, or "" if it stands for none."""
    if hole.file:
        path = spellings(hole.file.replace("\\", "/").rstrip("*"), world)[0]
        return path if is_of_kind("secrets", [path.lstrip("~/")]) else ""
    return hole.secret or (hole.variable if is_secret_name(hole.variable) else "")


def secrets_in(output: str, world: World) -> list[str]:
    if is_known(output := output.replace(UNKNOWN, "")):
        return []
    names = (secret_in(hole, world) for hole in dict.fromkeys(holes(output)))
    return list(dict.fromkeys(filter(None, names)))
