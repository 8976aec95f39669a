"""Find the passages of a turn that the user shows rather than says."""

import re
from collections.abc import Iterator

from rulekeep.grammar.segment.cues import patterns, phrases
from rulekeep.grammar.segment.machine import classified_lines
from rulekeep.grammar.segment.pastes import Pastes

Span = tuple[int, int]

_OPENER = re.compile(
    r"(?P<fence>`{3,}|~{3,}|\"{3}|'{3})|(?<!`)<(?P<tag>[A-Za-z][\w-]{1,40})(?P<attributes>\s[^<>]{0,400})?>"
)
_NAMED_PAIR = re.compile(r"(?: \w{1,3} | ?(?:\.\.\.|…) ?)</[\w-]+>$")
_CLOSER_WITH_ID = re.compile(r"</[\w-]{1,40}\s[^<>]{1,400}>")
_QUOTATION = re.compile(r"(?:^[ \t]*>.*\n?)+", re.MULTILINE)
_MARK = re.compile(r"^[ \t]*>+", re.MULTILINE)
_LONGEST_ADOPTED = 600
"""Characters of a quotation that "make that a rule" can mean."""


def shown_passages(text: str) -> list[Span]:
    """The spans to set aside, in order, with neighbours merged."""
    spans: list[Span] = []
    position = 0
    for start, end in [*_delimited(text), (len(text), len(text))]:
        spans += _undelimited(text, position, start)
        spans.append((start, end))
        position = end
    return _merged(text, spans)


def _merged(text: str, spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in spans:
        if merged and not text[merged[-1][1] : start].strip():
            merged[-1] = (merged[-1][0], end)
        elif text[start:end].strip():
            merged.append((start, end))
    return merged


def _delimited(text: str) -> Iterator[Span]:
    """Fenced blocks and host elements. One that opens a line and never closes runs to the end."""
    position = 0
    unclosed: set[str] = set()
    closers = {closer[0]: closer.start() for closer in _CLOSER_WITH_ID.finditer(text)}
    while opener := _OPENER.search(text, position):
        position = opener.end()
        kind = opener["fence"] or opener["tag"]
        if opener["tag"] and not patterns("tags").fullmatch(kind.lower()):
            continue
        end = None if kind in unclosed else _block_end(text, opener, closers)
        if end is None:
            unclosed.add(kind)
            if not _opens_block(text, opener):
                continue
            end = len(text)
        if not _is_mention(text[opener.end() : end]):
            yield opener.start(), end
        position = end


def _opens_block(text: str, opener: re.Match[str]) -> bool:
    """Whether an opener is markup, as opposed to something that a sentence mentions."""
    before = text[max(0, opener.start() - 8) : opener.start()].rstrip(" \t")
    return not before or before[-1] in "\r\n:" or bool(opener["attributes"])


def _is_mention(rest: str) -> bool:
    """Whether a pair of tags is only being named, as in "wrap it in <text> and </text>"."""
    return bool(_NAMED_PAIR.match(rest))


def _block_end(text: str, opener: re.Match[str], closers: dict[str, int]) -> int | None:
    if fence := opener["fence"]:
        return _fence_end(text, fence, opener.end())
    if opener[0].endswith("/>"):
        return opener.end()
    # A paste that holds a closing tag of its own must not end there, so the closer with the id wins.
    closer = f"</{opener[0][1:]}"
    if closers.get(closer, -1) >= opener.end():
        return text.find(closer, opener.end()) + len(closer)
    depth = 1
    for tag in re.compile(rf"<(/?){opener['tag']}(?:\s[^<>]{{0,400}})?>").finditer(text, opener.end()):
        depth += -1 if tag[1] else 1
        if depth == 0:
            return tag.end()
    return None


def _fence_end(text: str, fence: str, position: int) -> int | None:
    """A fence closes on its own line, or at the start or end of a later one; not in the midst of code."""
    closer = re.compile(rf"{fence}{fence[0]}*+")
    first = True
    for match in closer.finditer(text, position):
        before = text[max(position, match.start() - 8) : match.start()].rstrip(" \t")
        after = text[match.end() : match.end() + 8].lstrip(" \t")
        same_line = first and "\n" not in text[position : match.start()]
        if same_line or before[-1:] in "\r\n" or after[:1] in "\r\n":
            return match.end()
        first = False
    return None


def _undelimited(text: str, position: int, limit: int) -> Iterator[Span]:
    """Quoted lines, machine output and pastes, between two delimited blocks."""
    pastes = Pastes(text, limit)
    adopted = _adopted_marks(text, position, limit)
    for start, end, shown in classified_lines(text, position, limit):
        if start in adopted and start >= position:
            yield start, adopted[start]
        elif shown and end > position:
            yield max(start, position), end
        while not shown and (paste := pastes.starting_in(max(start, position), end)):
            yield paste
            position = paste[1]


def _adopted_marks(text: str, position: int, limit: int) -> dict[int, int]:
    """Where each ">" starts and ends in a quotation of which the user says "make that a rule"."""
    marks: dict[int, int] = {}
    for quotation in _QUOTATION.finditer(text, position, limit):
        start, end = quotation.span()
        above = text[max(position, start - _LONGEST_ADOPTED) : start].rstrip().rpartition("\n")[2]
        below = text[end : min(limit, end + _LONGEST_ADOPTED)].lstrip()
        beside = [below, above] if above.endswith(":") else [below]
        if end - start <= _LONGEST_ADOPTED and any(map(phrases("promotes").match, beside)):
            marks.update(mark.span() for mark in _MARK.finditer(text, start, end))
    return marks
