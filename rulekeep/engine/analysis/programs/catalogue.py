"""Finding a program's entry, in the files that ship with rulekeep and in the user's own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from rulekeep.engine.analysis.programs.entries import Entry, parse_entry
from rulekeep.rules.data import load_toml

# Commonest first: a file is only parsed when the ones before it lack the program.
_FILES = (
    "shell", "files", "git", "languages", "packages", "development",
    "network", "system", "databases", "containers", "cloud", "windows",
)  # fmt: skip

_Tables = Mapping[str, tuple[str, Mapping[str, Any]]]
"""For each name that a program goes by, its entry's name and table."""


class Catalogue:
    def __init__(self, own: Mapping[str, Any] | None = None) -> None:
        """`own` holds the user's entries, which add to the shipped ones."""
        self._own = _by_every_name(own or {})
        self._entries: dict[str, Entry] = {}

    def find(self, program: str, dialect: str = "bash") -> Entry | None:
        """A name such as `powershell:rm` holds in that dialect only, and wins there."""
        program = program.lower()
        own = None if dialect == "bash" else self._entry(f"{dialect}:{program}")
        return own or self._entry(program)

    def _entry(self, program: str) -> Entry | None:
        if program and program not in self._entries:
            name, table = next((t[program] for t in map(_shipped, _FILES) if program in t), (program, {}))
            own_name, own = self._own.get(program) or self._own.get(name) or (name, {})
            if table or own:
                self._entries[program] = parse_entry(own_name, _extended(table, own))
        return self._entries.get(program)


def shipped_entries() -> Iterator[Entry]:
    for file in _FILES:
        yield from (parse_entry(name, table) for name, table in _tables(file).items())


@cache
def _shipped(file: str) -> _Tables:
    return _by_every_name(_tables(file))


def _tables(file: str) -> dict[str, Any]:
    return load_toml(__package__, f"data/{file}.toml")


def _by_every_name(tables: Mapping[str, Any]) -> _Tables:
    return {
        alias.lower(): (name, table)
        for name, table in tables.items()
        for alias in (name, *table.get("also", "").split())
    }


def _extended(shipped: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """The user's flags and subcommands join the shipped ones and win over them; other keys replace."""
    commands = own.get("commands", {})
    kept = {words: does for words, does in shipped.get("commands", {}).items() if words not in commands}
    flags = f"{shipped.get('flags', '')} {own.get('flags', '')}"
    return {**shipped, **own, "flags": flags, "commands": commands | kept}
