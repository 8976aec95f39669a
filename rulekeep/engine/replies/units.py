"""Finding imperial and metric measures in prose. A unit counts only with a quantity."""

from __future__ import annotations

import re
from functools import cache
from typing import Literal

from rulekeep.engine.replies.sentences import sentences
from rulekeep.engine.replies.words import WORDS

System = Literal["imperial", "metric"]

_UNITS = WORDS["units"]


def has_units(system: System, prose: str) -> bool:
    return any(_measure(system).search(_without_money(sentence)) for sentence in sentences(prose))


def _without_money(sentence: str) -> str:
    sentence = re.sub(r"[$€£] ?[\d.,]++", "£", sentence)
    if re.search(_UNITS["money"], sentence, re.IGNORECASE):
        return re.sub(r"\bpounds?\b(?! of)", "", sentence)
    return sentence


@cache
def _measure(system: System) -> re.Pattern[str]:
    units = _UNITS[system]
    digit = r"[\d¼-¾⅐-⅞]"
    gap = rf"[\s-]?(?:{_any_of(_UNITS['qualifiers'])}\.?\s)?"
    named = rf"(?i:(?:{digit}|\b{_any_of(_UNITS['numbers'])}(?=[\s-])){gap}{_any_of(units['names'])})(?!\w)"
    abbreviated = rf"{digit}{gap}{_any_of(units['symbols'])}(?![\w'’])"
    return re.compile("|".join([named, abbreviated, *units["patterns"]]))


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(map(re.escape, words.split()))})"
