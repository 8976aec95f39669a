"""Following the targets of a Makefile or a justfile."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.actions.guesses import guess_task
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.actions.scripts import entered
from rulekeep.engine.analysis.programs.context import Context
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import UNKNOWN

_VARIABLE = re.compile(r"(?:export |override )?([\w.-]+)\s*(::?=|\?=|\+=|=)\s*(.*)")
_RULE = re.compile(r"@?([^:#\s][^:#]*)::?(?!=)([^;#]*)(?:;(.*))?")
_INCLUDE = re.compile(r"-?include\s+(.+)")
_MAKE_REFERENCE = re.compile(r"\$(?:\(((?:[^()]|\([^()]*\))*)\)|\{([^{}]*)\}|(.))")
_JUST_REFERENCE = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
_BUILT_IN = {"MAKE": "make", "RM": "rm -f", "CC": "cc", "CXX": "c++", "CURDIR": "$$PWD", "SHELL": "sh"}
_DEEPEST_VARIABLE = 5


@dataclass(slots=True)
class _Recipe:
    needs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Book:
    """The recipes and variables of one file and those it includes."""

    context: Context
    is_just: bool
    overrides: Mapping[str, str]
    recipes: dict[str, _Recipe] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=lambda: dict(_BUILT_IN))

    def read(self, path: str, *, with_includes: bool = True) -> None:
        current: list[_Recipe] = []
        for line in (self.context.read(path) or "").replace("\\\n", " ").splitlines():
            if line[:1] in ("\t", " ") and current:
                for recipe in current:
                    recipe.lines.append(line.strip())
            elif found := _VARIABLE.match(line.strip()):
                self._define(*found.groups())
            elif (found := _INCLUDE.match(line)) and with_includes:
                for included in self.expanded(found[1]).split()[: limits.MAX_TURNS]:
                    if "env" not in included:
                        self.read(included, with_includes=False)
            elif found := _RULE.match(line):
                current = self._declare(self.expanded(found[1]).split(), self.expanded(found[2]), found[3])

    def _define(self, name: str, operator: str, value: str) -> None:
        value = value.partition(" #")[0].strip()
        if operator == "+=":
            self.variables[name] = f"{self.variables.get(name, '')} {value}"
        elif operator != "?=":
            self.variables[name] = value.strip("\"'") if self.is_just else value
        else:
            self.variables.setdefault(name, self.context.variable(name) or value)

    def _declare(self, names: list[str], needs: str, first_line: str | None) -> list[_Recipe]:
        names, parameters = (names[:1], names[1:]) if self.is_just else (names[: limits.MAX_TURNS], [])
        recipes = [self.recipes.setdefault(name, _Recipe(parameters=parameters)) for name in names]
        for recipe in recipes:
            recipe.needs += [] if "=" in needs else needs.replace("(", " ").replace(")", " ").split()
            recipe.lines += [first_line] if first_line else []
        return recipes

    def default_target(self) -> str:
        first = next((name for name in self.recipes if name[0] != "." and "%" not in name), "")
        return self.variables.get(".DEFAULT_GOAL", first)

    def find(self, target: str) -> _Recipe | None:
        patterns = (
            r
            for name, r in self.recipes.items()
            if "%" in name and fnmatchcase(target, name.replace("%", "*"))
        )
        return self.recipes.get(target) or next(patterns, None)

    def expanded(self, text: str, local: Mapping[str, str] | None = None, depth: int = 0) -> str:
        def value(found: re.Match[str]) -> str:
            name = next(filter(None, found.groups()), "")
            known = (local or {}).get(name, self.overrides.get(name, self.variables.get(name)))
            if name == "$":
                return "$"
            if depth < _DEEPEST_VARIABLE and known is not None:
                return self.expanded(known, local, depth + 1)
            if depth < _DEEPEST_VARIABLE and name.startswith("shell "):
                return f"$({self.expanded(name.removeprefix('shell '), local, depth + 1)})"
            return f"${{{name}}}" if name.isidentifier() else UNKNOWN

        self.context.analysis.count_expansion(len(text))
        return (_JUST_REFERENCE if self.is_just else _MAKE_REFERENCE).sub(value, text)


@action("recipes", "file targets just")
def recipes(call: Invocation, clause: Clause) -> None:
    words = [word for word in call.setting(clause, "targets") if not word.isdecimal()]  # The 4 of `-j 4`.
    overrides = dict(word.split("=", 1) for word in words if "=" in word)
    book = _Book(call.context, call.option(clause, "just"), overrides)
    book.read(next(filter(call.context.exists, call.setting(clause, "file")), ""))
    targets, done = [word for word in words if "=" not in word] or [book.default_target()], set[str]()
    if targets == [""]:
        call.emit("build.run")
    elif book.is_just and (recipe := book.find(targets[0])) and recipe.parameters:
        _make(call, book, targets[0], done, targets[1:])
    else:
        for target in targets:
            _make(call, book, target, done)
    if not words and not book.is_just and targets[0] == "all":
        call.emit("build.run")


def _make(call: Invocation, book: _Book, target: str, done: set[str], arguments: Sequence[str] = ()) -> None:
    if target in done:
        return
    done.add(target)
    start, recipe = call.mark(), book.find(target)
    call.also_runs(call.program, target)
    script = f"{call.context.scope.cwd} {call.program} {target}"
    followed = recipe is not None and entered(call.context, script) is not None
    if recipe and followed:
        for needed in filter(book.find, recipe.needs):
            _make(call, book, needed, done)
        local = _local_variables(target, recipe, arguments)
        lines = [book.expanded(line, local).lstrip("@+- ") for line in recipe.lines]
        for code in ["\n".join(lines)] if book.is_just and "".join(lines).startswith("#!") else lines:
            call.run_source(code, entered(call.inner(), script))
    if "." not in target and "/" not in target:
        guess_task(call, target, start, followed=followed)
    elif not followed:
        call.emit("build.run")


def _local_variables(target: str, recipe: _Recipe, arguments: Sequence[str]) -> dict[str, str]:
    local = {"@": target, "<": " ".join(recipe.needs[:1]), "^": " ".join(recipe.needs)}
    for at, parameter in enumerate(recipe.parameters):
        name, _, default = parameter.partition("=")
        given = arguments[at:] if name[:1] in "*+" else arguments[at : at + 1]
        local[name.lstrip("*+$")] = " ".join(given) or default.strip("\"'")
    return local
