"""Phrases that show which way a clause leans, wherever in it they stand.

A frame needs the whole clause to fit. A hint needs nothing around it, so it is found in any wording and
proves little: what rests on one must also be borne out by the session. The phrases are in each language's
`hints/` folder, in the lexicon's notation, with `*` for any letters. They are kept out of the lexicon
because they would hide its words.
"""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from operator import or_
from string import Template

from rulekeep.grammar.syntax.lexicon import folder_of, likely_languages, settings_of
from rulekeep.grammar.syntax.tokens import fold
from rulekeep.grammar.syntax.words import TARGETS
from rulekeep.grammar.utterance import Utterance

_TOKEN = re.compile(r"[^\W_]+|[👍👌✅🚀🛑✋]")
_NOTATION = {"(": "(?:", ")": ")", "[": "(?:", "]": ")?", "|": "|", "...": r"((?:\S+ ){0,6}?)"}
_PIECE = re.compile(r"\.\.\.|[()\[\]|]|[^\s()\[\]|]+")
_NAME = "_"
"""Stands for a path, a command or a quotation, which hints at nothing."""
_YIELDING = frozenset({"negated", "stays", "unreal", "reserves", "refuses", "agrees", "permits", "stops"})
"""Hints that do not count within a longer one: the "no" of "no longer applies"."""
_SPANNING = frozenset({"promotes", "softens", "joins"})
"""Hints that may run across clauses. They count for the first clause of their sentence."""
_MOST_TOKENS = 60
_FEW = 3


@dataclass(frozen=True, slots=True)
class Hints:
    found: frozenset[str] = frozenset()
    words: tuple[str, ...] = ()
    """The words, folded."""
    by_word: tuple[frozenset[str], ...] = ()
    """The hints that each word is part of."""

    @property
    def rest(self) -> tuple[str, ...]:
        """The words that are part of no hint."""
        return self.outside(frozenset())

    def outside(self, ignoring: frozenset[str]) -> tuple[str, ...]:
        """The words that are part of no hint but these."""
        return tuple(word for word, own in zip(self.words, self.by_word, strict=True) if own <= ignoring)

    def __call__(self, *names: str) -> bool:
        """Whether any of these is among the hints."""
        return not self.found.isdisjoint(names)

    def __or__(self, other: Hints) -> Hints:
        return Hints(self.found | other.found, self.words + other.words, self.by_word + other.by_word)


def hints_of(*clauses: Utterance) -> Hints:
    return reduce(or_, map(_with_spanning, clauses)) if clauses else Hints()


@lru_cache(maxsize=1024)
def _with_spanning(said: Utterance) -> Hints:
    own = _in_clause(said)
    return own | Hints(sentence_hints(said).found & _SPANNING) if said.opens_sentence else own


def sentence_hints(said: Utterance) -> Hints:
    """The hints of the whole sentence that the clause is in."""
    return _in_text(said.sentence.text, said.language)


def only_hints(said: Utterance, *names: str) -> bool:
    """Whether the clause is made of these hints and nothing else."""
    return all(not own.isdisjoint(names) for own in hints_of(said).by_word)


def _in_clause(said: Utterance) -> Hints:
    """A few words that mean nothing in their supposed language may be in the other: "jo", "ship it"."""
    text, start = said.text, said.clause.start
    for word in reversed(said.words):
        if word.text and word.among((*TARGETS, "QUOTE")):
            text = f"{text[: word.start - start]} {_NAME} {text[word.end - start :]}"
    own = _in_text(text, said.language)
    if not own.rest or len(own.by_word) > _FEW:
        return own
    return min(
        (own, *(_in_text(text, other) for other in likely_languages(""))), key=lambda hints: len(hints.rest)
    )


@lru_cache(maxsize=1024)
def _in_text(text: str, language: str) -> Hints:
    spellings = settings_of(language).get("spellings", {})
    keys = [
        key for chunk in fold(text).split() for key in _TOKEN.findall(chunk) or [chunk] * (chunk == _NAME)
    ]
    tokens = (token for key in keys[:_MOST_TOKENS] for token in spellings.get(key, key).split())
    return _in_tokens(tuple(tokens), language)


@lru_cache(maxsize=1024)
def _in_tokens(tokens: tuple[str, ...], language: str) -> Hints:
    """A sentence and its only clause differ in their punctuation alone."""
    matches = list(_matches(tokens, language))
    found = {
        name
        for name, span in matches
        if name not in _YIELDING or not any(span < other for _, other in matches)
    }
    by_word = tuple(frozenset(name for name, span in matches if at in span) for at in range(len(tokens)))
    return Hints(frozenset(found), tokens, by_word)


def _matches(tokens: tuple[str, ...], language: str) -> Iterator[tuple[str, frozenset[int]]]:
    """Each phrase that occurs, as its hint and the positions of its words, less those that a gap skips."""
    line = "".join(f"{token} " for token in tokens)

    def positions(span: tuple[int, int]) -> range:
        return range(line.count(" ", 0, max(span[0], 0)), line.count(" ", 0, max(span[1], 0)))

    for name, pattern in _phrases(language, frozenset(tokens)):
        for match in pattern.finditer(line):
            skipped = (positions(match.span(gap + 1)) for gap in range(pattern.groups))
            yield name, frozenset(positions(match.span())).difference(*skipped)


def _phrases(language: str, tokens: frozenset[str]) -> Iterator[tuple[str, re.Pattern[str]]]:
    """The phrases that one of the tokens could open. Compiling them all would slow the first turn."""
    index = _index(language)
    for name, phrase in dict.fromkeys(entry for key in ("*", *tokens) for entry in index.get(key, ())):
        yield name, _compiled(phrase)


@cache
def _compiled(phrase: str) -> re.Pattern[str]:
    pieces = (_NOTATION.get(piece, piece.replace("*", r"\S*") + " ") for piece in _PIECE.findall(phrase))
    return re.compile(rf"(?<!\S){''.join(pieces)}")


@cache
def _index(language: str) -> Mapping[str, list[tuple[str, str]]]:
    """The hints and their phrases, by the words that can open a phrase. Those with a `*` are under that."""
    index = defaultdict(list)
    for name, phrase in _listed(language):
        for word in _openers(phrase):
            index["*" if "*" in word else word].append((name, phrase))
    return index


def _openers(phrase: str) -> set[str]:
    """The words of a phrase, up to the end of its first part that is not optional."""
    words, depth = set(), 0
    for piece in _PIECE.findall(phrase):
        depth += (piece in "([") - (piece in ")]")
        if piece not in _NOTATION:
            words.add(piece)
        if not depth and piece != "]":
            break
    return words


@cache
def _listed(language: str) -> list[tuple[str, str]]:
    folder = folder_of(language).joinpath("hints")
    listed = []
    for file in folder.iterdir() if folder.is_dir() else ():
        entries = tomllib.loads(file.read_text(encoding="utf-8"))
        macros = {name: f"({choice})" for name, choice in entries.pop("macros", {}).items()}
        for name, phrases in entries.items():
            spelt = Template(phrases).substitute(macros)
            listed += [(name, fold(phrase).strip()) for phrase in spelt.split(",")]
    return listed
