"""The rules that no turn can lift, since they stand in a file: the operator's, or the project's."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from rulekeep.engine import settings
from rulekeep.engine.analysis.locations import exists
from rulekeep.engine.project_rules import FILE_NAME, project_rule
from rulekeep.engine.stamps import Stamp, stamp_of
from rulekeep.engine.textfile import read_text
from rulekeep.errors import RuleSyntaxError
from rulekeep.rules.rule import Rule, Source


@dataclass(frozen=True, slots=True, eq=False)
class LockedRules:
    rules: tuple[Rule, ...] = ()
    exempt_tools: tuple[str, ...] = ()


_NONE = LockedRules()


class _WatchedFile:
    def __init__(self, path: Path, parse: Callable[[str, Path], LockedRules]) -> None:
        self.path = path
        self._location = str(path)
        self._parse = parse
        self._loaded: tuple[Stamp | None, LockedRules] = (None, _NONE)

    def _current(self) -> LockedRules:
        stamp, (last_stamp, rules) = stamp_of(self._location), self._loaded
        if not stamp or stamp != last_stamp:
            rules = self._parse(read_text(self.path), self.path)
            self._loaded = stamp, rules
        return rules


class RulesFile(_WatchedFile):
    """The operator's file: the one that was named, or else the usual one, which need not exist."""

    def __init__(self, path: Path | None) -> None:
        named = path or settings.named_rules_file()
        super().__init__(named or settings.usual_rules_file(), _operators_rules)
        self._required = named is not None

    def load(self) -> LockedRules:
        """Once seen, the file must stay: some editors take it away for a moment as they save."""
        self._required = self._required or exists(self._location)
        return self._current() if self._required else _NONE


class ProjectFile(_WatchedFile):
    def __init__(self, checkout: Path) -> None:
        super().__init__(checkout / FILE_NAME, _projects_rules)

    def load(self) -> LockedRules:
        """The file comes and goes with the branch that is checked out."""
        return self._current() if exists(self._location) else _NONE


@lru_cache(maxsize=16)
def _operators_rules(text: str, path: Path) -> LockedRules:
    from rulekeep.grammar.language import parse_exemption, parse_rule  # Most sessions have no such file.

    source = Source(turn=0, time=datetime.now(UTC), compiler="file")
    rules: list[Rule] = []
    exempt: list[str] = []
    for number, line in _statements(text):
        with _placed(path, number, line):
            if line.strip().casefold().startswith("exempt"):
                exempt += parse_exemption(line)
            else:
                draft = parse_rule(line, None)
                spans = tuple(span.but(speaker="operator") for span in draft.spans)
                rules.append(Rule(**dict(draft.but(spans=spans)), id=f"L{len(rules) + 1}", source=source))
    return LockedRules(tuple(rules), tuple(exempt))


@lru_cache(maxsize=16)
def _projects_rules(text: str, path: Path) -> LockedRules:
    rules: list[Rule] = []
    for number, line in _statements(text):
        with _placed(path, number, line):
            rules.append(project_rule(line, len(rules) + 1))
    return LockedRules(tuple(rules))


def _statements(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(text.split("\n"), 1)
    return ((number, line) for number, line in lines if line.strip() and not line.lstrip().startswith("#"))


@contextmanager
def _placed(path: Path, number: int, line: str) -> Iterator[None]:
    try:
        yield
    except RuleSyntaxError as error:
        raise RuleSyntaxError(
            error.fault, line, error.column, error.remedy, f"{path}, line {number}"
        ) from None
