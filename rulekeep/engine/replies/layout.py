"""Respelling lines where a reader sees another layout than CommonMark does."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rulekeep.engine.replies.words import word_set

_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,}+)")
_TYPED_BULLET = re.compile(r"^([ \t]*+)(?:[•◦▪▫‣●○■⁃∙・][ \t]*|[–·][ \t]+)")
_LIST_ITEM = re.compile(r"(?P<indent>[ \t]*+)(?:[-*+]|(?P<number>\d{1,3})[.)])[ \t]")
_NUMBER_AND_STOP = re.compile(r"(\d++)\.(?:\s*+$| (\w++))")
_TYPED_NUMBER = re.compile(r"^([ \t]*+)(?:\((\d{1,2})\)|\*\*(\d{1,2})[.)]\*\*)[ \t]")
_WRAP_WIDTH = 60
"""A shorter line was ended by its writer, not wrapped."""


def as_markdown(source: str) -> Iterator[str]:
    """The lines of a reply, with those inside code fences left as they are."""
    previous, fence, in_steps = "", "", False
    for line in source.split("\n"):
        if fence:
            fence = "" if line.strip().startswith(fence) else fence
        else:
            fence = opening[1] if (opening := _FENCE.match(line)) else ""
            line = _TYPED_NUMBER.sub(r"\1\2\3. ", _TYPED_BULLET.sub(r"\1- ", line))
            line = _without_false_number(line)
            item = _LIST_ITEM.match(line)
            if line[:1].strip():
                in_steps = bool(item and item["number"])
            elif item and in_steps and len(item["indent"]) == 2:
                line = f" {line}"  # Two spaces look nested, but "1. " asks for three.
            if not item and _starts_afresh(previous, line):
                yield ""
        previous = line
        yield line


def _without_false_number(line: str) -> str:
    """Neither the answer "42." nor the German date "3. Mai" starts a list."""
    start = _NUMBER_AND_STOP.match(line)
    if start and (not start[2] or len(start[1]) > 3 or _is_date(start[1], start[2])):
        return line.replace(".", r"\.", 1)
    return line


def _is_date(day: str, month: str) -> bool:
    return month.lower() in word_set("sentences", "months") and day != "1"


def _starts_afresh(previous: str, line: str) -> bool:
    """Whether a line that CommonMark would join to the one above reads as a block of its own."""
    if not line[:1].strip():
        return False
    if _LIST_ITEM.match(previous):
        return not (line[0].islower() and len(previous) >= _WRAP_WIDTH)
    if previous.startswith("|"):
        return "|" not in line
    return line.startswith("---") and previous.endswith((".", "!", "?"))
