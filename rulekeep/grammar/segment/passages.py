"""Find the passages of a turn that the user shows rather than says."""

import re
from collections.abc import Iterator

from rulekeep.grammar.segment.cues import cues
from rulekeep.grammar.segment.pastes import Pastes

Span = tuple[int, int]

MARKER = re.compile(
    r"(?:[-*+•◦▪‣–—·]|\(?\d{1,2}[.)]|\(?[a-z]\))[ \t]+(?:\[[ xX]\][ \t]+)?|[-•](?=[^\W\d_]{2})"
)
"""What starts a list item."""

_OPENER = re.compile(
    r"(?P<fence>`{3,}|~{3,}|\"{3}|'{3})|(?<!`)<(?P<tag>[A-Za-z][\w-]{1,40})(?P<attributes>\s[^<>]{0,400})?>"
)
_LINE = re.compile(r"[^\r\n]+")
_DIFF_START = re.compile(r"diff --git |@@ -\d|--- (?:a/|/dev/null)|\+\+\+ b/")
_DIFF_LINE = re.compile(r"[-+ \\]|@@|index |diff |(?:new|deleted) file|rename |similarity ")
_INDENTED = re.compile(r" {4}|\t")
_INLINE_CODE = re.compile(r"`[^`]+`")
_LINE_SAMPLE = 400
"""Characters of a line that are enough to tell who wrote it."""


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
    while opener := _OPENER.search(text, position):
        position = opener.end()
        kind = opener["fence"] or opener["tag"]
        if opener["tag"] and not cues().tags.fullmatch(kind):
            continue
        end = None if kind in unclosed else _block_end(text, opener)
        if end is None:
            unclosed.add(kind)
            if not _opens_block(text, opener):
                continue
            end = len(text)
        yield opener.start(), end
        position = end


def _opens_block(text: str, opener: re.Match[str]) -> bool:
    """Whether an opener is markup, as opposed to something that a sentence mentions."""
    before = text[max(0, opener.start() - 8) : opener.start()].rstrip(" \t")
    return not before or before[-1] in "\r\n:" or bool(opener["attributes"])


def _block_end(text: str, opener: re.Match[str]) -> int | None:
    if fence := opener["fence"]:
        return _fence_end(text, fence, opener.end())
    if opener[0].endswith("/>"):
        return opener.end()
    # A paste that holds a closing tag of its own must not end there, so the closer with the id wins.
    if opener["attributes"] and (found := text.find(f"</{opener[0][1:]}", opener.end())) >= 0:
        return found + len(opener[0]) + 1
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
    """Quoted lines, machine output and introduced pastes, between two delimited blocks."""
    pastes = Pastes(text, limit)
    in_diff = in_output = in_list = False
    while match := _LINE.search(text, position, limit):
        line = match[0][:_LINE_SAMPLE]
        words = line.strip()
        if text.count("\n", position, match.start()) > 1:
            in_diff = in_output = False
        position = match.end()
        if not words:
            continue
        in_diff = bool(_DIFF_START.match(line) or (in_diff and _DIFF_LINE.match(line)))
        indented = bool(_INDENTED.match(line))
        in_list = not (in_output and indented) and bool(MARKER.match(words) or (in_list and indented))
        code = indented and not in_list and (in_output or not _is_prose(words))
        if not (in_diff or code or words[0] == ">") and (paste := pastes.starting_in(*match.span())):
            in_output = _is_machine(text[match.start() : paste[0]][:_LINE_SAMPLE].strip())
            yield (match.start() if in_output else paste[0]), paste[1]
            position = paste[1]
        elif in_output := in_diff or code or words[0] == ">" or _is_machine(words):
            yield match.span()


def _is_prose(line: str) -> bool:
    """Whether a line reads as a sentence, however it is indented or whatever it ends with."""
    words = line.lower().split()
    return bool(words) and line[0].isalpha() and sum(word in cues().small_words for word in words) >= 2


def _is_machine(line: str) -> bool:
    if cues().machine_start.match(line):
        return True
    return bool(cues().machine_inside.search(_INLINE_CODE.sub("", line))) and not _is_prose(line)
