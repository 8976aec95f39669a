"""Which of the things on offer an answer takes and which it leaves: "the first two", "all but b.txt"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rulekeep.grammar.hints import hints_of
from rulekeep.grammar.syntax.words import GLUE, Word, Words, classes, has, without
from rulekeep.grammar.utterance import Utterance

ITEMS = classes("PATH ADDRESS CHANNEL IDENTIFIER HOST")
_LEAVES_OUT = classes("EXCEPT NOT BEFORE WITHOUT")
_COUNTED = classes("NUMBER SEVERAL THING AND")
_LONGEST_LIST = 50


@dataclass(frozen=True, slots=True)
class Choice:
    """Things by name, or by their position in what the agent showed."""

    picked: tuple[str | int, ...]
    spared: tuple[str | int, ...]
    takes_the_rest: bool

    def __bool__(self) -> bool:
        """Whether it takes anything."""
        return bool(self.picked or (self.spared and self.takes_the_rest))


def choice_in(turn: Sequence[Utterance], asked: Sequence[str]) -> Choice:
    """`asked` holds the verbs of the question. After "shall I cancel them?", "cancel a" is no refusal."""
    refusing = {said for said in turn if _refuses(said) and not (said.core and said.core[0]["VERB"] in asked)}
    starts = {said: _start_of_refusal(said, whole=said in refusing) for said in turn}
    cuts = [(word, starts[said]) for said in turn for word in said.idioms]
    refused = [word for word, cut in cuts if word.start >= cut]
    agreeing = hints_of(*(said for said in turn if said not in refusing))
    return Choice(
        items_in([word for word, cut in cuts if word.start < cut]) or _voted(turn, "YES"),
        items_in(refused) or _bare_names(refused) or _voted(turn, "NAY"),
        hints_of(*turn)("excepts", "remainder") or agreeing("agrees", "goes"),
    )


def _bare_names(refused: Words) -> tuple[str, ...]:
    """The "demo" of "all except demo", which nothing but its place marks as a name."""
    names = without(refused[1:], GLUE)
    return tuple(word.text for word in names) if has(refused[:1], "EXCEPT") and len(names) <= 2 else ()


def _voted(turn: Sequence[Utterance], vote: str) -> tuple[str, ...]:
    """The names in "rich yes, tabulate no" that get this vote."""
    listed = (without(said.words, ("AND", "COMMA")) for said in turn)
    votes = [
        (name, words[-1]) for words in listed for name in words[:-1] if not any(w.senses for w in words[:-1])
    ]
    ballot = all(any(side in word for _, word in votes) for side in ("YES", "NAY"))
    return tuple(name.text for name, word in votes if ballot and vote in word)


def _start_of_refusal(said: Utterance, *, whole: bool) -> int:
    """From where on the clause names what it does not want."""
    for at, word in enumerate(said.words):
        if word.among(_LEAVES_OUT) and without(said.words[at + 1 :], GLUE):
            return word.start
    return said.clause.start if whole else said.clause.end


def _refuses(said: Utterance) -> bool:
    """ "Keep b.txt", and the second half of "everything but b.txt"."""
    hints, joint = hints_of(said), said.clause.joint
    contrasts = joint is not None and joint["JOINT"] == "but"
    return hints("refuses") or (contrasts and not hints("only") and len(hints.rest) <= 1)


def items_in(words: Words) -> tuple[str | int, ...]:
    """ "The first two" are the positions 0 and 1, and "the last two" -1 and -2."""
    found: list[str | int] = []
    padded = [Word(""), *words, Word("")]
    for before, word, following in zip(padded, words, padded[2:], strict=False):
        if "FIRST" in word and not ("DEFINITE" in before or following.among(_COUNTED)):
            continue  # "Let me look first" picks nothing.
        if "ORDINAL" in word:
            start = int(word["ORDINAL"])
            number = following["NUMBER"] or ("2" if "SEVERAL" in following else "")
            count = min(int(number), _LONGEST_LIST) if number.isdigit() and start in (0, -1) else 1
            found += [start - step if start < 0 else start + step for step in range(count)]
        elif word.among(ITEMS) or (not word.senses and any(map(str.isdigit, word.text))):
            found.append(word["QUOTE"] or word.text)
    return tuple(found)
