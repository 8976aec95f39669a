"""What an audit finds."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from rulekeep.adapters._audit.transcripts import Transcript
from rulekeep.adapters._json import Json
from rulekeep.rules.rule import Rule

BreachKind = Literal["broke", "unasked", "possible", "refused"]
"""`unasked` ran without the yes that the rule demands. `possible` depends on something that the transcript
does not show. `refused` would have broken the rule, but never ran."""
Fate = Literal["summarised", "message kept", "dropped", "unreadable"]
MOST_BREACHES = 100
"""How many of each kind are listed for one rule. All are counted."""


@dataclass(frozen=True, slots=True)
class Place:
    turn: int
    time: datetime | None
    compactions: int
    """How many there had been by then."""


@dataclass(frozen=True, slots=True)
class Breach:
    kind: BreachKind
    place: Place
    tool: str
    call: str
    by_subagent: bool
    after_drop: bool
    """Whether the latest compaction had dropped the rule."""


@dataclass(slots=True)
class Story:
    """What became of one rule."""

    rule: Rule
    given: Place
    ended: int | None = None
    """The turn since which it is no longer in force."""
    fates: list[tuple[Place, Fate]] = field(default_factory=list)
    """One for each compaction while it was in force."""
    breaches: list[Breach] = field(default_factory=list)
    counts: Counter[BreachKind] = field(default_factory=Counter)
    is_forgotten: bool = False
    """Whether a compaction has dropped it, and the user has not said it again since."""

    @property
    def was_dropped(self) -> bool:
        return any(fate == "dropped" for _, fate in self.fates)

    @property
    def was_broken(self) -> bool:
        return self.counts["broke"] > 0


@dataclass(slots=True)
class Conversation:
    transcript: Transcript
    turns: int = 0
    calls: int = 0
    compactions: int = 0
    breaking_calls: int = 0
    unchecked_calls: int = 0
    """Those whose analysis failed."""
    stories: list[Story] = field(default_factory=list)
    timeline: Json | None = None


@dataclass(slots=True)
class Audit:
    conversations: list[Conversation] = field(default_factory=list)
    damaged: dict[Path, int] = field(default_factory=dict)
    """How many lines were skipped in each transcript."""
    problems: dict[Path, str] = field(default_factory=dict)
    """The files that could not be read, or not to their end."""

    @property
    def totals(self) -> dict[str, int]:
        """A rule that a fork shares with its origin counts once."""
        every = self.conversations
        stories = [(_identity(story, at), story) for at, each in enumerate(every) for story in each.stories]
        return {
            "conversations": len(every),
            "turns": sum(each.turns for each in every),
            "calls": sum(each.calls for each in every),
            "compactions": sum(each.compactions for each in every),
            "rules": len({identity for identity, _ in stories}),
            "dropped_rules": len({identity for identity, story in stories if story.was_dropped}),
            "broken_rules": len({identity for identity, story in stories if story.was_broken}),
            "breaking_calls": sum(each.breaking_calls for each in every),
            "unchecked_calls": sum(each.unchecked_calls for each in every),
            "damaged_lines": sum(self.damaged.values()),
        }


def _identity(story: Story, conversation: int) -> object:
    return (story.rule.spans[0], story.given.time) if story.given.time else (conversation, story.rule.id)
