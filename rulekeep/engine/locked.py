"""The operator's rules file: rules that no turn can lift, and tools that users' rules do not bind."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from rulekeep.engine import settings
from rulekeep.engine.analysis.locations import exists
from rulekeep.engine.stamps import Stamp, stamp_of
from rulekeep.engine.textfile import read_text
from rulekeep.errors import RuleSyntaxError
from rulekeep.grammar.language import parse_exemption, parse_rule
from rulekeep.rules.rule import Rule, Source


@dataclass(frozen=True, slots=True, eq=False)
class LockedRules:
    rules: tuple[Rule, ...] = ()
    exempt_tools: tuple[str, ...] = ()


_NONE = LockedRules()


class RulesFile:
    """The file that was named, or else the usual one, which need not exist."""

    def __init__(self, path: Path | None) -> None:
        named = path or settings.named_rules_file()
        self.path = named or settings.usual_rules_file()
        self._required = named is not None
        self._loaded: tuple[Stamp | None, LockedRules] = (None, _NONE)

    def load(self) -> LockedRules:
        """The rules as the file has them now.

        Once seen, the file must stay: some editors take it away for a moment as they save.
        """
        self._required = self._required or exists(str(self.path))
        if not self._required:
            return _NONE
        stamp, (last_stamp, rules) = stamp_of(self.path), self._loaded
        if not stamp or stamp != last_stamp:
            rules = _parse(read_text(self.path), self.path)
            self._loaded = stamp, rules
        return rules


@lru_cache(maxsize=16)
def _parse(text: str, path: Path) -> LockedRules:
    source = Source(turn=0, time=datetime.now(UTC), compiler="file")
    rules: list[Rule] = []
    exempt: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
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
    draft = parse_rule(line, None)
    spans = tuple(span.but(speaker="operator") for span in draft.spans)
    return Rule(**dict(draft.but(spans=spans)), id=rule_id, source=source)
