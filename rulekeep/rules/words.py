"""Comparing words across sentences, loosely enough for inflections and compounds in any language."""

from __future__ import annotations

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W_]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("e-mail", "email"))


def bare(text: str) -> str:
    """The words alone, so that letter case, spacing and punctuation make no difference."""
    return " ".join(words_of(text))


def same_word(one: str, other: str) -> bool:
    """ "commit" is "committing" and "Pakete" is "Paket", but "main" is not "maintenance"."""
    short, long = sorted((one, other), key=len)
    if len(short) < 4 or short.isdigit():
        return long in (short, f"{short}s")
    shared = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    inflected = shared >= max(4, len(short) - 2) and len(long) - shared <= 4
    return inflected or (len(short) >= 6 and short in long)


def occurs(keyword: str, words: Iterable[str]) -> bool:
    """Whether every word of the keyword, which may be a path or a phrase, is among `words`."""
    known = list(words)
    wanted = words_of(keyword)
    return bool(wanted) and all(any(same_word(part, word) for word in known) for part in wanted)


def resemblance(one: str, other: str) -> float:
    """The share of their words that two sentences have in common."""
    ones, others = set(words_of(one)), set(words_of(other))
    return len(ones & others) / len(ones | others) if ones or others else float(one == other)


def mentions(text: str, name: str) -> bool:
    """Whether the text holds exactly this name: `a.txt` is not in `data.txt`, nor `li@x.io` in `ali@x.io`."""
    return re.search(rf"(?<![\w.@-]){re.escape(name)}(?![\w@-]|\.\w)", text, re.IGNORECASE) is not None
