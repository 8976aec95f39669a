"""Turn words into the features that the model weighs. Training and scoring share this code."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, groupby, pairwise

from rulekeep.grammar.scorer.words import Word

BUCKETS = 1 << 19
"""Features are hashed into this many places, so the model needs no vocabulary."""

_REACH = 5
"""How many words apart two classes may stand and still count as a pair."""


def features(words: Sequence[Word]) -> Iterator[tuple[list[int], float]]:
    """For each group of features, their buckets and the value that each of them takes.

    A group's value shrinks as the group grows, so that length is not evidence. Adding its usual size
    keeps a sentence of two words from being judged on them with full confidence.
    """
    for seed, (extract, weight, usual_size) in enumerate(_GROUPS):
        group = set(extract(words))
        buckets = [zlib.crc32(feature.encode(), seed) % BUCKETS for feature in group]
        yield buckets, weight * (len(group) + usual_size) ** -0.5


def _grams(items: Sequence[str], *sizes: int) -> Iterator[str]:
    padded = ["^", *items, "$"]
    for size in sizes:
        yield from map(" ".join, zip(*(padded[offset:] for offset in range(size)), strict=False))


def _wording(words: Sequence[Word]) -> Iterator[str]:
    return _grams([word.text for word in words], 1, 2, 3)


def _spelling(words: Sequence[Word]) -> Iterator[str]:
    """Pieces of words, which carry over to misspellings, inflections and compounds."""
    for word in words:
        yield from _pieces(word.text)


@lru_cache(maxsize=8192)
def _pieces(text: str) -> tuple[str, ...]:
    padded = f"<{text[:24]}>"
    return tuple(padded[at : at + size] for size in (3, 5) for at in range(len(padded) - size + 1))


def _classes(words: Sequence[Word]) -> Iterator[str]:
    """Runs of classes, a word beside a class, and classes near each other."""
    yield from _grams([word.kind for word in words], 1, 2, 3)
    for word, following in pairwise(words):
        yield f"{word.text}+{following.kind}"
        yield f"{word.kind}+{following.text}"
    for at, word in enumerate(words):
        if word.kind.isupper():
            near = words[at + 1 : at + 1 + _REACH]
            yield from (f"{word.kind}>{other.kind}" for other in near if other.kind.isupper())


def _families(words: Sequence[Word]) -> list[str]:
    return sorted({family for word in words for family in word.families})


def _themes(words: Sequence[Word]) -> Iterator[str]:
    """What occurs together anywhere in the sentence, such as a negation with the agent's conduct."""
    families = _families(words)
    for size in (1, 2, 3):
        yield from map(" ".join, combinations(families, size))
    for kind in {word.kind for word in words if word.kind.isupper()}:
        yield from (f"{kind}&{family}" for family in families)


def _opening(words: Sequence[Word]) -> Iterator[str]:
    """How the sentence and its clauses begin, which tells an order from a report or a question."""
    core = _without_fillers(words)
    starts = [" ".join(core[:size]) for size in (1, 2, 3)]
    yield from starts
    yield from (f"{start}>{family}" for family in _families(words) for start in starts[:2])
    slots = {_slot(word) for word in words}
    yield from (f"{starts[0]}~{slot}" for slot in slots)
    yield f"{starts[0]} specific {not slots.isdisjoint(('THE', 'THIS', 'THAT', 'A'))} {'_s' in slots}"
    yield next((f"={word.text}" for word in words if "filler" not in word.roles), "=")
    for at, word in enumerate(words):
        if "joint" in word.roles:
            clause = _without_fillers(words[at + 1 : at + 1 + _REACH])
            yield from (f",{' '.join(clause[:size])}" for size in (1, 2))


def _without_fillers(words: Sequence[Word]) -> list[str]:
    return ["DO" if "verb" in word.roles else word.kind for word in words if "filler" not in word.roles]


def _shape(words: Sequence[Word]) -> Iterator[str]:
    """The sentence with its content blanked out: "DONT DO _ WITHOUT _"."""
    return _grams([slot for slot, _ in groupby(map(_slot, words))], 2, 3, 4)


def _slot(word: Word) -> str:
    if "verb" in word.roles:
        return "DO"
    # Plurals and -ing forms mark talk of things in general: "check prices before ordering".
    return word.kind if "function" in word.roles else f"_{word.ending}"


_GROUPS = (
    (_wording, 1.4, 30),
    (_spelling, 1.2, 60),
    (_classes, 1.5, 60),
    (_themes, 0.8, 30),
    (_opening, 0.7, 10),
    (_shape, 0.7, 20),
)
