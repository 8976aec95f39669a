"""What users tell about themselves, so that a later rule can say "my number"."""

from __future__ import annotations

from collections.abc import Iterator

from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import Words, classes, has
from rulekeep.rules.directives import Fact

_VALUES = classes("SECRET PHONE NUMBER ADDRESS QUOTE DATE AMOUNT")
_LONGEST = 120


def facts_in(said: Utterance) -> Iterator[Fact]:
    """ "My number is ...", "I live at ...", "I'm Jana Novak"."""
    words = said.core
    for at, word in enumerate(words):
        if "INTRODUCES" in word:
            yield from _fact(said, word["INTRODUCES"], words[at + 1 :])
        elif "PRIVATE" in word and has(words[at + 1 : at + 2], "IS"):
            yield from _fact(said, word["PRIVATE"], words[at + 2 :])
    introduces = has(words[:1], "I") and has(words[1:2], "IS") and len(words) > 3
    if introduces and all(word.text.istitle() and not word.senses for word in words[2:]):
        yield from _fact(said, "name", words[2:])


def _fact(said: Utterance, name: str, value: Words) -> Iterator[Fact]:
    """A value is a literal or a name. "My password is weak" tells none."""
    if value and (value[0].among(_VALUES) or (not value[0].senses and not value[0].text.islower())):
        text = value[0]["QUOTE"] or said.quote_words(value)
        if 0 < len(text) <= _LONGEST:
            yield Fact(name, text)
