"""GitHub Copilot CLI. It also runs the hooks in a project's Claude Code settings."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import Called, Calling, Compacted, Outcome, Replied, Scene, Started
from rulekeep.adapters._hooks.hosts import _claude_shapes
from rulekeep.adapters._hooks.payloads import Payload, arguments, awaited, last_rows, part, required, text

_UNSUCCESSFUL = re.compile(r"(?:exit code (?!0>)-?\d+|still running[^<>]*|started in [^<>]*)>\s*\Z")
_TRANSCRIPT_LAG_S = 2.0


def _recognises(payload: Payload, caller: Caller) -> bool:
    """By the payload, since any agent that it starts inherits its variables."""
    is_claudes = "permission_mode" in payload or "prompt_id" in payload
    return "timestamp" in payload and not (is_claudes or _claude_shapes.is_from_vscode(payload))


def _event_name(payload: Payload) -> str:
    """`subagentStart` exists only in the spelling that leaves the event's name out."""
    return text(payload, "hook_event_name") or ("subagentStart" if "agentId" in payload else "")


def _session(payload: Payload) -> str:
    """A subagent has a session id of its own."""
    return text(payload, "parent_agent_id", "parentAgentId") or required(payload, "session_id", "sessionId")


def _scene(payload: Payload, caller: Caller) -> Scene:
    return Scene(_session(payload), text(payload, "cwd"), agent=text(payload, "agent_id", "agentId"))


def _calling(payload: Payload) -> Calling:
    tool, call_id = required(payload, "tool_name"), _claude_shapes.call_id(payload)
    return Calling(tool, arguments(payload), call_id, attempt=text(payload, "timestamp"), can_ask=True)


def _called(payload: Payload) -> Called:
    """A command that fails is still a `success`."""
    call, result = _calling(payload), part(payload, "tool_result")
    failed = call.tool == "Bash" and _UNSUCCESSFUL.search(text(result, "text_result_for_llm")[-400:])
    return Called(call.call_id, text(result, "result_type") == "success" and not failed, call=call)


def _replied(payload: Payload) -> Replied | None:
    """The reply is only in the transcript, and is not yet there when the hook starts."""
    transcript = text(payload, "transcript_path")
    if text(payload, "agent_id") or not (transcript and Path(transcript).parent.is_dir()):
        return None
    return awaited(lambda: _last_reply(transcript, text(payload, "timestamp")), _TRANSCRIPT_LAG_S)


def _last_reply(transcript: str, now: str) -> Replied | None:
    """None if the transcript still ends in work under way, or in a reply that an earlier `Stop` has seen."""
    for row in last_rows(transcript):
        kind, data = text(row, "type"), part(row, "data")
        if "agentId" in row:
            continue
        if kind == "assistant.message":
            return None if data.get("toolRequests") else Replied(text(data, "content"))
        seen = kind == "hook.end" and text(data, "hookType") == "agentStop" and text(row, "timestamp") < now
        if seen or kind == "user.message":
            return None
    return None


def _is_compacting(payload: Payload, caller: Caller) -> bool:
    home = Path(caller.env.get("COPILOT_HOME") or caller.home / ".copilot")
    rows = last_rows(home / "session-state" / _session(payload) / "events.jsonl", "session.compaction_")
    kinds = (text(row, "type") for row in rows if text(row, "type").startswith("session.compaction_"))
    return next(kinds, "") == "session.compaction_start"


def _write(event: str, payload: Payload, outcome: Outcome) -> dict[str, Any]:
    """Context counts only at the top level."""
    output = _claude_shapes.write(event, payload, replace(outcome, context=""))
    return output | ({"additionalContext": outcome.context} if outcome.context else {})


DIALECT = Dialect(
    name="copilot-cli",
    title="GitHub Copilot CLI",
    hooks={
        "SessionStart": Hook(_claude_shapes.started, informs=True),
        "UserPromptSubmit": Hook(_claude_shapes.prompted, informs=True),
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
    names_only_parents=True,
    borrows=("claude-code", "vscode"),
    recognises=_recognises,
    is_compacting=_is_compacting,
)
