"""The word lists of `vocabulary.toml`."""

from __future__ import annotations

from functools import cache
from typing import Any

from rulekeep.rules.data import load_toml


@cache
def section(name: str) -> Any:
    return load_toml(__package__, "vocabulary.toml")[name]


@cache
def listed(name: str, key: str) -> frozenset[str]:
    return frozenset(section(name)[key].split())


def verb_class(word: str) -> str:
    """Whether the word reads, deletes, deploys, restarts or changes something; "" if it is no verb."""
    kinds = ("read", "delete", "deploy", "restart", "change")
    return next((kind for kind in kinds if word in listed("verbs", kind)), "")


def formatted_by(program: str) -> list[str]:
    """Globs for the files that the program rewrites; none if it may rewrite any."""
    groups = (group for group in section("formatted") if program in listed("formatted", group))
    return [f"*.{ending}" for group in groups for ending in group.split()]
