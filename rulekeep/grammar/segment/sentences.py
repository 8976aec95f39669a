"""Split what is left of a turn into lines, and lines into sentences."""

import re
from dataclasses import dataclass, replace

from rulekeep.grammar.segment.cues import cues
from rulekeep.grammar.segment.passages import MARKER, Span

_LINE = re.compile(r"[^\r\n\u2028\u2029]+")
_MARGIN = re.compile(r"[\s\ufeff\u200b]*")
_HEADING = re.compile(r"#{1,6}[ \t]+")
_LETTER = re.compile(r"[^\W_]|[👍✅🛑]")
_WORD_BEFORE = re.compile(r"[\w.]*$")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")
_SPACED_INITIALS = re.compile(
    r"(?<![\w.])(?:z\. ?B|d\. ?h|u\. ?[aU]|i\. ?d\. ?R|o\. ?ä|z\. ?T|v\. ?a|p\. ?ej)\."
)
_DOT_ARGUMENT = re.compile(
    r"(?:\b(?:add|cd|ls|build|install|checkout|restore|check|format|find|code|cp|rm)|\s-[\w-]*) $"
)
_NEW_WORD = re.compile(r"[A-ZÄÖÜ][a-zäöüß']+ [a-zäöü]")
_STOP_OR_QUOTE = re.compile(
    rf"""`[^`]{{1,300}}` | (?<!\w)"[^"]{{1,300}}" | “[^“”]{{1,300}}” | „[^„“”"]{{1,300}}[“”"] | «[^«»]{{1,300}}»
    | 「[^「」]{{1,300}}」 | (?<!\w)'(?:[^']|'(?=\w)){{1,200}}'(?!\w) | \([^()]{{1,120}}\)
    | (?-x:{_SPACED_INITIALS.pattern}) | ://\S*[^\s.!?]
    | (?P<stop>[.!?…]++[)*_]*+ | [。！？]++)""",
    re.VERBOSE,
)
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
        previous_end, previous = position, ""
        for match in _LINE.finditer(text, position, start):
            if not match[0].strip():
                continue
            after_blank = text.count("\n", previous_end, match.start()) > 1
            line = _line(match, after_blank=after_blank, after_passage=not previous)
            if previous and _continues(text, previous, line):
                lines[-1] = replace(lines[-1], end=line.end)
            else:
                lines.append(line)
            previous_end, previous = match.end(), match[0].rstrip()
        position = end
    return lines


def _line(match: re.Match[str], *, after_blank: bool, after_passage: bool) -> Line:
    margin = _MARGIN.match(match[0])
    indent = margin.end() if margin else 0
    marker = MARKER.match(match[0], indent)
    heading = _HEADING.match(match[0], indent)
    prefix = marker or heading
    start = match.start() + (prefix.end() if prefix else indent)
    return Line(start, match.end(), indent, bool(marker), bool(heading), after_blank, after_passage)


def _continues(text: str, previous: str, line: Line) -> bool:
    """Whether a line carries on a sentence that the line above broke off."""
    if line.marked or line.heading or line.after_blank or not text[line.start].islower():
        return False
    if previous.rsplit(maxsplit=1)[-1] in cues().dangling:
        return True
    # People who write in lower case also start their next thought on a new line, so this needs a capital.
    tidy = previous.lstrip("-*• \t")[:1].isupper() and text[line.start : line.end].rstrip().endswith(".")
    return len(previous) in _WRAP_WIDTH and previous[-1] not in ".!?:" and (tidy or line.indent > 0)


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
        return capital or not before.endswith(" ") or len(before.split()) > 1
    if stop != ".":
        return capital or (stop[-1] in ")*_" and ".." not in stop)
    return _is_full_stop(before, after.lstrip())


def _lacks_space(before: str, after: str) -> bool:
    """Whether "x.Y" is two sentences run together rather than a name, path or member."""
    word = before.rpartition(" ")[2]
    if not (word.isalpha() and len(word) > 1 and word.lower() not in cues().abbreviations):
        return False
    return bool(cues().starts_sentence.match(after) or (word.islower() and _NEW_WORD.match(after)))


def _is_full_stop(before: str, after: str) -> bool:
    if before.endswith(" "):
        return not _DOT_ARGUMENT.search(before) or bool(_NEW_WORD.match(after))
    last = _WORD_BEFORE.search(before.rpartition(" ")[2])
    word = last[0].lower() if last else ""
    if word in cues().abbreviations or _INITIALS.fullmatch(word):
        return False
    if word in cues().final_abbreviations:
        return after[:1].isupper()
    if word.isdigit() and len(word) <= 2:
        return not cues().before_ordinal.search(before[: -len(word)])
    return True
