"""Find the sentences that a user says in their own voice.

Only the user may set or lift a rule, so whatever they merely show (code, logs, a colleague's mail, a
prompt for another bot) is set aside before anything reads the turn for rules.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from rulekeep.grammar.segment.cues import phrases
from rulekeep.grammar.segment.passages import Span, shown_passages
from rulekeep.grammar.segment.sentences import Line, own_lines, sentence_spans

__all__ = ["Sentence", "segment", "set_aside"]

_LONGEST_HEADING = 6
"""Words in a line such as "Ground rules" that introduces a list without a colon."""


@dataclass(frozen=True)
class Sentence:
    """A verbatim sentence: `turn[start : start + len(text)] == text`."""

    text: str
    start: int
    lead: str = ""
    """The words that introduce the list this sentence is in ("Ground rules:", "Never:"), if any."""
    item: bool = False
    """Whether the sentence is in a list item, whose marker is left off."""


def segment(text: str) -> list[Sentence]:
    """The sentences of a turn that are the user's own, in order."""
    return list(_sentences(text, own_lines(text, shown_passages(text))))


def set_aside(text: str) -> list[str]:
    """The passages of a turn that `segment` leaves out, in order."""
    return [text[start:end].strip() for start, end in shown_passages(text)]


def _sentences(text: str, lines: list[Line]) -> Iterator[Sentence]:
    leads = _Leads()
    for line in lines:
        lead = leads.of(line)
        spans = sentence_spans(text, line.start, line.end)
        for start, end in spans:
            yield Sentence(text[start:end], start, lead, line.marked or bool(lead))
        if spans:
            leads.note(line, _introduction(text, spans[-1]))


def _introduction(text: str, last: Span) -> str:
    """The last sentence of a line if a list could follow from it, else ""."""
    words = text[last[0] : last[1]]
    unfinished = words[-1] not in ".!?。！？" or phrases("announces_list").search(words)
    return words if unfinished else ""


class _Leads:
    """Tracks which lines introduce the list, and the lists within it, that the next line is in."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []
        self._takes_bare_lines = False

    def of(self, line: Line) -> str:
        """The lead of this line. Lines must be given in order."""
        if line.after_passage:
            self._open.clear()
        if line.marked:
            self._takes_bare_lines = False
            while self._open and self._open[-1][0] >= line.indent:
                self._open.pop()
        elif line.heading or line.after_blank or not self._takes_bare_lines:
            self._open.clear()
        return self._open[-1][1] if self._open else ""

    def note(self, line: Line, introduction: str) -> None:
        """Remember what this line says about the lines below it."""
        colon = introduction.rstrip("*_ ").endswith((":", "："))
        if line.marked:
            if colon or 0 < len(introduction.split()) <= _LONGEST_HEADING:
                self._open.append((line.indent, introduction))
        elif colon or (introduction and not self._open):
            self._open = [(-1, introduction)]
            self._takes_bare_lines = colon
