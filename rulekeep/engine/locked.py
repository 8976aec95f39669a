"""The operator's rules file: rules that no turn can lift, and tools that users' rules do not bind."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from rulekeep.engine.textfile import read_text
from rulekeep.errors import RuleSyntaxError, UsageError
from rulekeep.grammar.language import parse_exemption, parse_rule
from rulekeep.rules.rule import Moment, Rule, Scope, Source


@dataclass(frozen=True, slots=True)
class LockedRules:
    rules: tuple[Rule, ...] = ()
    exempt_tools: tuple[str, ...] = ()


def load_locked(path: Path | None) -> LockedRules:
    """The file's rules. It is read again whenever it has changed."""
    if path is None:
        return LockedRules()
    try:
        stat = path.stat()
    except OSError as error:
        raise UsageError(
            f"cannot read the rules file {path}: {error.strerror}; restore it or correct the path"
        ) from None
    return _load(path, stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=16)
def _load(path: Path, modified_ns: int, _size: int) -> LockedRules:
    source = Source(turn=0, time=datetime.fromtimestamp(modified_ns / 1e9, UTC), compiler="file")
    rules: list[Rule] = []
    exempt: list[str] = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        content = line.strip().casefold()
        try:
            if content.startswith("exempt"):
                exempt += parse_exemption(line)
            elif content and not content.startswith("#"):
                rules.append(_locked_rule(line, f"L{len(rules) + 1}", source))
        except RuleSyntaxError as error:
            place = f"{path}, line {number}"
            raise RuleSyntaxError(
                error.fault, text=line, column=error.column, remedy=error.remedy, place=place
            ) from None
    return LockedRules(tuple(rules), tuple(exempt))


def _locked_rule(line: str, rule_id: str, source: Source) -> Rule:
    draft = parse_rule(line, Moment(source.turn, source.time))
    if draft.scope != Scope():
        remedy = "drop it, and remove the line when the rule should end"
        raise RuleSyntaxError(
            "a locked rule takes no scope", text=line, column=len(line.rstrip()), remedy=remedy
        )
    spans = tuple(span.but(speaker="operator") for span in draft.spans)
    return Rule(**dict(draft.but(spans=spans)), id=rule_id, source=source)
