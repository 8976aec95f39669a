"""A request, in a language that has no grammar here, to be answered in some language."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from rulekeep.rules.data import load_toml

_LONGEST = 140


def requested_language(sentence: str) -> str:
    """The code of the language that "responde siempre en español" asks for, or nothing."""
    text = sentence.casefold()
    if len(text) > _LONGEST or re.search(r'["“«「`]', text):
        return ""
    for tongue in _tongues():
        named = [code for code, name in tongue["names"].items() if _holds(text, name)]
        if len(named) == 1 and _holds(text, tongue["answer"]) and not _holds(text, tongue["never"]):
            return str(named[0])
    return ""


def _holds(text: str, phrases: str) -> bool:
    return any(_stands_in(text, phrase.strip()) for phrase in phrases.split(","))


def _stands_in(text: str, phrase: str) -> bool:
    """Only scripts that set their words apart have word edges to test."""
    if phrase not in text:
        return False
    return phrase[0] >= "\u0900" or bool(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))


@cache
def _tongues() -> list[dict[str, Any]]:
    return list(load_toml(__package__, "tongues.toml").values())
