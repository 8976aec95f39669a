"""Counting a reply, or each of its lines, sentences, paragraphs or bullets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import assert_never

from rulekeep.engine.replies.reply import URL, Passage, Reply
from rulekeep.engine.replies.sentences import sentences, words
from rulekeep.rules.policies import ReplyLength, Unit


@dataclass(frozen=True)
class _Part:
    """Something to count: characters and lines as they are written, the rest as it is read."""

    written: str
    passages: Sequence[Passage]

    @classmethod
    def of(cls, passages: Iterable[Passage]) -> _Part:
        passages = list(passages)
        return cls("\n".join(passage.text for passage in passages), passages)


def length_fault(policy: ReplyLength, reply: Reply) -> str | None:
    for number, part in enumerate(_parts(policy, reply), start=1):
        count = _count(policy.unit, part)
        too_many = count > policy.count and policy.bound != "min"
        too_few = count < policy.count and policy.bound != "max"
        if too_many or too_few:
            subject = "it" if policy.per == "reply" else f"{policy.per} {number}"
            unit = policy.unit.removesuffix("s") if count == 1 else policy.unit
            demand = {"max": "the limit is", "min": "it needs at least", "exactly": "it needs exactly"}
            return f"{subject} has {count} {unit}; {demand[policy.bound]} {policy.count}"
    return None


def _parts(policy: ReplyLength, reply: Reply) -> Iterable[_Part]:
    match policy.per:
        case "reply":
            # Code is not prose, but a reply cannot escape its limit by being all code.
            return [_Part(reply.source, reply.passages or [Passage(b.code) for b in reply.code_blocks])]
        case "line":
            lines = _lines(reply.source if policy.unit == "characters" else reply.text)
            return (_Part(line, [Passage(line)]) for line in lines if not URL.fullmatch(line.strip()))
        case "sentence":
            return (_Part(sentence, [Passage(sentence)]) for sentence in _sentences(reply.passages))
        case "paragraph":
            return map(_Part.of, _paragraphs(reply.passages))
        case "bullet":
            items = groupby(reply.passages, key=lambda passage: passage.items)
            return (_Part.of(passages) for item, passages in items if item)
        case _:
            assert_never(policy.per)


def _count(unit: Unit, part: _Part) -> int:
    match unit:
        case "words":
            return sum(len(words(passage.text)) for passage in part.passages)
        case "sentences":
            return len(list(_sentences(part.passages)))
        case "characters":
            return len(part.written)
        case "lines":
            return len(_lines(part.written))
        case "paragraphs":
            return len(_paragraphs(part.passages))
        case "bullets":
            return len({passage.items[0] for passage in part.passages if passage.items})
        case _:
            assert_never(unit)


def _lines(text: str) -> list[str]:
    """The lines that show something: no blank ones and no code fences."""
    lines = (line.rstrip() for line in text.split("\n"))
    return [line for line in lines if line and not line.lstrip().startswith(("```", "~~~"))]


def _running_text(passages: Iterable[Passage]) -> Iterator[Passage]:
    return (passage for passage in passages if passage.role == "paragraph" and not passage.is_title)


def _sentences(passages: Iterable[Passage]) -> Iterator[str]:
    return (sentence for passage in _running_text(passages) for sentence in sentences(passage.text))


def _paragraphs(passages: Iterable[Passage]) -> list[list[Passage]]:
    """A list is one paragraph, together with the line that leads into it."""
    paragraphs: list[list[Passage]] = []
    for _, block in groupby(_running_text(passages), key=lambda passage: passage.block):
        first, *rest = block
        if paragraphs and first.items and paragraphs[-1][-1].text.endswith(":"):
            paragraphs[-1] += [first, *rest]
        else:
            paragraphs.append([first, *rest])
    return paragraphs
