"""Split what is left of a turn into lines, and lines into sentences."""

import re
from dataclasses import dataclass, replace

from rulekeep.grammar.segment.cues import phrases, word_set
from rulekeep.grammar.segment.machine import MARKER
from rulekeep.grammar.segment.passages import Span

_LINE = re.compile(r"[^\r\n\u2028\u2029]+")
_MARGIN = re.compile(r"[\s\ufeff\u200b]*")
_HEADING = re.compile(r"#{1,6}[ \t]+")
_LETTER = re.compile(r"[^\W_]|[👍✅🛑]")
_WORD_BEFORE = re.compile(r"[\w.]*$")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")
_SPACED_INITIALS = re.compile(
    r"(?<![\w.])(?:z\. ?B|d\. ?h|u\. ?[aU]|i\. ?d\. ?R|o\. ?ä|z\. ?T|v\. ?a|p\. ?ej)\."
)
_NAME_INITIAL = re.compile(r"(?:\b(?:or|and|to|by|from|with|as|von|und|an)|\.) [A-Z]$")
_NUMBERED = re.compile(r"(?<=\s)\(?(\d)[.)] +(?=[^\W\d])")
_NEW_WORD = re.compile(r"[A-ZÄÖÜ][a-zäöüß']+ [a-zäöü]")
_STOP_OR_QUOTE = re.compile(
    rf"""`[^`]{{1,300}}` | (?<!\w)"[^"]{{1,300}}" | “[^“”]{{1,300}}” | „[^„“”"]{{1,300}}[“”"]
    | «[^«»]{{1,300}}» | 「[^「」]{{1,300}}」 | (?<!\w)'(?:[^']++|(?<=\w)'(?=\w)){{1,8}}+'(?!\w)
    | \([^()]{{1,120}}\) | (?-x:{_SPACED_INITIALS.pattern}) | ://\S*[^\s.!?]
    | (?P<stop>[.!?…]++[)*_]*+ | [。！？]++)""",
    re.VERBOSE,
)
_NAME = re.compile(r"`|--?[a-z]|[\w~-]*[./][\w*]")
_LAST_STOP = re.compile(r"[.!?] +")
_REACHES_STOP = re.compile(r"(?:[^\r\n]{1,120}\r?\n[ \t]*(?=[a-z`])){0,4}?[^\r\n]{0,120}?\.(?:\s|$)")
_LONGEST_REST = 120
_SHORT_REST = 4
"""Words in a line such as "to main", which is too short to be a thought of its own."""
_WRAP_WIDTH = range(60, 121)
"""Lengths at which an editor, rather than the writer, is likely to have broken a line."""


@dataclass(frozen=True)
class Line:
    """A line of the user's own words without its list marker; hard-wrapped lines count as one."""

    start: int
    end: int
    indent: int
    marked: bool
    heading: bool
    after_blank: bool
    after_passage: bool


def own_lines(text: str, passages: list[Span]) -> list[Line]:
    """The lines of a turn outside the passages that were set aside."""
    lines: list[Line] = []
    position = 0
    for start, end in [*passages, (len(text), len(text))]:
        previous_end, previous, wrapped = position, "", False
        for match in _LINE.finditer(text, position, start):
            if not match[0].strip():
                continue
            after_blank = text.count("\n", previous_end, match.start()) > 1
            line = _line(match, after_blank=after_blank, after_passage=not previous)
            wrapped = bool(previous) and _continues(text, previous, line, wrapped=wrapped)
            if wrapped:
                lines[-1] = replace(lines[-1], end=line.end)
            else:
                lines.append(line)
            previous_end, previous = match.end(), match[0].rstrip()
        position = end
    return [item for line in lines for item in _numbered_items(text, line)]


def _numbered_items(text: str, line: Line) -> list[Line]:
    """A line such as "Two things: 1. this 2. that", as the lines of a list."""
    numbers: list[re.Match[str]] = []
    first = 2 if text.endswith(("1. ", "1) "), 0, line.start) else 1
    for number in _NUMBERED.finditer(text, line.start, line.end):
        if int(number[1]) == first + len(numbers):
            numbers.append(number)
    if first + len(numbers) <= 2:
        return [line]
    ends = [*(number.start() for number in numbers), line.end]
    items = (
        Line(
            number.end(), end, line.indent, marked=True, heading=False, after_blank=False, after_passage=False
        )
        for number, end in zip(numbers, ends[1:], strict=True)
    )
    return [replace(line, end=ends[0]), *items]


