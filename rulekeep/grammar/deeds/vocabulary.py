"""The verbs and things of actions.toml, as typed values."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from rulekeep.rules.data import load_toml

Facts = dict[str, tuple[str, ...]]
Template = tuple[str, Facts]
"""An effect's name and the facts that narrow it."""

_TABLES = load_toml(__package__, "actions.toml")
_TRAITS = ("like", "where", "names", "inside", "light", "generic", "exact")

EVERYDAY: frozenset[str] = frozenset(_TABLES["everyday"])
EVERYDAY_PROGRAMS: frozenset[str] = frozenset(_TABLES["everyday_programs"])
EXACT_FACTS: list[str] = _TABLES["exact_facts"]
DRASTIC: list[str] = _TABLES["drastic"]
NARROWING_FACTS: list[str] = _TABLES["narrowing_facts"]
GENERATORS: tuple[str, ...] = tuple(_TABLES["generators"])
CHECKS: list[str] = _TABLES["checks"]
STEPS: list[str] = CHECKS + _TABLES["steps"]
COMMANDS: Mapping[str, str] = _TABLES["commands"]
SUBCOMMANDS: Mapping[str, str] = _TABLES["subcommands"]
GOVERNED: Mapping[str, str] = _TABLES["governed"]
ON_CLUSTER: Mapping[str, str] = _TABLES["on_cluster"]
CHANGING: Mapping[str, str] = _TABLES["changing"]
BRANCHES: Mapping[str, list[str]] = _TABLES["branches"]
WRAPPERS: Mapping[str, list[str]] = _TABLES["wrappers"]
RIVALS: Mapping[str, list[str]] = {
    program: [other for other in group if other != program]
    for group in _TABLES["rivals"]["groups"]
    for program in group
}
EXTENSIONS: frozenset[str] = frozenset(f".{ending}" for ending in _TABLES["extensions"].split())
FILE_ENDINGS = EXTENSIONS | {f".{ending}" for ending in _TABLES["other_endings"].split()}
ONE_OF_A_KIND = frozenset(_TABLES["one_of_a_kind"])
WEB_CONTENT = re.compile(_TABLES["web_content"], re.IGNORECASE)
LAUNCHERS: list[str] = _TABLES["launchers"]
TASK_RUNNERS: list[str] = _TABLES["task_runners"]
SCRIPT_RUNNERS: list[str] = _TABLES["script_runners"]
CLOUDS: list[str] = _TABLES["clouds"]
MEDIA: Mapping[str, str] = {name: medium for medium, names in _TABLES["media"].items() for name in names}


@dataclass(frozen=True, slots=True)
class Verb:
    name: str
    alone: str = ""
    blanket: str = ""
    request: str = ""
    through: str = ""
    transitive: bool = False
    named: bool = False
    runs: bool = False
    addresses: bool = False
    alters: bool = False
    makes: bool = False
    spelt: str = ""
    distinct: bool = False
    like: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Thing:
    name: str
    family: str
    """The thing that it is, in the end, `like`."""
    entries: Mapping[str, str]
    where: Facts
    names: str
    inside: str
    light: bool
    generic: bool
    exact: bool
    countable: bool

    def done_to(self, verb: Verb | None, *, new: bool = False) -> str:
        """The actions that a verb means with this thing, or that the thing means with no verb."""
        keys = (verb.name, *verb.like) if verb else ("bare",)
        if new and "new" in self.entries and verb and verb.name == "install":
            return self.entries["new"]
        by_name = f"other.change verb={verb.spelt}" if verb and verb.spelt and self.family == "other" else ""
        return next((self.entries[key] for key in keys if key in self.entries), by_name)


@cache
def verb_named(name: str) -> Verb:
    """`tool:ban|block` is a verb known only by how it is spelt in the names of tools."""
    _, _, spelt = name.partition(":")
    return Verb(name, spelt=spelt, distinct=True) if spelt else Verb(name, **_TABLES["verbs"].get(name, {}))


@cache
def thing_named(name: str) -> Thing:
    """`cluster:volume` is a thing like `cluster`, narrowed to the object `volume`."""
    like, _, spelt = name.partition(":")
    table: dict[str, Any] = {"like": like, "where": f"object={spelt}"} if spelt else _TABLES["things"][name]
    parent = thing_named(table["like"]) if "like" in table else None
    entries = {key: value for key, value in table.items() if key not in _TRAITS}
    return Thing(
        name=name,
        family=parent.family if parent else name,
        entries={**(parent.entries if parent else {}), **entries},
        where=_facts(table.get("where", "").split()),
        names=table.get("names", "path" if "kind=" in table.get("where", "") else ""),
        inside=table.get("inside", ""),
        light=table.get("light", False),
        generic=table.get("generic", False),
        exact=table.get("exact", False),
        countable=name in _TABLES["countable"],
    )


def templates(actions: str) -> Iterator[Template]:
    for action in filter(None, actions.split(", ")):
        effect, *pairs = action.split()
        yield effect, _facts(pairs)


def _facts(pairs: list[str]) -> Facts:
    return {
        fact: tuple(values.replace("+", " ").split("|"))
        for fact, values in (pair.split("=") for pair in pairs)
    }
