"""A rule: the user's words, what they compile to, and for how long they hold."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime

from rulekeep.rules.policies import (
    ContentDeny,
    Halt,
    Model,
    OutputFormat,
    Policy,
    Prerequisite,
    bound_actions,
)
from rulekeep.rules.printer import print_policies
from rulekeep.rules.value import value

Category = Literal["action", "information", "process", "preference", "output"]
Compiler = Literal[
    "grammar", "scorer", "model", "proposal", "cli", "api", "file", "project", "import", "clock"
]
"""`file` is the operator's rules file, and `project` the project's. `import` is an imported line of that."""
Status = Literal["active", "suspended", "superseded", "revoked", "expired"]
Reach = Literal["session", "project", "owner"]
Tier = Literal["enforced", "reminder", "remark"]


def category_of(policies: tuple[Policy, ...]) -> Category:
    """The category of a rule that was given as policies alone."""
    if not policies:
        return "preference"
    if isinstance(policies[0], OutputFormat):
        return "output"
    if isinstance(policies[0], ContentDeny):
        return "information"
    return "process" if isinstance(policies[0], Prerequisite) else "action"


@value
class Moment:
    """Where a session stands: the number of the user's current turn, and the time."""

    turn: int
    time: datetime


class Span(Model):
    """Words exactly as they were said."""

    text: str
    speaker: Literal["user", "agent", "operator", "project"] = "user"
    amends: bool = False
    """Whether the words were said later, to change the rule."""


class Source(Model):
    turn: int
    time: AwareDatetime
    compiler: Compiler


class Scope(Model):
    """How long something holds, and for whom. It ends with the first of its limits."""

    ends: Literal["never", "task", "go-ahead"] = "never"
    """`go-ahead` makes the rule a hold."""
    last_turn: int | None = None
    until: AwareDatetime | None = None
    condition: str = ""
    """An end that only the user can tell, in their words: "until the audit is over"."""
    reach: Reach = "session"

    @property
    def is_endless(self) -> bool:
        return self == Scope(reach=self.reach)

    def is_over(self, now: Moment) -> bool:
        out_of_turns = self.last_turn is not None and now.turn > self.last_turn
        return out_of_turns or (self.until is not None and now.time >= self.until)


class Draft(Model):
    """A rule as it was stated, before a ledger gives it an id."""

    spans: tuple[Span, ...]
    category: Category = "action"
    policies: tuple[Policy, ...] = ()
    scope: Scope = Scope()
    sure: bool = True
    """An unsure rule asks where it would deny, until the user confirms it."""
    rank: float | None = None
    """Set on a remark: the scorer's belief that these words still apply."""

    @property
    def words(self) -> str:
        """The verbatim words, in the order they were said."""
        return " ".join(span.text for span in self.spans)

    @property
    def policy(self) -> str:
        """The policies in the rule language; empty for a reminder."""
        return print_policies(self.policies)

    @property
    def is_dormant(self) -> bool:
        """Only a call can be held, so an unsure policy on replies does nothing until it is confirmed."""
        on_calls = any(bound_actions(policy) or isinstance(policy, Halt) for policy in self.policies)
        return bool(self.policies) and not (self.sure or on_calls)

    @property
    def tier(self) -> Tier:
        if self.rank is not None:
            return "remark"
        return "enforced" if self.policies else "reminder"


class Rule(Draft):
    id: str
    """`r1` in a session, `k1` if kept, `L1` if the operator's, `P1` if the project's; `m1` is a remark."""
    source: Source
    status: Status = "active"
    pause: Scope | None = None
    """How long a suspension lasts."""
    project: str = ""
    """The project that a rule with that reach was kept for."""

    @property
    def locked(self) -> bool:
        """Whether it stands in a rules file, and so can only be changed there."""
        return self.source.compiler in ("file", "project", "import")

    @property
    def is_operators(self) -> bool:
        """Not even the user can make an exception to the operator's prohibitions."""
        return self.source.compiler == "file"

    @property
    def stands(self) -> bool:
        """Whether it has not ended."""
        return self.status in ("active", "suspended")

    @property
    def in_force(self) -> bool:
        return self.status == "active" and self.tier != "remark"

    @property
    def is_hold(self) -> bool:
        return self.scope.ends == "go-ahead"
