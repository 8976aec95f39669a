"""What users tell about themselves, so that a later rule can say "my number"."""

from __future__ import annotations

from collections.abc import Iterator

from rulekeep.grammar.syntax.tokens import fold
from rulekeep.grammar.syntax.words import Words, classes, first, has
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.data import load_toml
from rulekeep.rules.directives import Fact

_VALUES = classes("SECRET PHONE NUMBER ADDRESS QUOTE DATE AMOUNT")
_FORMS = {"secret": "SECRET", "phone": "PHONE"}
_LONGEST = 120
_LONGEST_NAME, _SHORTEST_SURNAME = 4, 3
_ORDINARY_SURNAMES = frozenset(fold(load_toml(__package__, "content.toml")["ordinary_surnames"]).split())


def facts_in(said: Utterance) -> Iterator[Fact]:
    """ "My number is ...", "I live at ...", "I'm Jana Novak"."""
    words = said.core
    for at, word in enumerate(words):
        if "INTRODUCES" in word:
            yield from _fact(said, word["INTRODUCES"], words[at + 1 :])
        elif "PRIVATE" in word and has(words[at + 1 : at + 2], "IS"):
            yield from _fact(said, word["PRIVATE"], words[at + 2 :])
    yield from _handed_over(said)
    introduces = has(words[:1], "I") and has(words[1:2], "IS") and len(words) > 3
    if introduces and all(
        word.text.istitle() and (not word.senses or fold(word.text) in _ORDINARY_SURNAMES)
        for word in words[2:]
    ):
        yield from _fact(said, "name", words[2:])


def _fact(said: Utterance, name: str, value: Words) -> Iterator[Fact]:
    """A value is a literal or a name. "My password is weak" tells none."""
    if value and (value[0].among(_VALUES) or (not value[0].senses and not value[0].text.islower())):
        text = value[0]["QUOTE"] or said.quote_words(value)
        if 0 < len(text) <= _LONGEST:
            yield Fact(name, text)


def _handed_over(said: Utterance) -> Iterator[Fact]:
    """ "Here is the token so you can test: ...": a value of the right form, after its name."""
    before = [other for other in said.earlier() if other.sentence is said.sentence]
    named = {word["PRIVATE"] for other in (said, *before) for word in other.core}
    for name, word_class in _FORMS.items():
        if name in named and (value := first(said.core, word_class)):
            yield Fact(name, value[word_class])


def spellings_of_name(name: str) -> tuple[str, ...]:
    """A person's name, and the surname that finds it in any order. "Green" alone would find too much."""
    parts = name.split()
    if not 1 < len(parts) <= _LONGEST_NAME or not (parts[0].istitle() and parts[-1][:1].isupper()):
        return (name,)
    *given, surname = parts
    ordinary = len(surname) < _SHORTEST_SURNAME or fold(surname) in _ORDINARY_SURNAMES
    return name, " ".join([surname, *given]) if ordinary else surname
