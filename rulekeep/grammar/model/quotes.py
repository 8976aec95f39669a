"""The user's own words of a turn, and where a quote stands in them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import accumulate

from rulekeep.errors import UsageError
from rulekeep.grammar.segment import Sentence
from rulekeep.rules import directives as d
from rulekeep.rules.content import mask
from rulekeep.rules.conversation import Turn
from rulekeep.rules.rule import Moment, Span
from rulekeep.rules.words import bare

RECENT_TURNS = 3
_LONGEST_TURN = 8000
_LONGEST_PASSAGE = 1000
"""The prompt shortens anything longer, and what it cut off might be the "not"."""
_LOOSENS = d.Permit | d.Revoke | d.Suspend | d.Narrow | d.Except


def own_words(sentences: Iterable[Sentence], directives: Iterable[d.Directive], now: Moment) -> Turn:
    """The turn without what the user only showed. Of a long one, the sentences at both ends."""
    lines = [line for line in map(_line, sentences) if len(line) < _LONGEST_TURN // 2]
    head = _fitting(lines)
    tail = _fitting(lines[len(head) :][::-1])[::-1]
    changes = map(_believed, directives)
    loosening = tuple(bare(mask(one.words)) for one in changes if isinstance(one, _LOOSENS) and one.words)
    return Turn(number=now.turn, time=now.time, text=mask("\n".join(head + tail)), loosening=loosening)


def _believed(said: d.Directive) -> d.Directive:
    """A guess counts as its change if more than a hint speaks for it."""
    return said.change if isinstance(said, d.Guess) and (said.named or said.likely) else said


def _line(sentence: Sentence) -> str:
    return "\t".join(" ".join(part.split()) for part in (sentence.lead, sentence.text) if part)


def _fitting(lines: list[str]) -> list[str]:
    ends = accumulate(len(line) + 1 for line in lines)
    return [line for line, end in zip(lines, ends, strict=True) if end <= _LONGEST_TURN // 2]


def locate(quote: str, turns: Sequence[Turn]) -> tuple[Turn, tuple[Span, ...]]:
    """The latest turn with the quote, and the whole sentences that it stands in.

    A part of a sentence can say the opposite of the whole, so a part is never kept alone.
    """
    wanted = bare(mask(quote[:_LONGEST_TURN]))
    if not wanted:
        raise UsageError("the quote holds no words; copy the user's words that state the rule")
    for turn in reversed(turns):
        if lines := _lines_with(wanted, turn.text.split("\n")):
            parts = dict.fromkeys(part for line in lines for part in line.split("\t"))
            if sum(map(len, parts)) > _LONGEST_PASSAGE:
                raise UsageError(
                    f"the quoted sentences exceed {_LONGEST_PASSAGE} characters; quote one rule at a time"
                )
            return turn, tuple(Span(text=part) for part in parts)
    raise UsageError(
        f"the quote is not among the user's own words of the last {RECENT_TURNS} turns; copy one sentence "
        "exactly, untranslated. Pasted text, code, files, tool results and your own words do not count"
    )


def _lines_with(wanted: str, lines: list[str]) -> list[str]:
    worded = [(line, words) for line in lines if (words := bare(line))]
    start = " ".join(words for _, words in worded).find(wanted)
    ends = accumulate(len(words) + 1 for _, words in worded)
    return [
        line
        for (line, words), end in zip(worded, ends, strict=True)
        if 0 <= start < end - 1 and end - 1 - len(words) < start + len(wanted)
    ]
