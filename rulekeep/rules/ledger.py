"""The ledger: every change to a rule is an event, and the rules are a fold over the events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Literal

from rulekeep.rules.policies import Model
from rulekeep.rules.rule import Compiler, Draft, Moment, Rule, Scope, Source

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


class Standing:
    """The rules and remarks of a session that have not ended. Books share it until one of them changes."""

    def __init__(self, rules: Iterable[Rule], project: str) -> None:
        self.project = project
        self.rules = {rule.id: rule for rule in rules if rule.project in ("", project)}
        scopes = [scope for rule in self.rules.values() for scope in (rule.scope, rule.pause) if scope]
        self.horizon = Scope(
            last_turn=min((s.last_turn for s in scopes if s.last_turn is not None), default=None),
            until=min((s.until for s in scopes if s.until is not None), default=None),
        )
        """Until this is over, no rule or suspension runs out."""


class Book:
    """The rules of one session while a turn or command changes them. It collects the new events."""

    def __init__(
        self,
        stored: Standing,
        history: Callable[[], Sequence[Event]],
        now: Moment,
        *,
        session: str,
        batch: int,
        by: Compiler,
    ) -> None:
        self.stored = stored
        self.history = history
        """Reads the events before this turn or command. They can be many, and most work needs none."""
        self.session = session
        self._batch = batch
        self._by = by
        self.now = now
        self.project = stored.project
        self.events: list[Event] = []
        self._rules = stored.rules
        self._has_the_ended = False

    def draft(self) -> Book:
        """A copy to try changes on."""
        draft = copy(self)
        draft.events, draft._rules = list(self.events), dict(self._rules)
        return draft

    def _all(self) -> dict[str, Rule]:
        if not self._has_the_ended:
            locked = {rule.id: rule for rule in self.stored.rules.values() if rule.locked}
            self._rules = locked | fold(self.history()) | fold(self.events)
            self._has_the_ended = True
        return self._rules

    def _ours(self, rules: Mapping[str, Rule]) -> list[Rule]:
        return [rule for rule in rules.values() if rule.project in ("", self.project)]

    def __iter__(self) -> Iterator[Rule]:
        """The rules and remarks that concern this session, of any status."""
        return iter(self._ours(self._all()))

    def get(self, rule_id: str) -> Rule | None:
        if (rule := self._rules.get(rule_id)) and rule.project in ("", self.project):
            return rule
        return next((rule for rule in self if rule.id.casefold() == rule_id.casefold()), None)

    def in_force(self) -> list[Rule]:
        return [rule for rule in self._ours(self._rules) if rule.in_force]

    def standing(self) -> list[Rule]:
        """The rules that are in force or only suspended."""
        return [rule for rule in self._ours(self._rules) if rule.stands and rule.tier != "remark"]

    def remarks(self) -> list[Rule]:
        return [rule for rule in self._ours(self._rules) if rule.status == "active" and rule.tier == "remark"]

    def due(self) -> list[Rule]:
        """The rules and remarks that the clock or the turn has ended, or whose suspension it has."""
        if not self.stored.horizon.is_over(self.now):
            return []
        return [
            rule
            for rule in self._ours(self._rules)
            if rule.stands and any(scope and scope.is_over(self.now) for scope in (rule.scope, rule.pause))
        ]

    def has_changed(self, rule: Rule) -> bool:
        """Whether this turn or command has changed the rule."""
        return any(e.rule.id == rule.id and e.source.compiler != "clock" for e in self.events)

    def create(self, draft: Draft, kind: EventKind = "added", by: Compiler | None = None) -> Rule:
        prefix = "m" if draft.tier == "remark" else "r" if draft.scope.reach == "session" else KEPT
        number = 1 + sum(known.startswith(prefix) for known in self._all())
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
        if self._rules is self.stored.rules:
            self._rules = dict(self._rules)
        self._rules[rule.id] = rule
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
