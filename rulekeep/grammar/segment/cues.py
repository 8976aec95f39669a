"""The words that mark pasted material and sentence ends, read from cues.toml, which explains each entry."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

_WORD_END = r"(?![a-zäöüß])"
_BEFORE_COLON = r"[\s*_)]*$"
_ENDINGS = {
    "introduces_text": _BEFORE_COLON,
    "introduces_output": _BEFORE_COLON,
    "before_ordinal": r"\s*$",
    "before_dot_argument": " $",
    "header": "",
    "greeting": r"(?: [\w.'-]+){0,4} ?[,!:]?\s*$",
    "sign_off": r"(?:[,.!]? (?-i:[A-Z])[\w.]*){0,2}[,.!]?\s*$",
    "starts_sentence": r"(?=[ ,])",
}
"""What must follow the phrases of an entry, where that is more than the end of a word."""


@cache
def phrases(name: str) -> re.Pattern[str]:
    """An entry's phrases as whole words in any case. Compiled on first use, as most turns need few."""
    return re.compile(rf"(?<![a-zäöüß])(?:{'|'.join(_entries()[name])}){_ENDINGS.get(name, _WORD_END)}", re.I)


@cache
def patterns(name: str) -> re.Pattern[str]:
    """An entry's patterns exactly as written."""
    return re.compile("|".join(_entries()[name]))


@cache
def word_set(name: str) -> frozenset[str]:
    """An entry's words."""
    return frozenset(_entries()[name].split())


@cache
def _entries() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("cues.toml").read_text(encoding="utf-8"))
