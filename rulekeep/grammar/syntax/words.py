"""A word or fixed phrase of a turn, with everything that it could mean."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    """`"VERB" in word` asks for a class, and `word["VERB"]` for the meaning that it has in that class."""

    text: str
    start: int = 0
    """Where the word stands in the turn."""
    end: int = 0
    senses: Mapping[str, str] = field(default_factory=dict)
    """Empty for an unknown word."""
    forms: frozenset[str] = frozenset()
    """How it is inflected: `base`, `infinitive`, `finite`, `gerund`, `participle` or `plural`."""

    def __contains__(self, word_class: str) -> bool:
        return word_class in self.senses

    def __getitem__(self, word_class: str) -> str:
        return self.senses.get(word_class, "")

    def among(self, wanted: Iterable[str]) -> bool:
        return not self.senses.keys().isdisjoint(wanted)

    @property
    def bare(self) -> str:
        """Its text without backticks or quotes."""
        return self["QUOTE"] or self.text

    @property
    def names_file(self) -> bool:
        """Whether it is a path, or a name such as LICENSE."""
        return "PATH" in self or ("THING" in self and self.text.isupper() and len(self.text) > 3)

    @property
    def commands(self) -> bool:
        """Whether it could be an imperative."""
        return self.among(VERBS) and "base" in self.forms


Words = Sequence[Word]


def classes(names: str) -> frozenset[str]:
    return frozenset(names.split())


VERBS = classes("VERB LIGHT INCLUDE SAY POSITION")
TARGETS = classes("PATH HOST ADDRESS CHANNEL COMMAND FLAG IDENTIFIER HTTP SQL")
"""Literals that say exactly what a rule is about."""
PLACES = TARGETS | classes("BRANCH ENV")
LITERALS = TARGETS | classes("QUOTE MARKED AMOUNT NUMBER SYMBOL SECRET PHONE LABEL")
MARKS = classes("STANDING ONCE YET PERIOD REACH AGAIN NOW STILL ALSO REVISED UNASKED")
"""Say when, how and for how long, wherever in the clause they stand."""
IDLE = MARKS | classes("FILLER EVERYWHERE")
"""No grammar needs to see these."""
GLUE = IDLE | classes("DETERMINER PREPOSITION AND OR COMMA BREAK ANYTHING PRONOUN THEN")
"""Hold a phrase together without naming anything."""


def implied(word_class: str, meaning: str = "") -> Word:
    """A word that the user did not say but meant, such as the verb in "X is off limits"."""
    return Word("", senses={word_class: meaning}, forms=frozenset({"base"}))


def first(words: Words, word_class: str) -> Word | None:
    return next((word for word in words if word_class in word), None)


def has(words: Words, *wanted: str) -> bool:
    for word in words:  # noqa: SIM110 - this is called hundreds of times a turn, and a generator is slower.
        if not word.senses.keys().isdisjoint(wanted):
            return True
    return False


def meanings(words: Words, word_class: str) -> tuple[str, ...]:
    """The distinct meanings that the words have in one class, in order."""
    return tuple(dict.fromkeys(word[word_class] for word in words if word_class in word))


def without(words: Words, unwanted: Iterable[str]) -> list[Word]:
    return [word for word in words if not word.among(unwanted)]
