"""A linear model over hashed features, stored as one byte a weight."""

import math
import struct
import zlib
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

LABELS = ("rule", "lift", "hold", "task", "spec", "other")
BUCKETS = 1 << 19
_HEADER = struct.Struct(f"<{1 + len(LABELS)}f")


def hashed(groups: Mapping[str, set[str]]) -> Iterator[tuple[list[int], float]]:
    """For each group of features, their buckets and the value that gives the group unit length."""
    for name, group in groups.items():
        seed = zlib.crc32(name.encode())
        if group:
            yield [zlib.crc32(feature.encode(), seed) % BUCKETS for feature in group], len(group) ** -0.5


@dataclass(frozen=True)
class Model:
    """One row of signed bytes per label, which `scale` turns into logits."""

    scale: float
    biases: Sequence[float]
    rows: Sequence[Sequence[int]]

    def logits(self, groups: Mapping[str, set[str]]) -> list[float]:
        """The evidence for each of `LABELS`."""
        totals = list(self.biases)
        for buckets, value in hashed(groups):
            for label, row in enumerate(self.rows):
                totals[label] += sum(map(row.__getitem__, buckets)) * value * self.scale
        return totals

    def to_bytes(self) -> bytes:
        """The content of the weights file."""
        rows = b"".join(array("b", row).tobytes() for row in self.rows)
        return zlib.compress(_HEADER.pack(self.scale, *self.biases) + rows, 9)

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        """Read what `to_bytes` wrote."""
        raw = zlib.decompress(content)
        scale, *biases = _HEADER.unpack_from(raw)
        weights = memoryview(raw)[_HEADER.size :].cast("b")
        return cls(scale, biases, [weights[at : at + BUCKETS] for at in range(0, len(weights), BUCKETS)])


@cache
def shipped() -> Model:
    """The model in the package, loaded on first use."""
    return Model.from_bytes(files(__package__).joinpath("weights.bin").read_bytes())


def softmax(logits: Sequence[float]) -> list[float]:
    """Probabilities from logits."""
    highest = max(logits)
    odds = [math.exp(logit - highest) for logit in logits]
    total = sum(odds)
    return [value / total for value in odds]
