"""Find pastes that nothing delimits: a mail after "she wrote:", a prompt after "use this prompt:"."""

import re

from rulekeep.grammar.segment.cues import cues

_COLON = re.compile(r":(?=[\s\"“„«]|$)|：")
_SENTENCE_START = re.compile(r"[.!?] +")
_LINE_OR_SENTENCE_START = re.compile(r"[.!?] +|\n")
_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n\s*")
_VISIBLE = re.compile(r"\S")
_LINE = re.compile(r"[^\r\n]+")
_RULER = re.compile(r"^[ \t]*[-=_*]{3,}[ \t\r]*$", re.MULTILINE)
_CLOSING_QUOTES = {
    '"': re.compile(r'(?<=\S)"(?!\w)|^"(?=\s|$)', re.MULTILINE),
    "'": re.compile(r"(?<=\S)'(?!\w)"),
    "`": re.compile("`"),
    "“": re.compile("”"),
    "„": re.compile('[“”"]'),
    "«": re.compile("»"),
    "「": re.compile("」"),
}
_INTRODUCTION = 120
"""Characters before a colon that are read as its introduction."""
_COLONS_READ = 3
"""An introduction comes early in its line; a line of many colons is data."""
_NAME = 4
"""The most words in a line of a signature."""


class Pastes:
    """Finds the pastes in `text[:limit]`. Lines must be asked about in order."""

    def __init__(self, text: str, limit: int) -> None:
        self._text = text
        self._limit = limit
        self._found: dict[re.Pattern[str], re.Match[str] | None] = {}

    def starting_in(self, start: int, end: int) -> tuple[int, int] | None:
        """The paste that this line begins or introduces, if any."""
        line = self._text[start:end]
        if cues().header.match(line[:_INTRODUCTION].lstrip()):
            return start, self._text_end(start, letter=True)
        if line[0] in '"“„«' and (closed := self._quote_end(start)) and closed > end:
            return start, closed
        for _, colon in zip(range(_COLONS_READ), _COLON.finditer(line), strict=False):
            before = line[max(0, colon.start() - _INTRODUCTION) : colon.start()]
            introduction = _SENTENCE_START.split(before)[-1].strip()
            if paste := self._introduced(introduction, start + colon.end(), end):
                return paste
        return None

    def _introduced(self, introduction: str, after: int, line_end: int) -> tuple[int, int] | None:
        output = cues().introduces_output.search(introduction)
        if not (output or cues().introduces_text.search(introduction)) or cues().adopts.search(introduction):
            return None
        first = _VISIBLE.search(self._text, after, self._limit)
        if first is None or first[0] == ">":
            return None
        start = first.start()
        if end := self._quote_end(start) or self._ruled_end(start):
            return start, end
        if output:
            return start, self._output_end(start, line_end)
        letter = self._is_letter(start)
        if start < line_end and not letter:
            return start, self._output_end(start, self._paragraph_end(start))
        return start, self._text_end(start, letter=letter)

    def _next(self, pattern: re.Pattern[str], position: int) -> re.Match[str] | None:
        """Search, remembering the answer so that many pastes do not each scan the rest of the turn."""
        known = self._found.get(pattern)
        if pattern not in self._found or (known and known.start() < position):
            known = self._found[pattern] = pattern.search(self._text, position, self._limit)
        return known

    def _quote_end(self, start: int) -> int | None:
        closer = _CLOSING_QUOTES.get(self._text[start])
        closed = closer and self._next(closer, start + 1)
        return closed.end() if closed else None

    def _ruled_end(self, start: int) -> int | None:
        opened = _RULER.match(self._text, start, self._limit)
        closed = opened and self._next(_RULER, opened.end())
        return closed.end() if closed else None

    def _paragraph_end(self, start: int) -> int:
        gap = self._next(_PARAGRAPH_BREAK, start)
        return gap.start() if gap else self._limit

    def _is_letter(self, start: int) -> bool:
        opening = self._text[start : start + _INTRODUCTION].splitlines()[0]
        return bool(cues().greeting.match(opening) or cues().header.match(opening))

    def _output_end(self, start: int, line_end: int) -> int:
        """A short paste ends with its line or paragraph, or sooner where the user speaks again."""
        end = line_end if start < line_end else self._paragraph_end(start)
        for gap in _LINE_OR_SENTENCE_START.finditer(self._text, start, end):
            if cues().resumes.match(self._text, gap.end(), end):
                return gap.end()
        return end

    def _text_end(self, start: int, *, letter: bool) -> int:
        """A text ends with its signature, or before a paragraph that is the user's. In doubt it goes on."""
        position = start
        while True:
            gap = self._next(_PARAGRAPH_BREAK, position)
            end = gap.start() if gap else self._limit
            if letter and (signed := self._signature_end(position, end)):
                return signed
            if gap is None or self._user_speaks(gap.end(), letter=letter):
                return end
            position = gap.end()

    def _user_speaks(self, start: int, *, letter: bool) -> bool:
        if cues().resumes.match(self._text, start, self._limit) or _RULER.match(self._text, start):
            return True
        end = self._paragraph_end(start)
        if _VISIBLE.search(self._text, end, self._limit) or (letter and self._signature_end(start, end)):
            return False
        return bool(cues().comments.search(self._text[start:end][: 4 * _INTRODUCTION]))

    def _signature_end(self, start: int, end: int) -> int | None:
        signed = None
        for line in _LINE.finditer(self._text, start, end):
            if signed and len(line[0].split()) > _NAME:
                break
            if signed or cues().sign_off.match(line[0].strip()):
                signed = line.end()
        return signed
