"""Codex CLI. It lets a call run on `ask`, and on any answer with a key that it does not know."""

from __future__ import annotations

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import Called, Calling, Compacted, Prompted, Replied, Scene, Started
from rulekeep.adapters._hooks.hosts import _claude_shapes
from rulekeep.adapters._hooks.payloads import Payload, arguments, first_rows, part, required, text


def _scene(payload: Payload, caller: Caller) -> Scene:
    return Scene(required(payload, "session_id"), text(payload, "cwd"), agent=text(payload, "agent_id"))


def _started(payload: Payload) -> Started:
    """`PostCompact` has told of a compaction already."""
    return Started("resumed") if text(payload, "source") == "compact" else _claude_shapes.started(payload)


def _calling(payload: Payload) -> Calling:
    return Calling(required(payload, "tool_name"), arguments(payload), _claude_shapes.call_id(payload))


def _called(payload: Payload) -> Called:
    return Called(_claude_shapes.call_id(payload), ok=True)


def _header(payload: Payload) -> Payload:
    return part(next(first_rows(text(payload, "transcript_path")), {}), "payload")


DIALECT = Dialect(
    name="codex",
    title="Codex CLI",
    hooks={
        "SessionStart": Hook(_started, informs=True),
        "UserPromptSubmit": Hook(
            lambda p: Prompted(text(p, "prompt"), turn_id=text(p, "turn_id")), informs=True
        ),
        "PreToolUse": Hook(_calling, gate=True),
        "PostToolUse": Hook(_called, informs=True),
        "PostCompact": Hook(lambda _: Compacted()),
        "SubagentStart": Hook(lambda _: Started(), informs=True),
        "Stop": Hook(lambda payload: Replied(text(payload, "last_assistant_message"))),
    },
    scene=_scene,
    write=_claude_shapes.write,
    forked_from=lambda payload: text(_header(payload), "forked_from_id"),
)
