"""What rulekeep must know of a host. A dialect only translates; `responding` decides."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.events import Event, Outcome, Scene
from rulekeep.adapters._hooks.payloads import Payload, text

if TYPE_CHECKING:
    from rulekeep.adapters._hooks.visit import Visit

Respond = Callable[["Visit", Event], Outcome]


@dataclass(frozen=True, slots=True)
class Hook:
    """One of a host's events that rulekeep is installed for."""

    read: Callable[[Payload], Event | None]
    """None if there is nothing to do."""
    informs: bool = False
    """Whether context in the answer reaches the model."""
    gate: bool = False
    """Whether a call waits for the answer, and so must be denied if rulekeep fails."""
    matcher: str = ""
    """The tools to install it for, in the host's syntax. Empty means all."""


def _usual_name(payload: Payload) -> str:
    return text(payload, "hook_event_name", "hookEventName")


@dataclass(frozen=True, slots=True, kw_only=True)
class Dialect:
    name: str
    """As in `rulekeep hook NAME`."""
    title: str
    hooks: Mapping[str, Hook]
    """By the host's name for the event."""
    scene: Callable[[Payload, Caller], Scene]
    write: Callable[[str, Payload, Outcome], dict[str, Any]]
    """From the event's name, its payload (empty after a failure) and the outcome. Empty prints nothing."""
    event_name: Callable[[Payload], str] = field(default=_usual_name)
    shows_notices: bool = True
    """If not, the agent is asked to pass them on."""
    names_only_parents: bool = False
    """Whether a scene's session is only the agent's parent, which for a subagent's subagent is no session."""
    borrows: tuple[str, ...] = ()
    """The hosts whose settings this one also runs hooks from."""
    recognises: Callable[[Payload, Caller], bool] | None = None
    """Whether a payload that came through such a hook is this host's."""
    forked_from: Callable[[Payload], str] | None = None
    """The id of a fork's parent, or "" while that cannot be told."""
    is_compacting: Callable[[Payload, Caller], bool] | None = None
    """For a host that compacts in the background: whether what is said now may still be summarised away."""
    mediate: Callable[[Visit, Payload, Event, Respond], Outcome] | None = None
    """For a host whose events are not one for one rulekeep's: it calls `respond` as often as it must."""
