"""Estimate how likely each sentence of a turn is to state a standing rule."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rulekeep.grammar.scorer.model import shipped
from rulekeep.grammar.scorer.words import sounds_lasting
from rulekeep.grammar.segment import Sentence

__all__ = ["REMARK", "REMINDER", "Score", "score"]

REMINDER = 0.7
"""From this `Score.rule` on, a sentence is kept and announced as a rule."""
REMARK = 0.15
"""From this `Score.rule` on, a sentence is worth repeating while there is room."""

_BUDGET = 12_000
"""Characters read at each end of a turn, and again in between. This bounds the time that a paste takes."""
_OVERHEAD = 20
"""What reading any sentence costs, in characters."""


@dataclass(frozen=True)
class Score:
    """The probability of each thing a sentence can be. They add up to 1."""

    rule: float
    """Tells the agent how to behave beyond the current request."""
    lift: float
    """Loosens or ends a rule, or grants a permission."""
    hold: float
    """Holds work until a go-ahead."""
    task: float
    """Asks for something once."""
    spec: float
    """Says how the thing being made should behave."""
    other: float
    """Reports, asks, comments or agrees."""


_UNREAD = Score(rule=0.0, lift=0.0, hold=0.0, task=0.0, spec=0.0, other=1.0)


def score(sentences: Sequence[Sentence]) -> list[Score]:
    """Score the sentences of one turn, in order. Each is judged with its lead and its neighbours."""
    model = shipped("sentences")
    readings = {at: model.read(sentences[at].text, sentences[at].lead) for at in _worth_reading(sentences)}
    scores = dict(zip(readings, model.probabilities(list(readings.values())), strict=True))
    return [Score(*scores[at]) if at in scores else _UNREAD for at in range(len(sentences))]


def _worth_reading(sentences: Sequence[Sentence]) -> list[int]:
    """Every sentence of an ordinary turn. Of a huge paste, its two ends and what sounds lasting between."""
    places = range(len(sentences))
    head = _affordable(sentences, places)
    tail = _affordable(sentences, reversed(places[len(head) :]))
    middle = places[len(head) : len(places) - len(tail)]
    lasting = _affordable(sentences, (at for at in middle if sounds_lasting(sentences[at].text)))
    return sorted([*head, *lasting, *tail])


def _affordable(sentences: Sequence[Sentence], places: Iterable[int]) -> list[int]:
    chosen: list[int] = []
    spent = 0
    for at in places:
        if spent > _BUDGET:
            break
        chosen.append(at)
        spent += len(sentences[at].text) + len(sentences[at].lead) + _OVERHEAD
    return chosen
