"""The ledger: every change to a rule is an event, and the rules are a fold over the events."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from rulekeep.rules.policies import Model
from rulekeep.rules.rule import Compiler, Draft, Moment, Rule, Source

EventKind = Literal[
    "added", "restated", "confirmed", "narrowed", "widened", "excepted", "edited", "superseded",
    "suspended", "resumed", "revoked", "reinstated", "expired", "kept", "undone", "compiled",
]  # fmt: skip

KEPT = "k"
"""The prefix of the rules that live in their owner's ledger rather than in the session's."""


class Event(Model):
    """One change. It holds the whole rule as it stood afterwards, so the fold interprets nothing."""

    version: Literal[1] = 1
    kind: EventKind
    rule: Rule
    words: str = ""
    """What the user said to cause it."""
    source: Source
    session: str
    batch: int
    """Shared by the events of one turn or command, which are undone together."""
    undoes: int | None = None

    @property
    def is_chosen(self) -> bool:
        """Whether it changes a rule, rather than a remark, and someone asked for that."""
        return self.rule.tier != "remark" and self.source.compiler != "clock"


def fold(events: Iterable[Event]) -> dict[str, Rule]:
    return {event.rule.id: event.rule for event in events}


class Book:
    """The rules of one session while a turn or command changes them. It collects the new events."""

    def __init__(
        self, rules: Iterable[Rule], now: Moment, *, session: str, batch: int, project: str, by: Compiler
    ) -> None:
        self._all = {rule.id: rule for rule in rules}
        self.session = session
        self._batch = batch
        self._by = by
        self.now = now
        self.project = project
        self.events: list[Event] = []

    def __iter__(self) -> Iterator[Rule]:
        """The rules and remarks that concern this session, of any status."""
        return iter([rule for rule in self._all.values() if rule.project in ("", self.project)])

    def get(self, rule_id: str) -> Rule | None:
        return next((rule for rule in self if rule.id.casefold() == rule_id.casefold()), None)

    def in_force(self) -> list[Rule]:
        return [rule for rule in self if rule.in_force]

    def standing(self) -> list[Rule]:
        """The rules that are in force or only suspended."""
        return [rule for rule in self if rule.status in ("active", "suspended") and rule.tier != "remark"]

    def remarks(self) -> list[Rule]:
        return [rule for rule in self if rule.status == "active" and rule.tier == "remark"]

    def has_changed(self, rule: Rule) -> bool:
        """Whether this turn or command has changed the rule."""
        return any(e.rule.id == rule.id and e.source.compiler != "clock" for e in self.events)

    def create(self, draft: Draft, kind: EventKind = "added", by: Compiler | None = None) -> Rule:
        prefix = "m" if draft.tier == "remark" else "r" if draft.scope.reach == "session" else KEPT
        number = 1 + sum(known.startswith(prefix) for known in self._all)
        rule = Rule(
            **{name: getattr(draft, name) for name in Draft.model_fields},
            id=f"{prefix}{number}",
            source=self._source(by),
            project=self.project if draft.scope.reach == "project" else "",
        )
        return self.record(kind, rule, draft.words, by=by if kind == "added" else None)

    def record(
        self,
        kind: EventKind,
        rule: Rule,
        words: str = "",
        *,
        by: Compiler | None = None,
        undoes: int | None = None,
    ) -> Rule:
        assert not rule.locked, "callers turn a change to a locked rule into a refusal"
        self._all[rule.id] = rule
        self.events.append(
            Event(
                kind=kind,
                rule=rule,
                words=words,
                source=self._source(by),
                session=self.session,
                batch=self._batch,
                undoes=undoes,
            )
        )
        return rule

    def _source(self, by: Compiler | None) -> Source:
        return Source(turn=self.now.turn, time=self.now.time, compiler=by or self._by)
