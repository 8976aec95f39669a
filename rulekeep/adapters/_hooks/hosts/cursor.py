"""Cursor. It can also run the hooks in Claude Code's settings."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook, Respond
from rulekeep.adapters._hooks.events import (
    Called,
    Calling,
    Compacted,
    Event,
    Outcome,
    Prompted,
    Replied,
    Scene,
    Started,
)
from rulekeep.adapters._hooks.hosts import _claude_shapes, _cursor_lineage
from rulekeep.adapters._hooks.payloads import Payload, arguments, required, text

if TYPE_CHECKING:
    from rulekeep.adapters._hooks.visit import Visit

_BEFORE_A_DRIVE = re.compile(r"\A/(?=[A-Za-z]:)")
_FOLLOW_UP = "follow-up"


def _event_name(payload: Payload) -> str:
    """A hook in Claude Code's settings may be given Claude Code's name for the event."""
    name = text(payload, "hook_event_name")
    return "beforeSubmitPrompt" if name == "UserPromptSubmit" else name[:1].lower() + name[1:]


def _scene(payload: Payload, caller: Caller) -> Scene:
    """The user's hooks run in `~/.cursor`, so the caller's folder says nothing."""
    match payload.get("workspace_roots"):
        case [str(first), *_]:
            project = _BEFORE_A_DRIVE.sub("", first)
        case _:
            project = str(caller.home)
    session = conversation = required(payload, "conversation_id", "session_id")
    event = _event_name(payload)
    if event == "beforeSubmitPrompt":
        _cursor_lineage.note_chat(conversation)
    elif event != "sessionStart":
        session = _cursor_lineage.chat_of(conversation, project)
    if event == "preToolUse" and text(payload, "tool_name") == "Task":
        _cursor_lineage.note_delegation(session, project)
    cwd = _BEFORE_A_DRIVE.sub("", text(payload, "cwd")) or project
    return Scene(session, cwd, project, agent="" if session == conversation else conversation)


def _prompted(payload: Payload) -> Prompted:
    return Prompted(text(payload, "prompt"), turn_id=text(payload, "generation_id"))


def _calling(payload: Payload) -> Calling:
    """Cursor accepts `ask` here, and then runs the call."""
    return Calling(required(payload, "tool_name"), arguments(payload), _claude_shapes.call_id(payload))


def _called(payload: Payload) -> Called:
    exit_code = arguments(payload, "tool_output").get("exitCode")
    ok = exit_code == 0 or text(payload, "tool_name") != "Shell"
    return Called(_claude_shapes.call_id(payload), ok)


def _mediate(visit: Visit, payload: Payload, event: Event, respond: Respond) -> Outcome:
    """One event has the reply, and only the next can send it back."""
    match _event_name(payload):
        case "afterAgentResponse":
            objection = respond(visit, event).reason
            visit.session._update_memo(_FOLLOW_UP + visit.scene.agent, lambda _: objection)
            return Outcome()
        case "stop":
            objection = visit.session._update_memo(_FOLLOW_UP + visit.scene.agent, lambda _: "")
            finished = text(payload, "status") == "completed"
            return Outcome("deny", objection) if objection and finished else Outcome()
    return respond(visit, event)


def _write(event: str, payload: Payload, outcome: Outcome) -> dict[str, Any]:
    if outcome.verdict != "allow" and event == "stop":
        return {"followup_message": outcome.reason}
    if outcome.verdict != "allow":
        return {"permission": "deny", "user_message": outcome.reason, "agent_message": outcome.reason}
    said = {"additional_context": outcome.context, "user_message": outcome.notice}
    # Some versions take an empty answer for a failed hook. This one is valid, and permits nothing.
    go_on = {"continue": True} if event in ("preToolUse", "beforeSubmitPrompt") else {}
    return go_on | {field: words for field, words in said.items() if words}


DIALECT = Dialect(
    name="cursor",
    title="Cursor",
    hooks={
        "sessionStart": Hook(lambda _: Started(), informs=True),
        "beforeSubmitPrompt": Hook(_prompted),
        "preToolUse": Hook(_calling, gate=True),
        "postToolUse": Hook(_called, informs=True),
        "postToolUseFailure": Hook(lambda payload: Called(_claude_shapes.call_id(payload), ok=False)),
        "preCompact": Hook(lambda _: Compacted()),
        "afterAgentResponse": Hook(lambda payload: Replied(text(payload, "text"))),
        "stop": Hook(lambda _: Replied("")),
    },
    scene=_scene,
    write=_write,
    event_name=_event_name,
    shows_notices=False,
    borrows=("claude-code",),
    recognises=lambda payload, _: "cursor_version" in payload,
    mediate=_mediate,
)
