"""A tool's name taken apart: its server, its verbs, and the nouns they act on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile

from rulekeep.engine.analysis.qualifiers import told_environment
from rulekeep.engine.analysis.services import KINDS, service_named
from rulekeep.engine.analysis.words import singular, words_of
from rulekeep.rules.data import load_toml

_DATA = load_toml(__package__, "verbs.toml")
_LISTS = {name: frozenset(words.split()) for name, words in _DATA.items() if isinstance(words, str)}
_NOUNS: dict[str, str] = _DATA["nouns"]
_PREFIXED = re.compile(r"(?:mcp(?:__|[_:]))?(?:(?P<server>.+)(?:__|[./:]))?(?P<bare>.+)", re.I | re.S)
_LONGEST_NAME = 300


@dataclass(frozen=True, slots=True)
class Verb:
    word: str = ""
    kind: str = ""
    """Its class: read, create, change, delete, send, pay or run."""


_VERBS = {
    entry.partition("=")[0]: Verb(entry.rpartition("=")[2], kind)
    for kind, entries in _DATA["classes"].items()
    for entry in entries.split()
}


@dataclass(frozen=True)
class ToolName:
    full: str
    server: str
    bare: str
    words: tuple[str, ...]
    """The words of the bare name."""
    context: tuple[str, ...]
    """The words of the server's name."""

    @classmethod
    @lru_cache(maxsize=256)
    def parse(cls, full: str) -> ToolName:
        parts = _PREFIXED.fullmatch(full[-_LONGEST_NAME:])
        server, bare = (parts["server"] or "", parts["bare"]) if parts else ("", "")
        if not server and "_" in bare:  # Gemini's `mcp_my-mail_send_email`, Copilot's `my-mail-send_email`.
            if full.startswith("mcp_"):
                server, _, bare = bare.partition("_")
            elif "-" in bare.partition("_")[0]:
                server, _, bare = bare.rpartition("-")
        if server in ("functions", "default_api", "tools"):
            server = ""
        return cls(full, server, bare, phrase(bare), phrase(server))

    @cached_property
    def spellings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.full, self.bare]))

    @cached_property
    def joined(self) -> str:
        return "".join(words_of(self.bare))

    @cached_property
    def joined_in_full(self) -> str:
        return "".join(words_of(self.full))

    @cached_property
    def environments(self) -> list[str]:
        """The parts of the name that tell an environment, as the server `prod-db` does."""
        own_words = (word for word in self.words if word not in ("test", "stage", "local", "live"))
        return [part for part in (self.server, *own_words) if told_environment(part)]

    @cached_property
    def runs(self) -> bool:
        return any(clause.verb.kind in ("run", "") or clause.verb.word == "start" for clause in self.clauses)

    @cached_property
    def clauses(self) -> Sequence[Clause]:
        return clauses(self.words)

    @cached_property
    def services(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(service_named, (*self.context, *self.words)))))

    @cached_property
    def hints(self) -> frozenset[str]:
        """Every word of the name, and the kinds of the services that it names."""
        words = map(singular, (*self.context, *self.words))
        return frozenset([*words, *self.services, *(KINDS[service] for service in self.services)])


@dataclass(frozen=True, slots=True)
class Clause:
    """One verb of a name with its nouns, each list starting at the head noun."""

    verb: Verb
    objects: tuple[str, ...]
    others: tuple[str, ...]
    """The nouns after a preposition: `issue` in `add_comment_to_issue`."""

    @property
    def is_vague(self) -> bool:
        return not self.verb.word or self.verb.word in _LISTS["vague"] | _LISTS["mostly_nouns"]


def phrase(name: str) -> tuple[str, ...]:
    """The words of a name, with those that belong together joined."""
    words: list[str] = []
    for word in words_of(name):
        pair = words and (_NOUNS.get(f"{words[-1]} {word}") or _NOUNS.get(f"{words[-1]} {singular(word)}"))
        if pair:
            words[-1] = pair
        else:
            words.append(_NOUNS.get(word) or _NOUNS.get(singular(word), word))
    return tuple(words)


def clauses(words: Sequence[str]) -> list[Clause]:
    """One clause for each verb: `find_and_delete_notes` has two, which share their nouns."""
    parts: list[list[str]] = [[]]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word in _LISTS["conjunctions"] and following in _VERBS:
            parts.append([])
        elif word not in _LISTS["fillers"] and not word.isdigit():
            parts[-1].append(word)
    found = [_clause(part) for part in parts]
    shared = next((clause for clause in reversed(found) if clause.objects), found[-1])
    return [c if c.objects else Clause(c.verb, shared.objects, c.others or shared.others) for c in found]


def _clause(words: Sequence[str]) -> Clause:
    main = list(takewhile(lambda word: word not in _LISTS["prepositions"], words))
    rest = [word for word in words[len(main) :] if word not in _LISTS["prepositions"]]
    if rest and rest[-1] in _VERBS and not any(word in _VERBS for word in main):  # German: the verb is last.
        main.append(rest.pop())
    at = min((i for i, word in enumerate(main) if word in _VERBS), key=lambda i: _rank(main, i), default=None)
    verb = Verb() if at is None else _VERBS[main[at]]
    doubtful = at is None or main[at] in _LISTS["mostly_nouns"]
    is_reading = bool(main) and singular(main[-1]) in _LISTS["readings"]
    if (is_reading and doubtful and at != len(main) - 1) or (at and main[at:] == ["log"]):
        verb, at = _VERBS["get"], None
    elif len(main) > 1 and main[-1] in ("status", "history") and verb.kind in ("pay", "run", "change"):
        verb, at = (_VERBS["get"], None) if _rank(main, at or 0)[0] else (verb, at)
    nouns = [word for i, word in enumerate(main) if i != at]
    return Clause(verb, _nouns(nouns), _nouns(rest))


def _rank(words: Sequence[str], at: int) -> tuple[int, int]:
    """Of several possible verbs, the one with the lowest rank is meant."""
    word = words[at]
    if word in ("delete", "remove", "create") and at == len(words) - 1 and "list" in words[1:]:
        return -1, at
    if word == "post" and at == 0 and words[-1] in ("search", "query"):
        return 2, at  # A generated tool starts with its HTTP method.
    if word in _LISTS["mostly_nouns"] or (service_named(word) and len(words) > 1):
        return 2, at
    leads = (
        at == 0 and _VERBS[word].kind in ("read", "run") and words[-1] not in ("replace", "delete", "create")
    )
    return int(word in _LISTS["also_nouns"] and not (leads and word == "search")), at


def _nouns(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(singular(word) for word in reversed(words) if not service_named(word))
