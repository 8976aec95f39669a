"""The words of an identifier, however it is cased or joined."""

from __future__ import annotations

import re

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ß": "ss"})
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_PLURAL_ENDINGS = (
    *((kept, kept) for kept in ("ss", "us", "sis", "ias", "news", "series")),
    ("ies", "y"),
    *((f"{stem}es", stem) for stem in ("ss", "sh", "nch", "tch", "rch", "x", "tus", "lias")),
    ("s", ""),
)


def words_of(name: str) -> list[str]:
    """`listPRs_v2` is `list`, `prs`, `v`, `2`."""
    if name.isascii() and name.isalpha() and name.islower():
        return [name]
    return [word.lower() for word in _WORD.findall(name.translate(_UMLAUTS))]


def singular(word: str) -> str:
    if not word.endswith("s"):
        return word
    for ending, replacement in _PLURAL_ENDINGS:
        if word.endswith(ending) and len(word) > 2:
            return word.removesuffix(ending) + replacement
    return word
