"""Parse a clause with Lark, to find what kind of thing it says and which words play which part.

A grammar sees only its cues: the word classes that it names. Each stretch of other words, known or
not, reaches it as one token. That is how unknown words are skipped, and it leaves so few distinct
token sequences that most parses come from the cache.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple, cast

from lark import Lark, Token, Tree, UnexpectedInput
from lark.lexer import Lexer

from rulekeep.grammar.syntax.lexicon import folder_of, settings_of
from rulekeep.grammar.syntax.words import VERBS, Word, Words

Grammar = Literal["rules", "changes"]
_Parse = tuple[str, tuple[tuple[str, tuple[int, ...]], ...]]

_MOST_TOKENS = 18
_PHRASES = {"base": "DO", "gerund": "DOING", "participle": "DONE"}
"""The token for a stretch that starts with a verb of this form. Any other stretch is a PHRASE."""


@dataclass(frozen=True, slots=True)
class Frame:
    """`kind` is the grammar rule that matched, and `slots` holds the words of the rules beneath it."""

    kind: str = ""
    slots: Mapping[str, list[Word]] = field(default_factory=dict)

    def __getitem__(self, slot: str) -> list[Word]:
        return self.slots.get(slot, [])


def parse(words: Words, language: str, grammar: Grammar) -> Frame:
    """The frame of a clause; its kind is empty if the grammar has none for it."""
    chunks = _chunks(words, _parser(language, grammar).cues)
    if not 0 < len(chunks) <= _MOST_TOKENS:
        return Frame()
    verb_final = settings_of(language).get("verb_final", False)
    kind, parts = _parse(
        tuple(cue or _phrase_token(chunk, verb_final) for cue, chunk in chunks), language, grammar
    )
    slots: dict[str, list[Word]] = {}
    for slot, positions in parts:
        slots.setdefault(slot, []).extend(word for at in positions for word in chunks[at][1])
    return Frame(kind, slots)


def _chunks(words: Words, cues: frozenset[str]) -> list[tuple[str, list[Word]]]:
    chunks: list[tuple[str, list[Word]]] = []
    for word in words:
        cue = next((word_class for word_class in word.senses if word_class in cues), "")
        if not cue and chunks and not chunks[-1][0]:
            chunks[-1][1].append(word)
        else:
            chunks.append((cue, [word]))
    return chunks


def _phrase_token(chunk: Words, verb_final: bool) -> str:
    if verb_final and "infinitive" in chunk[-1].forms:
        return "DO"
    verb = chunk[-1] if verb_final and not chunk[0].commands else chunk[0]
    forms = verb.forms if verb.among(VERBS) else frozenset()
    if verb is not chunk[0]:
        forms -= {"base"}
    return next((token for form, token in _PHRASES.items() if form in forms), "PHRASE")


@lru_cache(maxsize=8192)
def _parse(tokens: tuple[str, ...], language: str, grammar: Grammar) -> _Parse:
    tree = _parser(language, grammar).parse(tokens)
    if tree is None:
        return "", ()
    frame, *tails = tree.children
    parts = [child for child in frame.children if isinstance(child, Tree)] + tails
    return str(frame.data), tuple((str(part.data), _positions(part)) for part in parts)


def _positions(part: Tree[Any]) -> tuple[int, ...]:
    return tuple(int(token) for token in part.scan_values(lambda leaf: isinstance(leaf, Token)))


class _ClassLexer(Lexer):
    """Reads the names of word classes. A token's value is its position, which leads back to the words."""

    def __init__(self, _configuration: object) -> None:
        super().__init__()

    def lex(self, names: str) -> Iterator[Token]:  # type: ignore[override]
        return (Token(name, str(at)) for at, name in enumerate(names.split()))


class _Rule(NamedTuple):
    id: int
    origin: str
    parts: frozenset[str]
    """The other rules that it needs."""


class _Parser:
    def __init__(self, source: str) -> None:
        self._lark = Lark(source, parser="earley", lexer=_ClassLexer, keep_all_tokens=True)
        self._rules: dict[frozenset[str], list[_Rule]] = {}
        """By the terminals that they need."""
        for rule in self._lark.rules:
            names = {
                kind: frozenset(str(s.name) for s in rule.expansion if s.is_term is kind)
                for kind in (True, False)
            }
            self._rules.setdefault(names[True], []).append(
                _Rule(id(rule), str(rule.origin.name), names[False])
            )
        self.cues = frozenset[str]().union(*self._rules)

    def _usable(self, tokens: tuple[str, ...]) -> set[int]:
        """The ids of the rules that can be completed from these tokens."""
        present, known, usable = set(tokens), set[str](), set[int]()
        waiting = [rule for needed, rules in self._rules.items() if needed <= present for rule in rules]
        while ready := [rule for rule in waiting if rule.parts <= known]:
            known.update(rule.origin for rule in ready)
            usable.update(rule.id for rule in ready)
            waiting = [rule for rule in waiting if rule.id not in usable]
        return usable

    def parse(self, tokens: tuple[str, ...]) -> Tree[Any] | None:
        """Earley spends most of its time predicting rules, so those whose cues are absent are left out."""
        usable = self._usable(tokens)
        frontend = copy(self._lark.parser)
        frontend.parser = copy(frontend.parser)
        frontend.parser.predictions = {
            origin: [rule for rule in rules if id(rule) in usable]
            for origin, rules in frontend.parser.predictions.items()
        }
        try:
            return cast("Tree[Any]", frontend.parse(" ".join(tokens)))
        except UnexpectedInput:
            return None


@cache
def _parser(language: str, grammar: Grammar) -> _Parser:
    files = (folder_of(name).joinpath(f"{grammar}.lark") for name in ("shared", language))
    return _Parser("\n".join(file.read_text(encoding="utf-8") for file in files))
