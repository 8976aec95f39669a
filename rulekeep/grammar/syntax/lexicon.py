"""A language's words, read from its folder under `languages/` and from `languages/shared/`.

A lexicon file lists phrases by class and meaning, with commas between them:

    [VERB]
    delete = "delete, get rid of, throw (away|out), throw _ away"

`(a|b)` is a choice, `[a|b]` an optional one and `$name` a macro of `language.toml`. `...` leaves a gap
for other words, and so does `_` if what follows it ends the clause.
"""

from __future__ import annotations

import re
import sys
import threading
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from rulekeep.grammar.syntax.tokens import fold

_CHOICE = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}$")
"""As in "nooo" and "stoppp"."""
_MACRO = re.compile(r"\$(\w+)")
_SHARED = "shared"
_SETTINGS = "language.toml"
_IDIOMS = "changes.toml"
_CLEAR_LEAD = 2
_SHORTEST_TYPO = 5
GAPS = ("...", "_")


@cache
def _senses(pairs: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """Nodes share their senses and forms, which halves a lexicon's memory. Nobody may change them."""
    return dict(pairs)


@dataclass(slots=True)
class Node:
    """A place in the tree of phrases, which has senses if a phrase ends there."""

    following: dict[str, Node] = field(default_factory=dict)
    senses: dict[str, str] = field(default_factory=lambda: _senses(()))
    forms: frozenset[str] = frozenset()


class Lexicon:
    def __init__(self, language: str) -> None:
        settings = settings_of(language)
        self.language = language
        self.plain = Node()
        self.idiomatic = Node()
        """Also holds the phrases of `changes.toml`, which would hide the verbs in "keep it short"."""
        self.asides = frozenset(settings["asides"].split())
        """Words that may interrupt a phrase: "unless I *explicitly* ask"."""
        self.ordinary = re.compile(settings.get("ordinary", "$^"))
        """Matches unknown words that are surely no program's name."""
        self.contractions: Mapping[str, tuple[str, str]] = {
            word: (one["ending"], one["means"])
            for one in settings.get("contraction", ())
            for word in one["before"].split()
        }
        """By the word that follows: an ending, and the word that it then stands for."""
        self._macros: Mapping[str, str] = settings.get("macros", {})
        self._linkers: list[str] = settings.get("compound_linkers", [])
        self._irregular: Mapping[str, Mapping[str, str]] = settings.get("irregular", {})
        self._inflections = {
            word_class: [(re.compile(pattern), spelt, form) for pattern, spelt, form in inflection["rules"]]
            for inflection in settings["inflection"]
            for word_class in inflection["classes"]
        }
        self._known: set[str] = set(self.asides)
        for name, entries in (*_lexicon_files(language), *_lexicon_files(_SHARED)):
            for word_class, listed in entries.items():
                for meaning, phrases in ({"": listed} if isinstance(listed, str) else listed).items():
                    self._add_all(
                        word_class, meaning, phrases, idioms=name == _IDIOMS and word_class != "RULE"
                    )
        self._spellings: Mapping[str, str] = _short_slips(
            settings.get("short_slips", {}), self._known
        ) | settings.get("spellings", {})

    def spelling(self, key: str) -> list[str]:
        """The known word or words that `key` stands for, be it shorthand, a slip or a compound."""
        if key in self._spellings:
            return self._spellings[key].split()
        if _DRAWN_OUT.search(key) and key not in self._known:
            shorter = (_DRAWN_OUT.sub(letters, key) for letters in (r"\1", r"\1\1"))
            return [next((word for word in shorter if word in self._known), key)]
        if key in self._known or not _SHORTEST_TYPO <= len(key) <= 30:
            return [key]
        return self._compound(key) or [next((word for word in _slips(key) if word in self._known), key)]

    def _compound(self, key: str) -> list[str]:
        for linker in self._linkers:
            for cut in range(3, len(key) - 3):
                head, tail = key[:cut], key[cut:].removeprefix(linker)
                if all(self._is_noun(part) for part in (head, tail)):
                    return [head, tail]
        return self._named_rule(key) if self._linkers else []

    def _named_rule(self, key: str) -> list[str]:
        """Whatever comes before the "regel" of "Zahlungsregel" says which rule is meant."""
        for cut in range(_SHORTEST_TYPO - 1, len(key) - 3):
            node = self.plain.following.get(key[cut:])
            if node and node.senses.get("RULE") == "rule":
                heads = (key[:cut].removesuffix(linker) for linker in self._linkers)
                return [next((head for head in heads if head in self._known), key[:cut]), key[cut:]]
        return []

    def _is_noun(self, key: str) -> bool:
        node = self.plain.following.get(key)
        return node is not None and not node.senses.keys().isdisjoint(("THING", "ENV", "RULE", "SERVICE"))

    def _add_all(self, word_class: str, meaning: str, phrases: str, *, idioms: bool) -> None:
        for pattern in _MACRO.sub(lambda macro: f"({self._macros[macro[1]]})", phrases).split(","):
            for phrase in _expanded(fold(pattern)):
                for inflected, form in self._inflected(word_class, phrase):
                    keys = list(map(sys.intern, inflected.replace("-", " ").split()))
                    self._known.update(keys)
                    _add(self.idiomatic, keys, word_class, meaning, form)
                    if not idioms or len(keys) == 1:
                        _add(self.plain, keys, word_class, meaning, form)

    def _inflected(self, word_class: str, phrase: str) -> Iterator[tuple[str, str]]:
        """A phrase that starts with "=" is taken as it stands."""
        rules = self._inflections.get(word_class)
        if not rules or phrase.startswith("="):
            yield phrase.removeprefix("="), ""
            return
        for pattern, replacement, form in rules:
            if pattern.match(phrase):
                yield pattern.sub(replacement, phrase, count=1), form
        head, space, rest = phrase.partition(" ")
        for form, spellings in self._irregular.get(head, {}).items():
            yield from ((spelling + space + rest, form) for spelling in spellings.split(", "))


def _add(node: Node, keys: list[str], word_class: str, meaning: str, form: str) -> None:
    for key in keys:
        node = node.following.get(key) or node.following.setdefault(key, Node())
    if word_class not in node.senses:
        node.senses = _senses((*node.senses.items(), (word_class, meaning)))
    if form:
        node.forms = _with_form(node.forms, form)


@cache
def _with_form(forms: frozenset[str], form: str) -> frozenset[str]:
    return forms | {form}


def _expanded(pattern: str) -> Iterator[str]:
    choice = _CHOICE.search(pattern)
    if choice is None:
        if phrase := " ".join(pattern.split()):
            yield phrase
        return
    options = choice[1].split("|") if choice[1] is not None else [*choice[2].split("|"), ""]
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    yield from dict.fromkeys(phrase for option in options for phrase in _expanded(before + option + after))


def _slips(key: str) -> Iterator[str]:
    """What was meant if two letters are swapped, one is doubled or one is missing, the first aside."""
    for at in range(1, len(key)):
        yield key[:at] + key[at + 1 : at + 2] + key[at] + key[at + 2 :]
        if key[at] == key[at - 1]:
            yield key[:at] + key[at + 1 :]
        yield key[:at] + key[at] + key[at:]
    if len(key) > _SHORTEST_TYPO:
        for at in range(1, len(key)):
            yield from (key[:at] + letter + key[at:] for letter in "abcdefghiklmnoprstuvwy")


def _short_slips(listed: Mapping[str, str], known: set[str]) -> dict[str, str]:
    """The listed words by their spellings with one letter missing, less those that are words too."""
    words = known.union(listed.get("unless", "").split())
    slips = {
        word[:at] + word[at + 1 :]: word
        for word in listed.get("of", "").split()
        for at in range(1, len(word))
    }
    return {slip: word for slip, word in slips.items() if slip not in words}


def folder_of(language: str) -> Traversable:
    return files("rulekeep.grammar").joinpath("languages").joinpath(language)


def _lexicon_files(language: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for file in sorted(folder_of(language).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml") and file.name != _SETTINGS:
            yield file.name, tomllib.loads(file.read_text(encoding="utf-8"))


@cache
def settings_of(language: str) -> dict[str, Any]:
    return tomllib.loads(folder_of(language).joinpath(_SETTINGS).read_text(encoding="utf-8"))


@cache
def condition_words(language: str) -> dict[str, list[str]]:
    """The words for "until", "while", "ended" and the like, as they are written. A language may list none."""
    listed = settings_of(language).get("conditions", {})
    return {name: listed.get(name, "").split() for name in ("until", "while", "ends", "ended", "over")}


_built = cache(Lexicon)
_BUILDING = threading.Lock()


def lexicon_of(language: str) -> Lexicon:
    """Threads that each built their own would take its memory several times over."""
    with _BUILDING:
        return _built(language)


@cache
def _telltales() -> dict[str, frozenset[str]]:
    folders = files("rulekeep.grammar").joinpath("languages").iterdir()
    languages = sorted(folder.name for folder in folders if folder.joinpath(_SETTINGS).is_file())
    return {language: frozenset(fold(settings_of(language)["telltales"]).split()) for language in languages}


def likely_languages(text: str, default: str = "en") -> list[str]:
    """The languages with a lexicon that `text` may be in, by its telltale words, likeliest first."""
    keys = re.findall(r"\w+", fold(text[:2000]))
    votes = {language: sum(key in telltales for key in keys) for language, telltales in _telltales().items()}
    ranked = sorted(votes, key=lambda language: (-votes[language], language != default))
    return [language for language in ranked if votes[ranked[0]] - votes[language] < _CLEAR_LEAD]
