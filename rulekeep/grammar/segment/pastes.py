"""Find pastes that nothing delimits: a mail after "she wrote:", a prompt after "use this prompt:"."""

import re
from itertools import islice

from rulekeep.grammar.segment.cues import phrases

_COLON = re.compile(r":(?=[\s\"“„«]|$)|：")
_SENTENCE_START = re.compile(r"[.!?] +")
_LINE_OR_SENTENCE_START = re.compile(r"[.!?] +|\n")
_PARAGRAPH_BREAK = re.compile(r"\r?\n[ \t\r]*\n\s*")
_VISIBLE = re.compile(r"\S")
_LINE = re.compile(r"[^\r\n]+")
_HEADERS = re.compile(r"(?:[ \t]*(?:[\w-]{1,20}: |-{2})[^\n]*+\n?){2,}+")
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
_COLONS_READ = 6
"""An introduction comes early in its line; a line of many colons is data."""
_LETTER = 3000
"""How far below a greeting a signature is looked for, when nothing announced a letter."""
_NAME = 4
"""The most words in a line of a signature."""


class Pastes:
    """Finds the pastes in `text[:limit]`. Lines must be asked about in order."""

    def __init__(self, text: str, limit: int) -> None:
        self._text = text
        self._limit = limit
        self._unsigned = 0  # No signature is left to find before this place.
        self._first_word = first.start() if (first := _VISIBLE.search(text)) else 0
        self._found: dict[re.Pattern[str], re.Match[str] | None] = {}

    def starting_in(self, start: int, end: int) -> tuple[int, int] | None:
        """The paste that this line begins or introduces, if any."""
        if start >= end:
            return None
        return self._unannounced(start, end) or self._after_colon(start, end) or self._announced(start, end)

    def _unannounced(self, start: int, end: int) -> tuple[int, int] | None:
        """A mail that shows what it is by its headers or its form, or a quotation of several lines."""
        opening = self._text[start : min(end, start + _INTRODUCTION)].lstrip()
        if phrases("header").match(opening):
            return start, self._text_end(start, letter=True)
        if opening.startswith(('"', "“", "„", "«")) and (closed := self._quote_end(start)) and closed > end:
            return start, closed
        # At the top of a turn, a greeting is the user's own.
        if start > self._first_word and phrases("greeting").match(opening):
            signed = self._signature_end(max(end, self._unsigned), min(self._limit, end + _LETTER))
            self._unsigned = signed or end + _LETTER
            return (start, signed) if signed else None
        return None

    def _after_colon(self, start: int, end: int) -> tuple[int, int] | None:
        for colon in islice(_COLON.finditer(self._text, start, end), _COLONS_READ):
            before = self._text[max(start, colon.start() - _INTRODUCTION) : colon.start()]
            if paste := self._introduced(_SENTENCE_START.split(before)[-1].strip(), colon.end(), end):
                return paste
        return None

    def _announced(self, start: int, end: int) -> tuple[int, int] | None:
        """The paragraphs after "Summarize this mail.", if they are a letter or a long text."""
        gap = _PARAGRAPH_BREAK.match(self._text, end, self._limit)
        line = self._text[max(start, end - _INTRODUCTION) : end]
        if not (gap and phrases("announces_text").search(line)) or phrases("adopts").search(line):
            return None
        letter = self._is_letter(gap.end())
        if letter or (
            self._limit - gap.end() > 2 * _INTRODUCTION and not self._user_speaks(gap.end(), letter=False)
        ):
            return gap.end(), self._text_end(gap.end(), letter=letter)
        return None

    def _introduced(self, introduction: str, after: int, line_end: int) -> tuple[int, int] | None:
        output = phrases("introduces_output").search(introduction)
        if not (output or phrases("introduces_text").search(introduction)) or phrases("adopts").search(
            introduction
        ):
            return None
        first = _VISIBLE.search(self._text, after, self._limit)
        if first is None or first[0] == ">":
            return None
        start = first.start()
        if end := self._quote_end(start) or self._ruled_end(start):
            return start, end
        if output:
            end = line_end if start < line_end else self._paragraph_end(start)
            return start, self._short_end(start, end, "resumes", "instructs")
        letter = self._is_letter(start)
        if start < line_end and not letter:
            return start, self._short_end(start, self._paragraph_end(start), "resumes")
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
        opening = self._text[start : start + _INTRODUCTION].partition("\n")[0]
        return bool(phrases("greeting").match(opening) or phrases("header").match(opening))

    def _short_end(self, start: int, end: int, *cues: str) -> int:
        """A short paste ends with its line or paragraph, or sooner at a sentence that starts with a cue."""
        for gap in _LINE_OR_SENTENCE_START.finditer(self._text, start, end):
            if any(phrases(cue).match(self._text, gap.end(), end) for cue in cues):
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
            body_follows = letter and position == start and _HEADERS.fullmatch(self._text, start, end)
            if gap is None or (not body_follows and self._user_speaks(gap.end(), letter=letter)):
                return self._before_last_word(position, end)
            position = gap.end()

    def _before_last_word(self, start: int, end: int) -> int:
        """Give back the last line of a text if it is the user's, typed with no blank line before it."""
        last = self._text.rfind("\n", start, end - 1)
        return last if last > 0 and phrases("resumes").match(self._text, last + 1, end) else end

    def _user_speaks(self, start: int, *, letter: bool) -> bool:
        if phrases("resumes").match(self._text, start, self._limit) or _RULER.match(self._text, start):
            return True
        end = self._paragraph_end(start)
        if _VISIBLE.search(self._text, end, self._limit) or (letter and self._signature_end(start, end)):
            return False
        return bool(phrases("comments").search(self._text[start:end][: 4 * _INTRODUCTION]))

    def _signature_end(self, start: int, end: int) -> int | None:
        signed = None
        for line in _LINE.finditer(self._text, start, end):
            if signed and not self._continues_signature(signed, line):
                break
            if signed or phrases("sign_off").match(line[0].strip()):
                signed = line.end()
        return signed

    def _continues_signature(self, signed: int, line: re.Match[str]) -> bool:
        adjacent = self._text.count("\n", signed, line.start()) == 1
        name = len(line[0].split()) <= _NAME and not phrases("conversational").search(line[0])
        return adjacent and name and not line[0].rstrip().endswith((".", "!", "?"))
