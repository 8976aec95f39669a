"""The two linear stages of the scorer, and the file that holds their weights.

The first stage reads one sentence. The second weighs that reading against the sentence's most rule-like
clause and against its neighbours, and calibrates the result.
"""

import json
import math
import zlib
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from operator import mul

from rulekeep.grammar.scorer.features import BUCKETS, features
from rulekeep.grammar.scorer.words import Word, words

LABELS = ("rule", "lift", "hold", "task", "spec", "other")
_LONGEST = 400
"""Characters read at each end of a sentence."""
_SHORTEST_CLAUSE = 3
_MOST_CLAUSES = 4
_CLEAR = 2.0
"""The logit above which a clause is taken at its word, out of its sentence."""


@dataclass(frozen=True)
class Reading:
    """What the first stage makes of a sentence."""

    logits: Sequence[float]
    """The evidence for each of `LABELS`."""
    best_part: float
    """The most evidence for a rule in the whole or in any one of its `parts`."""


def parts(text: str, lead: str = "") -> list[list[Word]]:
    """The sentence with its lead, then the parts of it in which a rule could be buried."""
    own = words(text if len(text) <= 2 * _LONGEST else f"{text[:_LONGEST]} , {text[-_LONGEST:]}")
    clauses = list(_clauses(own))
    found = [own] if lead else []
    if len(clauses) > 1:
        found += [clauses[0], *clauses[1:][1 - _MOST_CLAUSES :]]
    return [words(lead[-_LONGEST:]) + own, *found]


def _clauses(sentence: list[Word]) -> Iterator[list[Word]]:
    start = 0
    for at, word in enumerate(sentence[:-_SHORTEST_CLAUSE]):
        if "joint" in word.roles and at - start >= _SHORTEST_CLAUSE:
            yield sentence[start:at]
            start = at + 1
    yield sentence[start:]


def in_context(readings: Sequence[Reading]) -> list[list[float]]:
    """The second stage's inputs for each sentence of a turn."""
    nothing = [0.0] * len(LABELS)
    beliefs = [nothing, *(_softmax(reading.logits) for reading in readings), nothing]
    return [
        [*reading.logits, reading.best_part, _buried(reading), *before, *after]
        for reading, before, after in zip(readings, beliefs, beliefs[2:], strict=False)
    ]


def _buried(reading: Reading) -> float:
    """How clearly a part states a rule that the sentence as a whole does not show."""
    return max(0.0, reading.best_part - max(reading.logits[0], _CLEAR))


@dataclass(frozen=True)
class Model:
    """The weights of the first stage and of any second, with one row for each label."""

    rows: Sequence[Sequence[int]]
    """A signed byte for each bucket, which `scale` turns into a logit."""
    scale: float
    biases: Sequence[float]
    context_rows: Sequence[Sequence[float]] = ()
    context_biases: Sequence[float] = ()

    def read(self, text: str, lead: str = "") -> Reading:
        """Apply the first stage."""
        whole, *others = parts(text, lead)
        logits = self.logits(whole, len(LABELS))
        return Reading(logits, max([logits[0], *(self.logits(part, 1)[0] for part in others)]))

    def probabilities(self, readings: Sequence[Reading]) -> list[list[float]]:
        """Apply the second stage to the sentences of one turn."""
        weights = list(zip(self.context_rows, self.context_biases, strict=True))
        return [
            _softmax([sum(map(mul, row, inputs)) + bias for row, bias in weights])
            for inputs in in_context(readings)
        ]

    def logits(self, part: list[Word], labels: int) -> list[float]:
        """The first stage's evidence for that many of the labels."""
        totals = list(self.biases[:labels])
        for buckets, value in features(part):
            for label, row in enumerate(self.rows[:labels]):
                totals[label] += sum([row[bucket] for bucket in buckets]) * value * self.scale
        return totals

    def to_bytes(self) -> bytes:
        """The weights file: a line of JSON and then the rows, compressed."""
        header = json.dumps([self.scale, self.biases, self.context_rows, self.context_biases])
        rows = b"".join(array("b", row).tobytes() for row in self.rows)
        return zlib.compress(header.encode() + b"\n" + rows, 9)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        """Read what `to_bytes` wrote."""
        header, _, body = zlib.decompress(content).partition(b"\n")
        weights = memoryview(body).cast("b")
        return cls([weights[at : at + BUCKETS] for at in range(0, len(body), BUCKETS)], *json.loads(header))


@cache
def shipped(name: str) -> Model:
    """A model in the package, loaded on first use."""
    return Model.from_bytes(files(__package__).joinpath(f"{name}.bin").read_bytes())


def _softmax(logits: Sequence[float]) -> list[float]:
    highest = max(logits)
    odds = [math.exp(logit - highest) for logit in logits]
    total = sum(odds)
    return [value / total for value in odds]
