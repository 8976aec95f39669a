"""A ledger's rows. Most work needs only the rules that stand, so the other events are read when asked for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa
from pydantic import ValidationError

from rulekeep.engine.store import schema
from rulekeep.errors import StoreError
from rulekeep.rules.ledger import Event, fold
from rulekeep.rules.rule import Rule

_columns = schema.events.c
_OF_THE_LEDGER = _columns.ledger == sa.bindparam("ledger")
LENGTH = sa.select(sa.func.coalesce(sa.func.max(_columns.seq), 0)).where(_OF_THE_LEDGER).scalar_subquery()
_SIZE = sa.select(sa.func.count(_columns.rule), LENGTH).where(_OF_THE_LEDGER)
"""Counting the rules reads the index that `_STANDING` trusts, so that damage to it is noticed."""
_EVENTS = (
    sa.select(_columns.seq, _columns.event)
    .where(_OF_THE_LEDGER, _columns.seq > sa.bindparam("after"))
    .order_by(_columns.seq)
)
_LAST_OF_EACH_THAT_STANDS = (
    sa.select(sa.func.max(_columns.seq))
    .where(_OF_THE_LEDGER)
    .group_by(_columns.rule)
    .having(sa.func.max(_columns.seq) == sa.func.max(sa.case((_columns.stands, _columns.seq))))
    .correlate(None)
)
_STANDING = sa.select(_columns.event).where(_OF_THE_LEDGER, _columns.seq.in_(_LAST_OF_EACH_THAT_STANDS))


@dataclass(eq=False, slots=True)
class Ledger:
    """The first `length` events of a ledger."""

    name: str
    length: int = 0
    standing: Mapping[str, Rule] = field(default_factory=dict)
    """The rules and remarks that have not ended."""
    events: tuple[Event, ...] | None = ()
    """None until `read_all`."""

    def current(self, connection: sa.Connection, length: int) -> Ledger:
        """The ledger as it is now, which must be this long."""
        if length == self.length:
            return self
        if not self.length:
            return self._opened(connection, length)
        new = read_events(connection, self.name, after=self.length)
        if self.length + len(new) != length:
            raise unreadable(self.name)
        events = None if self.events is None else self.events + new
        return Ledger(self.name, length, _standing({**self.standing, **fold(new)}.values()), events)

    def _opened(self, connection: sa.Connection, length: int) -> Ledger:
        if tuple(connection.execute(_SIZE, {"ledger": self.name}).one()) != (length, length):
            raise unreadable(self.name)
        last = _parsed(self.name, connection.scalars(_STANDING, {"ledger": self.name}).all())
        return Ledger(self.name, length, _standing(event.rule for event in last), None)

    def read_all(self, connection: sa.Connection) -> tuple[Event, ...]:
        """A ledger only grows, so a later transaction finds the same events."""
        if self.events is None:
            events = read_events(connection, self.name)[: self.length]
            if len(events) < self.length:
                raise StoreError(f'"{self.name}" was erased while it was being read; try again')
            self.events = events
        return self.events


def _standing(rules: Iterable[Rule]) -> dict[str, Rule]:
    """Ids are counted up, so theirs is the order in which the rules were made."""
    by_age = sorted((rule for rule in rules if rule.stands), key=lambda rule: (len(rule.id), rule.id))
    return {rule.id: rule for rule in by_age}


def read_events(connection: sa.Connection, ledger: str, after: int = 0) -> tuple[Event, ...]:
    rows = connection.execute(_EVENTS, {"ledger": ledger, "after": after}).all()
    if rows and rows[-1].seq != after + len(rows):
        raise unreadable(ledger)
    return _parsed(ledger, (row.event for row in rows))


def _parsed(ledger: str, stored: Iterable[str]) -> tuple[Event, ...]:
    try:
        return tuple(map(Event.model_validate_json, stored))
    except ValidationError as error:
        raise unreadable(ledger) from error


def unreadable(ledger: str) -> StoreError:
    return StoreError(
        f'the store holds a record for "{ledger}" that is damaged or from a newer version; '
        "upgrade rulekeep, or run `rulekeep doctor --repair`"
    )


def append_events(connection: sa.Connection, ledger: str, after: int, events: Sequence[Event]) -> None:
    rows = [
        {
            "ledger": ledger,
            "seq": seq,
            "event": event.model_dump_json(),
            "rule": event.rule.id,
            "stands": event.rule.stands,
        }
        for seq, event in enumerate(events, after + 1)
    ]
    if rows:
        connection.execute(sa.insert(schema.events), rows)
