"""Tell the lines that a person typed from code, diffs, quoted lines and what a program printed."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from rulekeep.grammar.segment.cues import patterns, phrases, word_set

MARKER = re.compile(
    r"(?:[-*+•◦▪‣–—·]|\(?\d{1,2}[.)]|\(?[a-z]\))[ \t]+(?:\[[ xX]\][ \t]+)?|[-•](?=[^\W\d_]{2})"
)
"""What starts a list item."""

_LINE = re.compile(r"[^\r\n]+")
_NEXT_LINE = re.compile(r"\r?\n[ \t]*([^\r\n]{1,400})")
_DIFF_START = re.compile(r"diff --git |@@ -\d|--- (?:a/|/dev/null)|\+\+\+ b/")
_DIFF_LINE = re.compile(r"[-+ \\]|@@|index |diff |(?:new|deleted) file|rename |similarity ")
_INLINE_CODE = re.compile(r"`[^`]+`")
_CODE_SIGNS = re.compile(r"\w[(_]\w?|[={}]|[:;]$")
_SAMPLE = 400
"""Characters of a line that are enough to tell who wrote it."""


class _Kind(Enum):
    PROSE = auto()
    ITEM = auto()
    QUOTE = auto()
    CODE = auto()
    DIFF = auto()
    OUTPUT = auto()


def classified_lines(text: str, position: int, limit: int) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each line that is not blank, and whether it is to be set aside."""
    above = _Kind.PROSE
    for match in _LINE.finditer(text, position, limit):
        if match[0].isspace():
            continue
        if above is not _Kind.ITEM and text.count("\n", position, match.start()) > 1:
            above = _Kind.PROSE
        position = match.end()
        kind = _kind(match[0][:_SAMPLE], above)
        if above is _Kind.OUTPUT and kind is _Kind.PROSE:
            below = _NEXT_LINE.match(text, position, limit)
            kind = kind if _interrupts(match[0][:_SAMPLE].strip(), below[1] if below else "") else above
        above = kind
        yield match.start(), position, kind not in (_Kind.PROSE, _Kind.ITEM)


def _kind(line: str, above: _Kind) -> _Kind:
    words = line.strip()
    if _DIFF_START.match(line) or (above is _Kind.DIFF and _DIFF_LINE.match(line)):
        return _Kind.DIFF
    if words.startswith(">"):
        return _Kind.QUOTE
    if above in (_Kind.CODE, _Kind.OUTPUT) and line.startswith(("  ", "\t")):
        return above
    if above is _Kind.OUTPUT and patterns("output_end").match(words):
        return above
    if MARKER.match(words) or (above is _Kind.ITEM and line[0].isspace()):
        return _Kind.ITEM
    if patterns("output_start").match(words) and not phrases("personal").match(words):
        return _Kind.OUTPUT
    if patterns("code_start").match(words):
        return _Kind.CODE
    if line.startswith(("    ", "\t")):
        return _Kind.PROSE if _is_prose(words) and not _CODE_SIGNS.search(words) else _Kind.CODE
    looks_like_code = patterns("code_inside").search(_INLINE_CODE.sub("", words))
    return _Kind.CODE if looks_like_code and not _is_prose(words) else _Kind.PROSE


def _is_prose(line: str) -> bool:
    return line[:1].isalpha() and not word_set("small_words").isdisjoint(line.lower().split())


def _interrupts(line: str, below: str) -> bool:
    """Whether a line right under a program's output is the user's. Programs write sentences too."""
    if phrases("personal").search(line) or line.endswith("?"):
        return True
    if patterns("output_start").match(below):
        return False
    return not line[:1].isupper() or line.isupper() or bool(phrases("conversational").search(line))
