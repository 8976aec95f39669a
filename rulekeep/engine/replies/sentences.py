"""Splitting a reply's text into sentences and words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from rulekeep.engine.replies.words import word_set

_STOP = re.compile(
    r"(?<![.!?…])(?P<marks>[.!?…।؟]++)(?P<closers>[\"'”’“»)\]]*+)(?=[ \t\n])|[。！？]++[」』）]?|\n"
)
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)*[^\W\d_]")
_UNSPACED = re.compile(r"[\u3040-\u9fff]{1,2}")
_NEARBY = 40


def words(text: str) -> list[str]:
    """Whatever stands between spaces or long dashes and has a letter or digit.

    Chinese and Japanese have no spaces, and average two characters a word.
    """
    return [word for word in re.split(r"[\s—]+", _UNSPACED.sub(r" \g<0> ", text)) if _has_word(word)]


def sentences(text: str) -> Iterator[str]:
    """The sentences of one passage. The last one needs no full stop."""
    cuts = [stop.end() for stop in _STOP.finditer(text) if _ends_sentence(stop)]
    pieces = (text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)]))
    return filter(_has_word, pieces)


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _ends_sentence(stop: re.Match[str]) -> bool:
    before = stop.string[max(0, stop.start() - _NEARBY) : stop.start()]
    after = stop.string[stop.end() : stop.end() + _NEARBY].lstrip()
    if stop[0] == "\n":
        return not (after[:1].islower() or before.endswith((",", ":")))
    if stop["marks"] is None:
        return True
    if stop["closers"] or stop["marks"].endswith(("..", "…")):
        return not after[:1].islower()
    return stop["marks"] != "." or _is_full_stop(before, after)


def _is_full_stop(before: str, after: str) -> bool:
    earlier, last = ["", "", *(word.lstrip("([\"'„“").lower() for word in before.split())][-2:]
    following = re.split(r"[\s,'’]", after)[0]
    if before[-1:].isspace():
        return not after[:1].islower()
    if last.replace(".", "") in word_set("sentences", "abbreviations"):
        return before.endswith(" ms") and after[:1].isupper()
    if last == "no":
        return not after[:1].isdigit()
    lettered = earlier[-1:].isdigit() or earlier in word_set("sentences", "before_letter")
    if last in word_set("sentences", "closing") or (len(last) == 1 and last.isalpha() and lettered):
        return after[:1].isupper()  # "It took 5 s. Tests ...", "Take plan B. Tests ..."
    if last in word_set("sentences", "ambiguous") or _INITIALS.fullmatch(last):
        spaced_initials = len(last) == 1 and len(earlier) == 2 and earlier.endswith(".")  # "z. B. Die ..."
        return (
            not spaced_initials
            and following.istitle()
            and following.lower() in word_set("sentences", "first_words")
        )
    if re.fullmatch(r"\d\d?\.\d\d?", last) and earlier in word_set("sentences", "before_ordinal"):
        return after[:1].isupper()
    if last.isdigit() and len(last) <= 2:
        if earlier.endswith((",", ":", ";")) and after[:1].islower():  # "Steps: 1. open it"
            return False
        dated = following.lower().rstrip(".") in word_set("sentences", "months")
        return not (dated or earlier in word_set("sentences", "before_ordinal"))
    return True
