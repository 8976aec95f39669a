"""Sound sessions from what is left of their rows. What was lost leaves a reminder that says so."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import TypeVar

import sqlalchemy as sa

from rulekeep.engine.store import schema
from rulekeep.engine.store.archive import ArchivedSession
from rulekeep.engine.store.salvage import Row
from rulekeep.engine.store.snapshot import Identity
from rulekeep.rules.conversation import Conversation
from rulekeep.rules.decide import Mark
from rulekeep.rules.grants import StoppedCall
from rulekeep.rules.ledger import KEPT, Event, fold
from rulekeep.rules.rule import Rule, Scope, Source, Span, Status

T = TypeVar("T")
_WARNING = "Rules may have been lost when rulekeep's store was damaged. Ask the user to check them."
_UNTRACEABLE = "The file no longer says what it held, so sessions or kept rules may be missing unnoticed."
_FILLER = "Lost when the store was damaged."
_RULE_ID = re.compile("[rmk][1-9][0-9]{0,5}")


@dataclass
class Remains:
    sessions: list[ArchivedSession] = field(default_factory=list)
    kept: dict[str, tuple[Event, ...]] = field(default_factory=dict)
    losses: list[str] = field(default_factory=list)


def mend(
    rows: Mapping[sa.Table, Sequence[Row]],
    lengths: Mapping[str, int] | None,
    owner: str,
    folder: str,
    now: datetime,
) -> Remains:
    """A session whose own row is lost gets this owner and folder."""
    ledgers = _grouped(rows[schema.events], "ledger", "seq")
    calls = _grouped(rows[schema.stopped_calls], "session", "id")
    marks = _grouped(rows[schema.marks], "session", "seq")
    heads = {row["id"]: row for row in rows[schema.sessions]}
    remains = Remains(losses=[_UNTRACEABLE] if lengths is None else [])
    lengths = {**dict.fromkeys(ledgers, 0), **(lengths or {})}
    for head in heads.values():
        ledger = schema.owner_ledger(head["owner"])
        if head["kept"]:
            lengths[ledger] = max(lengths.get(ledger, 0), head["kept"])
    for keeper in _names(lengths, schema.owner_ledger("")):
        ledger = schema.owner_ledger(keeper)
        events, whole = _ledger(ledgers[ledger], lengths[ledger], KEPT, now)
        remains.kept[keeper] = events
        if not whole:
            remains.losses.append(f'The kept rules of "{keeper}" lost changes.')
    for name in sorted({*_names(heads, ""), *_names(lengths, schema.session_ledger(""))}):
        head, ledger = heads.get(name, {}), schema.session_ledger(name)
        events, whole = _ledger(ledgers[ledger], head.get("events", lengths.get(ledger, 0)), "r", now)
        stopped, counted = _readable(_call, calls[name]), _readable(_mark, marks[name])
        identity = _readable(_identity, [head])
        conversation = _readable(lambda row: Conversation.model_validate_json(row["conversation"]), [head])
        touched = _readable(lambda row: datetime.fromtimestamp(row["touched"], UTC), [head])
        remains.sessions.append(
            ArchivedSession(
                identity=identity[0] if identity else Identity(name, owner, folder, folder),
                conversation=conversation[0] if conversation else _resumed(events, stopped),
                events=events,
                stopped=stopped,
                marks=counted,
                touched=touched[0] if touched else None,
            )
        )
        intact = {
            "changes to its rules": whole,
            f'its owner and folder (now "{owner}" and {folder})': identity,
            "its recent turns": conversation,
            "stopped calls": len(stopped) == len(calls[name]),
            "counts towards its limits": len(counted) >= head.get("marks", len(marks[name])),
        }
        if lost := [what for what, is_there in intact.items() if not is_there]:
            remains.losses.append(f'The session "{name}" lost {", ".join(lost)}.')
    return remains


def is_from_the_future(stored_event: str) -> bool:
    return any(_readable(lambda text: bool(json.loads(text)["version"] > 1), [stored_event]))


def _grouped(rows: Iterable[Row], key: str, order: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = defaultdict(list)
    for (name, _), row in sorted({(row[key], row[order]): row for row in rows}.items()):
        groups[name].append(row)
    return groups


def _names(keys: Iterable[str], prefix: str) -> tuple[str, ...]:
    named = [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
    return _readable(lambda name: Identity(name, name, "", "").id, named)


def _readable(read: Callable[..., T], records: Iterable[object]) -> tuple[T, ...]:
    found = []
    for record in records:
        try:
            found.append(read(record))
        except (ValueError, TypeError, KeyError, ArithmeticError, OSError, RecursionError):
            continue
    return tuple(found)


def _ledger(rows: Sequence[Row], length: int, prefix: str, now: datetime) -> tuple[tuple[Event, ...], bool]:
    """The events, and whether those were all. New ids are counted, so no id below the last may be missing."""
    prefixes = prefix if prefix == KEPT else "rm"
    events = tuple(e for e in _readable(_event, rows) if e.rule.id[0] in prefixes)
    if len(events) == max(rows[-1]["seq"] if rows else 0, length):
        return events, True
    known = fold(events)
    last = {p: max((int(rule_id[1:]) for rule_id in known if rule_id[0] == p), default=0) for p in prefixes}
    gaps = [f"{p}{n}" for p in prefixes for n in range(1, last[p]) if f"{p}{n}" not in known]
    fillers = [_reminder(rule_id, _FILLER, "revoked", now) for rule_id in gaps]
    return (*events, *fillers, _reminder(f"{prefix}{last[prefix] + 1}", _WARNING, "active", now)), False


def _reminder(rule_id: str, words: str, status: Status, now: datetime) -> Event:
    source = Source(turn=0, time=now, compiler="cli")
    rule = Rule(
        id=rule_id,
        spans=(Span(text=words, speaker="operator"),),
        category="process",
        scope=Scope(reach="owner" if rule_id.startswith(KEPT) else "session"),
        rank=0 if rule_id.startswith("m") else None,
        source=source,
        status=status,
    )
    return Event(kind="added", rule=rule, words=words, source=source, session="", batch=0)


def _resumed(events: Sequence[Event], stopped: Sequence[StoppedCall]) -> Conversation:
    """Counters that go on where the lost ones stood."""
    turn = max((event.source.turn for event in events), default=0)
    return Conversation(
        turn=turn,
        instructed=turn,
        batch=max((event.batch for event in events), default=0),
        stops=max((int(call.id[1:]) for call in stopped), default=0),
    )


def _identity(row: Row) -> Identity:
    return Identity(row["id"], row["owner"], row["folder"], row["project"])


def _event(row: Row) -> Event:
    event = Event.model_validate_json(row["event"])
    if event.rule.locked or not _RULE_ID.fullmatch(event.rule.id):
        raise ValueError("no ledger holds such a rule")
    return event


def _call(row: Row) -> StoppedCall:
    call = StoppedCall.model_validate_json(row["call"])
    if call.id != row["id"]:
        raise ValueError("the call is filed under another id")
    return call


def _mark(row: Row) -> Mark:
    key, target, call_id = (json.loads(row[column]) for column in ("key", "target", "call_id"))
    time, ok = datetime.fromtimestamp(row["time"], UTC), None if row["ok"] is None else bool(row["ok"])
    return Mark(key, row["turn"], time, target, Decimal(row["amount"]), ok, call_id)
