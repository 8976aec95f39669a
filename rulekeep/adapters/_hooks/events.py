"""What happens in a coding agent, and what rulekeep makes of it, in terms that no host owns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Started:
    """A session or a subagent begins, or is taken up again."""

    source: Literal["new", "resumed", "forked"] = "new"


@dataclass(frozen=True, slots=True)
class Prompted:
    """Text arrives in the user's place. rulekeep itself spots its own feedback and scheduled prompts."""

    text: str
    human: bool = True
    """False if the host shows that nobody typed it."""
    turn_id: str = ""
    """Equal when one event is delivered twice. Several messages may share it."""


@dataclass(frozen=True, slots=True)
class Calling:
    """A tool is about to run."""

    tool: str
    args: Mapping[str, Any]
    call_id: str
    """From a host that gives none, a digest of the tool and its arguments."""
    attempt: str = ""
    """With such a digest, what tells this call from an equal one, as its time does."""
    can_ask: bool = False
    """Whether the host would put an `ask` to the user. If not, a held call is denied until they say yes."""
    schedules: tuple[str, ...] = ()
    """Prompts that the call would have the host send later, in the user's place."""


@dataclass(frozen=True, slots=True)
class Called:
    """A tool has run."""

    call_id: str
    ok: bool
    answers: tuple[tuple[str, str], ...] = ()
    """The questions that the tool put to the user, each with their answer."""
    call: Calling | None = None
    """From a host that can ask: the call, so that one approved in its dialog counts towards limits."""


@dataclass(frozen=True, slots=True)
class Replied:
    """The agent is about to end its turn."""

    text: str
    """Empty if the host does not tell."""
    cumulative: bool = False
    """Whether the text starts with the replies that were sent back in this turn."""
    interim: bool = False
    """Whether the agent only waits for work in the background."""
    schedules: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Compacted:
    """The context was compacted, or is about to be. The rules go out with the next answer that can carry."""


@dataclass(frozen=True, slots=True)
class Requesting:
    """A request is about to go to the model. What is added to it is not kept for the next."""

    summary: str = ""
    """The summary that it starts with, if the context has been compacted."""


Event = Started | Prompted | Calling | Called | Replied | Compacted | Requesting


@dataclass(frozen=True, slots=True)
class Scene:
    """Whose event it is, and where it happens."""

    session: str
    """For a subagent, the id of the session that started it."""
    cwd: str = ""
    """The folder that a call runs in. By default the caller's."""
    project: str = ""
    """The folder that the session began in, if the host tells."""
    agent: str = ""
    """The subagent's id."""
    attended: bool | None = None
    """Whether someone is there to answer, if the host tells."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What to tell the host. The default is to say nothing, which leaves its own permissions in charge."""

    verdict: Literal["allow", "ask", "deny"] = "allow"
    """A denied reply is to be written again."""
    reason: str = ""
    """With `ask` for the user, and with `deny` for the agent."""
    context: str = ""
    """For the model to read."""
    notice: str = ""
    """For the user to read."""
    grounds: str = ""
    """Why a call is denied, in words for the user, if the host would hide the denial from them."""


def joined(*texts: str) -> str:
    """Those that are not empty, a line each."""
    return "\n".join(filter(None, texts))
