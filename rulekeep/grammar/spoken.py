"""The language in which a turn is answered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from rulekeep.grammar.utterance import Utterance

_KNOWN_SHARE = 0.45
"""Below this share of known words, a turn only happens to have some in common with a lexicon."""


def language_of(clauses: Sequence[Utterance]) -> str:
    """The language that knows most of the words, or English if the turn is in none that has a lexicon."""
    known = Counter(said.language for said in clauses for word in said.words if word.senses)
    foreign = known.total() < _KNOWN_SHARE * sum(len(said.words) for said in clauses)
    return "en" if foreign else max(known, key=known.__getitem__, default="en")
