"""The catalogue's format: one entry for each program, as docs/catalogue.md describes it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Any

from rulekeep.engine.analysis.walk import has_wildcard
from rulekeep.errors import UsageError, suggest

STYLES = ("posix", "long", "valued", "tar", "powershell", "dos")
_TEXT_KEYS = ("also", "flags", "does", "always", "facts", "env", "dry", "chdir", "style")
_ENTRY_KEYS: Mapping[str, type] = dict.fromkeys(_TEXT_KEYS, str) | {
    "script": bool,
    "commands": dict,
    "examples": list,
}
_COMMAND_KEYS: Mapping[str, type] = dict.fromkeys(("flags", "does", "dry"), str)
_TYPE_NAMES = {str: "a string", bool: "true or false", dict: "a table", list: "a list of strings"}
_FLAG = re.compile(r"\^?[-/+][^\s|=?]*(\|[-/+][^\s|=?]+)*(={0,2}|\?|=\*)")
_HANDS_OVER = re.compile(r"\$(\d+)\.\.(?![-\d])")


@dataclass(frozen=True, slots=True)
class Flag:
    spellings: tuple[str, ...]
    arity: int = 0
    attached: bool = False
    """Takes a value only in the same word, like the `-i` of `sed -i.bak`."""
    greedy: bool = False
    """Takes every word up to the next flag, like the `-x` of `zip`."""
    leading: bool = False
    """Counts only before the subcommand, like the `-C` of `git -C x commit -C HEAD`."""


@dataclass(frozen=True, slots=True)
class Clause:
    """`file.delete path=$* recursive=-r unless --cached`"""

    action: str
    settings: Mapping[str, str] = field(default_factory=dict)
    """Each setting's source. A bare word is a setting that always holds."""
    required: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()


@dataclass(frozen=True)
class Behaviour:
    """What a program does, or one of its subcommands."""

    words: tuple[str, ...] = ()
    flags: Mapping[str, Flag] = field(default_factory=dict)
    clauses: tuple[Clause, ...] = ()
    dry: str = ""

    @cached_property
    def hands_over_at(self) -> int | None:
        """The operand from which the arguments are another command's, and no longer read as flags."""
        found = (_HANDS_OVER.search(clause.settings.get("command", "")) for clause in self.clauses)
        return next((int(match[1]) for match in found if match), None)

    def spelling(self, position: int, word: str) -> str | None:
        """The usual spelling of `word`, if it can stand at this position in the subcommand."""
        if position >= len(self.words):
            return None
        usual, globs = _choices(self.words[position])
        return usual.get(word) or (word if globs and any(fnmatchcase(word, glob) for glob in globs) else None)


@cache
def _choices(text: str) -> tuple[Mapping[str, str], tuple[str, ...]]:
    """For `install/i|run*`, each plain word's usual spelling, and the words with wildcards."""
    usual = {word: choice.partition("/")[0] for choice in text.split("|") for word in choice.split("/")}
    return usual, tuple(word for word in usual if has_wildcard(word))


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    also: tuple[str, ...] = ()
    own: Behaviour = field(default_factory=Behaviour)
    commands: tuple[Behaviour, ...] = ()
    always: tuple[Clause, ...] = ()
    facts: Mapping[str, str] = field(default_factory=dict)
    env: str = ""
    chdir: str = ""
    style: str = "posix"
    script: bool = False
    examples: tuple[str, ...] = ()
    _starting: dict[str, Sequence[Behaviour]] = field(default_factory=dict, compare=False, repr=False)

    def commands_starting(self, word: str) -> Sequence[Behaviour]:
        """The subcommands whose first word this can be. For a word that the entry lists, worked out once."""
        if word in self._starting:
            return self._starting[word]
        found = [command for command in self.commands if command.spelling(0, word)]
        if any(word in _choices(command.words[0])[0] for command in found):
            self._starting[word] = found
        return found

    @property
    def clauses(self) -> list[Clause]:
        return [*self.always, *(c for behaviour in (self.own, *self.commands) for c in behaviour.clauses)]


def parse_entry(name: str, table: Any) -> Entry:
    _check_keys(table, _ENTRY_KEYS)
    if (style := table.get("style", "posix")) not in STYLES:
        raise UsageError(f'unknown style "{style}"; {suggest(style, STYLES)}')
    if not all(isinstance(example, str) and " => " in example for example in table.get("examples", ())):
        raise UsageError('an example has no " => "; write it as "tool wipe x => file.delete=x !deploy"')
    return Entry(
        name,
        also=tuple(table.get("also", "").split()),
        own=_behaviour((), table),
        commands=tuple(_subcommand(words, value) for words, value in table.get("commands", {}).items()),
        always=_clauses(table.get("always", "")),
        facts=_clause(f"facts {table.get('facts', '')}").settings,
        env=table.get("env", ""),
        chdir=table.get("chdir", ""),
        style=style,
        script=table.get("script", False),
        examples=tuple(table.get("examples", ())),
    )


def _check_keys(table: Any, allowed: Mapping[str, type]) -> None:
    if not isinstance(table, dict):
        raise UsageError(f'expected a table, not {table!r}; write one such as {{ does = "deploy" }}')
    for key, value in table.items():
        if key not in allowed:
            raise UsageError(f'unknown key "{key}"; {suggest(key, allowed)}')
        if not isinstance(value, allowed[key]):
            raise UsageError(f'"{key}" is {value!r}; make it {_TYPE_NAMES[allowed[key]]}')


def _subcommand(words: str, value: Any) -> Behaviour:
    table = {"does": value} if isinstance(value, str) else value
    _check_keys(table, _COMMAND_KEYS)
    return _behaviour(tuple(words.split()), table)


def _behaviour(words: tuple[str, ...], table: Mapping[str, Any]) -> Behaviour:
    flags = [_flag(text) for text in table.get("flags", "").split()]
    by_spelling = {spelling: flag for flag in flags for spelling in flag.spellings}
    return Behaviour(words, by_spelling, _clauses(table.get("does", "")), table.get("dry", ""))


def _flag(text: str) -> Flag:
    if not _FLAG.fullmatch(text):
        raise UsageError(f'"{text}" is no flag; write "-f|--force", or "-o|--output=" if it takes a value')
    spellings = tuple(text.strip("^=?*").split("|"))
    return Flag(spellings, text.count("="), text.endswith("?"), text.endswith("*"), text.startswith("^"))


def _clauses(text: str) -> tuple[Clause, ...]:
    return tuple(_clause(part) for part in text.split(";") if part.strip())


def _clause(text: str) -> Clause:
    action, *tokens = text.split()
    sections: dict[str, list[str]] = {"": [], "if": [], "unless": []}
    section = ""
    for token in tokens:
        if token in sections:
            section = token
        else:
            sections[section].append(token)
    settings = {key: source or "yes" for key, _, source in (token.partition("=") for token in sections[""])}
    return Clause(action, settings, tuple(sections["if"]), tuple(sections["unless"]))