def _line(match: re.Match[str], *, after_blank: bool, after_passage: bool) -> Line:
    margin = _MARGIN.match(match[0])
    indent = margin.end() if margin else 0
    marker = MARKER.match(match[0], indent)
    heading = _HEADING.match(match[0], indent)
    prefix = marker or heading
    start = match.start() + (prefix.end() if prefix else indent)
    return Line(start, match.end(), indent, bool(marker), bool(heading), after_blank, after_passage)


def _continues(text: str, previous: str, line: Line, *, wrapped: bool) -> bool:
    """Whether a line carries on a sentence that the line above broke off, which may itself be `wrapped`."""
    if line.marked or line.heading or line.after_blank or previous[-1] in ".!?:":
        return False
    own = text[line.start : min(line.end, line.start + _LONGEST_REST)]
    last, words = previous.rsplit(maxsplit=1)[-1].lower(), own.split()
    if not (own[0].islower() or _NAME.match(own)):
        return False
    if last in word_set("dangling") and previous[-1].islower():
        return True
    # People who write in lower case also start their next thought on a new line, so this needs a capital.
    begun = _LAST_STOP.split(previous[-_LONGEST_REST:])[-1].lstrip("-*• \t")[:1].isupper() or wrapped
    tidy = begun and bool(_REACHES_STOP.match(text, line.start))
    if words[0] in word_set("continuing") and (tidy or len(words) <= _SHORT_REST):
        return not phrases("new_order").search(own.partition(". ")[0], 1)
    if phrases("new_order").match(own) and len(previous) not in _WRAP_WIDTH:
        return False
    if last in word_set("unfinished") and (tidy or _NAME.match(own)):
        return True
    return len(previous) in _WRAP_WIDTH and (tidy or line.indent > 0)


def sentence_spans(text: str, start: int, end: int) -> list[Span]:
    """The sentences of one line, trimmed, without those that hold no word."""
    line = text[start:end]
    cuts = [match.end() for match in _STOP_OR_QUOTE.finditer(line) if _ends_sentence(line, match)]
    spans = []
    for left, right in zip([0, *cuts], [*cuts, len(line)], strict=True):
        piece = line[left:right]
        if _LETTER.search(piece):
            first = start + right - len(piece.lstrip())
            spans.append((first, first + len(piece.strip())))
    return spans


def _ends_sentence(line: str, match: re.Match[str]) -> bool:
    stop = match["stop"]
    after = line[match.end() : match.end() + 40]
    if stop is None:
        closes = match[0][0] != "`" and match[0][-2] in ".!?" and not match[0].endswith("..", 0, -1)
        return closes and after[:1].isspace() and after.lstrip()[:1].isupper()
    if stop[0] in "。！？":
        return True
    before = line[max(0, match.start() - 40) : match.start()]
    if not after[:1].isspace():
        return _lacks_space(before, after)
    capital = after.lstrip()[:1].isupper()
    if stop[0] in "!?":
        return capital or not before.endswith(" ") or (stop[0] == "?" and not before.endswith(("the ", "a ")))
    if stop != "." and not (stop == ".**" and before.endswith(" ")):
        return capital or (stop[-1] in ")*_" and ".." not in stop)
    return _is_full_stop(before, after.lstrip())


def _lacks_space(before: str, after: str) -> bool:
    """Whether "x.Y" is two sentences run together rather than a name, path or member."""
    word = before.rpartition(" ")[2]
    if not (word.isalpha() and len(word) > 1 and word.lower() not in word_set("abbreviations")):
        return False
    if phrases("starts_sentence").match(after):
        return True
    # A member's name also follows a dot with a capital, so what follows must read as prose.
    tidy = word.islower() and bool(_NEW_WORD.match(after))
    return tidy and not word_set("small_words").isdisjoint(after.lower().split()[:3])


def _is_full_stop(before: str, after: str) -> bool:
    if before.endswith(" "):
        return not phrases("before_dot_argument").search(before) or bool(_NEW_WORD.match(after))
    if _NAME_INITIAL.search(before):
        return False
    last = _WORD_BEFORE.search(before.rpartition(" ")[2])
    word = last[0].lower() if last else ""
    if word in word_set("abbreviations") or _INITIALS.fullmatch(word):
        return False
    if word in word_set("final_abbreviations"):
        return after[:1].isupper()
    if word.isdigit() and len(word) <= 2:
        return not phrases("before_ordinal").search(before[: -len(word)])
    return True
