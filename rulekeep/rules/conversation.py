"""What a session remembers beside its ledger, and the working state of one turn or command."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import AwareDatetime

from rulekeep.rules.decide import Mark
from rulekeep.rules.grants import LIFETIME, Grant, StoppedCall
from rulekeep.rules.ledger import Book
from rulekeep.rules.matching import overlap
from rulekeep.rules.policies import Action, Model
from rulekeep.rules.rule import Rule

NoticeKind = Literal[
    "granted", "refused", "ambiguous", "unmatched", "unchanged", "locked", "listed",
    "known", "suggested", "unconfirmed", "doubted", "failed",
]  # fmt: skip
_MOST_MILESTONES = 200


class Turn(Model):
    """What the user said in their own voice, with secrets masked: all that a proposal may quote."""

    number: int
    time: AwareDatetime
    text: str
    """One sentence a line. A list item comes after the words that introduce its list, and a tab."""
    loosening: tuple[str, ...] = ()
    """The bare words of each clause in it that permits something, or lifts or narrows a rule."""


class Milestone(Model):
    """Something for the session's timeline that is neither a change to a rule nor a stopped call."""

    kind: Literal["compaction", "grant"]
    turn: int
    time: AwareDatetime
    rules: tuple[str, ...] = ()


class Conversation(Model):
    """The little of the conversation that references and answers need."""

    turn: int = 0
    instructed: int = 0
    """The turn of the user's last instruction or answer. A "yes" cannot reach calls held before it."""
    batch: int = 0
    """How many turns and commands have changed rules."""
    stops: int = 0
    """How many calls have been stopped."""
    language: str = "en"
    agent_said: str = ""
    user_said: str = ""
    recent: tuple[Turn, ...] = ()
    """The user's last few turns, oldest first."""
    suggested: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    """The rules that only a model took the last turn to lift, each with the words it went by."""
    focus: tuple[str, ...] = ()
    """The rules last stated, changed or enforced: what "that rule" means."""
    facts: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    heard: tuple[str, ...] = ()
    """The ids that the host gave the last turns."""
    rejected_replies: int = 0
    """How many replies have been sent back since the user's last turn."""
    milestones: tuple[Milestone, ...] = ()
    memos: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    """What adapters must remember from one event to the next."""


@dataclass(frozen=True, slots=True)
class Notice:
    """Something to tell the user that is no change to a rule."""

    kind: NoticeKind
    words: str = ""
    rules: tuple[Rule, ...] = ()


@dataclass(slots=True)
class Desk:
    """Everything that a turn or command may change. The engine loads it, and stores what differs."""

    book: Book
    conversation: Conversation
    grants: list[Grant] = field(default_factory=list)
    stopped: dict[str, StoppedCall] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    def draft(self) -> Desk:
        """A copy to try changes on."""
        grants, marks, notices = list(self.grants), list(self.marks), list(self.notices)
        return Desk(self.book.draft(), self.conversation, grants, dict(self.stopped), marks, notices)

    def tell(self, kind: NoticeKind, words: str = "", rules: Iterable[Rule] = ()) -> None:
        self.notices.append(Notice(kind, words, tuple(rules)))

    def note(self, kind: Literal["compaction", "grant"], rules: Iterable[str] = ()) -> None:
        now = self.book.now
        new = Milestone(kind=kind, turn=now.turn, time=now.time, rules=tuple(rules))
        milestones = (*self.conversation.milestones, new)[-_MOST_MILESTONES:]
        self.conversation = self.conversation.but(milestones=milestones)

    def close_batch(self) -> None:
        """Count the batch of events, and make "that rule" mean the ones that the user changed in it."""
        chosen = [event.rule for event in self.book.events if event.is_chosen]
        current = [rule for rule in chosen if rule.status != "superseded"]
        focus = tuple(dict.fromkeys(rule.id for rule in current)) or self.conversation.focus
        self.conversation = self.conversation.but(batch=self.conversation.batch + 1, focus=focus)

    def open_calls(self) -> list[StoppedCall]:
        """The stopped calls that the user may be answering, oldest first."""
        since = self.conversation.instructed
        calls = (c for c in self.stopped.values() if c.status in ("pending", "denied") and c.turn >= since)
        return sorted(calls, key=lambda call: call.time)

    def has_stopped(self, rule: Rule) -> bool:
        """Whether the rule has stopped a call that the user may be answering."""
        return any(rule.id in call.rules for call in self.open_calls())

    def grant(self, words: str, rules: Iterable[Rule], actions: Sequence[Action], **terms: object) -> None:
        """Let the actions past the rules. However often a turn says so, that is one grant."""
        now = self.book.now
        given = {
            rule_id
            for grant in self.grants
            if grant.turn == now.turn and any(overlap(a, b) for a in grant.actions for b in actions)
            for rule_id in grant.rules
        }
        if wanted := {rule.id: rule for rule in rules if rule.id not in given}:
            fixed = {"rules": tuple(wanted), "actions": tuple(actions), "expires": now.time + LIFETIME}
            self.grants.append(Grant.model_validate({**fixed, "turn": now.turn, **terms}))
            self.note("grant", wanted)
            self.tell("granted", words, wanted.values())
