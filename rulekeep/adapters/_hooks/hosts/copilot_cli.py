"""GitHub Copilot CLI. It also runs the hooks in a project's Claude Code settings."""

from __future__ import annotations

import re
from typing import Any

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import (
    Called,
    Calling,
    Compacted,
    Outcome,
    Prompted,
    Replied,
    Scene,
    Started,
)
from rulekeep.adapters._hooks.hosts import _claude_shapes
from rulekeep.adapters._hooks.payloads import Payload, arguments, last_rows, part, required, text

_EXIT_CODE = re.compile(r"exit code (-?\d+)>\s*\Z")


def _event_name(payload: Payload) -> str:
    """`subagentStart` exists only in the spelling that leaves the event's name out."""
    return text(payload, "hook_event_name") or ("subagentStart" if "agentId" in payload else "")


def _scene(payload: Payload, caller: Caller) -> Scene:
    """A subagent has a session id of its own."""
    session = text(payload, "parent_agent_id", "parentAgentId") or required(
        payload, "session_id", "sessionId"
    )
    return Scene(session, text(payload, "cwd"), agent=text(payload, "agent_id", "agentId"))


def _calling(payload: Payload) -> Calling:
    tool, call_id = required(payload, "tool_name"), _claude_shapes.call_id(payload)
    return Calling(tool, arguments(payload), call_id, attempt=text(payload, "timestamp"), can_ask=True)


def _called(payload: Payload) -> Called:
    result = part(payload, "tool_result")
    ok = text(result, "result_type") == "success"
    if ok and text(payload, "tool_name") == "Bash":
        ended = _EXIT_CODE.search(text(result, "text_result_for_llm")[-100:])
        ok = ended is not None and ended[1] == "0"
    return Called(_claude_shapes.call_id(payload), ok)


def _replied(payload: Payload) -> Replied:
    for row in last_rows(text(payload, "transcript_path")):
        if text(row, "type") in ("assistant.message", "user.message"):
            return Replied(text(part(row, "data"), "content") if row["type"] == "assistant.message" else "")
    return Replied("")


def _write(event: str, payload: Payload, outcome: Outcome) -> dict[str, Any]:
    output = _claude_shapes.write(
        event, payload, Outcome(outcome.verdict, outcome.reason, notice=outcome.notice)
    )
    return output | ({"additionalContext": outcome.context} if outcome.context else {})


DIALECT = Dialect(
    name="copilot-cli",
    title="GitHub Copilot CLI",
    hooks={
        "SessionStart": Hook(_claude_shapes.started, informs=True),
        "UserPromptSubmit": Hook(
            lambda p: Prompted(text(p, "prompt"), turn_id=text(p, "timestamp")), informs=True
        ),
        "PreToolUse": Hook(_calling, gate=True),
        "PostToolUse": Hook(_called, informs=True),
        "PreCompact": Hook(lambda _: Compacted()),
        "subagentStart": Hook(lambda _: Started(), informs=True),
        "Stop": Hook(_replied),
    },
    scene=_scene,
    write=_write,
    event_name=_event_name,
    shows_notices=False,
    borrows=("claude-code",),
    recognises=lambda payload, _: (
        "timestamp" in payload and not {"permission_mode", "tool_use_id"} & payload.keys()
    ),
)
