"""One event's surroundings: the session, and what the host can do with the answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from rulekeep.adapters._hooks.events import Scene
from rulekeep.adapters._hooks.mode import Mode
from rulekeep.engine.session import BaseSession


@dataclass(frozen=True, slots=True)
class Visit:
    """The optional fields are those of the `Hook` and the `Dialect`, for this payload."""

    session: BaseSession
    scene: Scene
    informs: bool
    mode: Mode = field(default_factory=Mode)
    shows_notices: bool = True
    forked_from: Callable[[], str] | None = None
    is_compacting: Callable[[], bool] | None = None
    has_cli: bool = True
    """Whether the agent and the user can run `rulekeep` on this session's store."""
