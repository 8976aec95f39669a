"""Large stores, made as `rulekeep import` makes them. `Session.add` compares each rule with all others."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from rulekeep.engine.store.archive import Archive, ArchivedSession, import_sessions
from rulekeep.engine.store.database import open_database
from rulekeep.engine.store.snapshot import Identity
from rulekeep.engine.workspace import DEFAULT_OWNER
from rulekeep.grammar.language import parse_rule
from rulekeep.rules.conversation import Conversation
from rulekeep.rules.ledger import Event, EventKind
from rulekeep.rules.rule import Rule, Source

_SOURCE = Source(turn=0, time=datetime.now(UTC), compiler="api")
_parsed = cache(parse_rule)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Setting up is not timed, and the garbage collector would take much of it."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collecting()
def ledger(in_force: Sequence[str], revoked: Sequence[str] = ()) -> tuple[Event, ...]:
    """Each revoked rule is two events, and each rule in force one."""
    changes: list[tuple[EventKind, Rule]] = []
    for number, text in enumerate([*revoked, *in_force], 1):
        rule = Rule(**dict(_parsed(text, None)), id=f"r{number}", source=_SOURCE)
        changes.append(("added", rule))
        if number <= len(revoked):
            changes.append(("revoked", rule.but(status="revoked")))
    return tuple(
        Event(kind=kind, rule=rule, words=rule.words, source=_SOURCE, session="benchmark", batch=batch)
        for batch, (kind, rule) in enumerate(changes, 1)
    )


@_without_collecting()
def fill(store: Path, project: Path, ledgers: Mapping[str, tuple[Event, ...]]) -> None:
    """Add a session for each ledger."""
    sessions = tuple(
        ArchivedSession(
            identity=Identity(name, DEFAULT_OWNER, str(project), str(project)),
            conversation=Conversation(batch=len(events)),
            events=events,
            stopped=(),
            marks=(),
        )
        for name, events in ledgers.items()
    )
    import_sessions(open_database(store), Archive(sessions=sessions, kept={}), _SOURCE.time)
