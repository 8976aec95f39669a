"""A session's place in the store: lays out a desk, and stores what was changed on it."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from rulekeep.engine import settings
from rulekeep.engine.locked import LockedRules, ProjectFile, RulesFile
from rulekeep.engine.project import anchored, checkout_of, project_of
from rulekeep.engine.reporting import Reporter
from rulekeep.engine.store import archive, retention, snapshot
from rulekeep.engine.store.database import Database
from rulekeep.engine.store.ledgers import Ledger
from rulekeep.engine.store.snapshot import Identity, Snapshot
from rulekeep.engine.surroundings import Surroundings
from rulekeep.errors import UsageError
from rulekeep.rules import lifecycle, receipts
from rulekeep.rules.conversation import Desk
from rulekeep.rules.index import RuleIndex
from rulekeep.rules.ledger import KEPT, Book, Event, Standing
from rulekeep.rules.rule import Compiler, Moment

T = TypeVar("T")
Clock = Callable[[], datetime]
DEFAULT_OWNER = "local"
_HEARTBEAT = timedelta(hours=1)
"""How often mere use is noted, so that a session whose calls all pass does not age out."""


class Workspace:
    past_branch: str | None = None
    """Set while past calls are replayed, which today's checkout says nothing about."""

    def __init__(
        self,
        database: Database,
        session_id: str,
        *,
        owner: str | None,
        folder: Path,
        rules_file: RulesFile,
        clock: Clock,
        reporter: Reporter,
    ) -> None:
        self.reporter = reporter
        self.database = database
        self.rules_file = rules_file
        self._clock = clock
        rules_file.load()
        self.identity = self._open(
            Identity(session_id, owner or DEFAULT_OWNER, str(folder), project_of(folder))
        )
        if owner and owner != self.identity.owner:
            raise UsageError(
                f'the session "{session_id}" belongs to another owner; give each owner their own ids'
            )
        self._latest: tuple[object, Snapshot] = (None, Snapshot.empty(self.identity))
        """A version of the store, and the session as it was then or later."""
        self.folder = Path(self.identity.folder)
        self._standing = lru_cache(maxsize=1)(partial(_standing, self.identity.project))
        checkout = checkout_of(self.folder)
        self.project_file = ProjectFile(checkout)
        self.surroundings = Surroundings(self.folder, database.path, rules_file.path, self.project_file.path)
        self._index = lru_cache(maxsize=1)(partial(_index, self.folder, checkout))

    def _open(self, new: Identity) -> Identity:
        with self.database.read() as connection:
            if known := snapshot.find_identity(connection, new.id):
                return known
        if period := settings.retention():
            retention.age_out(self.database, self.now(), period)
        with self.database.write(new.owner, new.id) as connection:
            if known := snapshot.find_identity(connection, new.id):
                return known
            snapshot.create(connection, new, self.now())
        return new

    def fork(self, session_id: str) -> Workspace:
        archive.fork_session(self.database, self.identity.id, session_id, self.now())
        return Workspace(
            self.database,
            session_id,
            owner=None,
            folder=self.folder,
            rules_file=self.rules_file,
            clock=self._clock,
            reporter=self.reporter,
        )

    def now(self) -> datetime:
        time = self._clock()
        return time if time.tzinfo else time.astimezone()

    def binding(self, book: Book) -> RuleIndex:
        """The rules in force, with their paths as this session's calls must be matched against them."""
        return self._index(Standing(book.in_force(), book.project) if book.events else book.stored)

    def at_rest(self) -> RuleIndex | None:
        """The rules in force as they are now. None if something is due, which only `run` sees to."""
        state = self._current()
        standing, now = self._stored(state), self.now()
        is_due = (
            standing.horizon.is_over(Moment(state.conversation.turn, now))
            or _is_idle(state, now)
            or (state.grants and not all(grant.is_live(now) for grant in state.grants))
        )
        return None if is_due else self._index(standing)

    def look(self) -> Desk:
        """A desk to read from. What is changed on it is lost, and looking does not count as use."""
        return self.run(lambda desk: desk, is_use=False)

    def run(
        self, work: Callable[[Desk], T], *, by: Compiler = "api", new_turn: bool = False, is_use: bool = True
    ) -> T:
        """Do the work on the session as it stands, and store its changes atomically.

        Most work changes nothing, so it is tried without the write lock first. If it does change
        something and another writer came between, it is done again: it must have no other effects.
        """
        seen = self._current()
        desk, result = self._attempt(seen, work, by, new_turn)
        if _is_unchanged(seen, desk) and not (is_use and _is_idle(seen, desk.book.now.time)):
            return result
        # Only a change to kept rules locks all of the owner's sessions. A second attempt may turn into one.
        for session in (None,) if _changes_kept_rules(desk) else (self.identity.id, None):
            with self.database.write(self.identity.owner, session) as connection:
                if (current := snapshot.load(connection, seen)) is not seen:
                    current.history(connection)  # The work could not read it from within this transaction.
                    desk, result = self._attempt(seen := current, work, by, new_turn)
                if session is None or not _changes_kept_rules(desk):
                    snapshot.save(connection, seen, desk)
                    break
        if desk.book.events or desk.notices:
            language = desk.conversation.language
            self.reporter.changed(
                self.identity.id, receipts.changes(desk.book.events, desk.notices, language)
            )
        return result

    def _attempt(
        self, state: Snapshot, work: Callable[[Desk], T], by: Compiler, new_turn: bool
    ) -> tuple[Desk, T]:
        conversation = state.conversation
        if new_turn:
            conversation = conversation.but(turn=conversation.turn + 1)
        book = Book(
            self._stored(state),
            partial(self._history, state),
            Moment(conversation.turn, self.now()),
            session=self.identity.id,
            batch=conversation.batch + 1,
            by=by,
        )
        lifecycle.expire(book)
        live = [grant for grant in state.grants if grant.is_live(book.now.time)]
        desk = Desk(book, conversation, live, dict(state.stopped), list(state.marks))
        result = work(desk)
        if book.events:
            desk.close_batch()
        return desk, result

    def _current(self) -> Snapshot:
        version, (known_version, state) = self.database.version(), self._latest
        if version != known_version:
            state = snapshot.refreshed(self.database, state)
            self._latest = version, state
        return state

    def _stored(self, state: Snapshot) -> Standing:
        return self._standing(self.rules_file.load(), self.project_file.load(), state.kept, state.own)

    def _history(self, state: Snapshot) -> tuple[Event, ...]:
        if state.kept.events is not None and state.own.events is not None:
            return state.kept.events + state.own.events
        with self.database.read() as connection:
            return state.history(connection)


def _standing(
    project: str, operators: LockedRules, teams: LockedRules, kept: Ledger, own: Ledger
) -> Standing:
    return Standing(
        (*operators.rules, *teams.rules, *kept.standing.values(), *own.standing.values()), project
    )


def _index(folder: Path, checkout: Path, standing: Standing) -> RuleIndex:
    rules = (rule for rule in standing.rules.values() if rule.in_force)
    return RuleIndex(rules if folder == checkout else (anchored(rule, checkout) for rule in rules))


def _is_idle(state: Snapshot, now: datetime) -> bool:
    return state.touched is not None and abs(now - state.touched) > _HEARTBEAT


def _changes_kept_rules(desk: Desk) -> bool:
    return any(event.rule.id.startswith(KEPT) for event in desk.book.events)


def _is_unchanged(state: Snapshot, desk: Desk) -> bool:
    before = (state.conversation, state.grants, state.stopped, state.marks)
    return not desk.book.events and before == (
        desk.conversation,
        tuple(desk.grants),
        desk.stopped,
        tuple(desk.marks),
    )
