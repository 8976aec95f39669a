"""What the grammar may know beside the turn that it reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from rulekeep.rules.rule import Moment


@dataclass(frozen=True, slots=True)
class Context:
    now: Moment
    """The turn being read, and the local time."""
    agent_said: str = ""
    """What the agent last said since the user's previous turn."""
    user_said: str = ""
    """The user's previous turn, for "make that a rule"."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """The `Fact` directives of earlier turns."""
