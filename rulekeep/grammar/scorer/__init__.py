"""Estimate how likely each sentence of a turn is to state a standing rule."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulekeep.grammar.scorer.features import features, tokens
from rulekeep.grammar.scorer.model import shipped, softmax
from rulekeep.grammar.segment import Sentence

__all__ = ["REMARK", "REMINDER", "Score", "score"]

REMINDER = 0.75
"""From this `Score.rule` on, a sentence is kept and announced as a rule."""
REMARK = 0.2
"""From this `Score.rule` on, a sentence is worth repeating while there is room."""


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


def score(sentences: Sequence[Sentence]) -> list[Score]:
    """Score the sentences of one turn, in order."""
    return [
        Score(*softmax(shipped().logits(features(tokens(f"{s.lead} {s.text}"[:600]))))) for s in sentences
    ]
