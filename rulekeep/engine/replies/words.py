"""Access to words.toml."""

from __future__ import annotations

from functools import cache

from rulekeep.rules.data import load_toml

WORDS = load_toml(__package__, "words.toml")


@cache
def word_set(section: str, name: str) -> frozenset[str]:
    return frozenset(WORDS[section][name].split())
