"""The agent in VS Code. It also runs the hooks in the settings of Claude Code and Copilot CLI."""

from __future__ import annotations

import re
from typing import Any

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import Called, Calling, Compacted, Outcome, Prompted, Scene, Started
from rulekeep.adapters._hooks.hosts import _claude_shapes, copilot_cli
from rulekeep.adapters._hooks.payloads import Payload, arguments, required, text

_FROM_A_TERMINAL = re.compile(r"\s*\[Terminal \S+ notification")
_UNSUCCESSFUL = re.compile(r"Command (?:exited with code (?!0\b)|timed out)|moved to the background")


def _scene(payload: Payload, caller: Caller) -> Scene:
    session = required(payload, "session_id", "sessionId")
    return Scene(session, text(payload, "cwd"), agent=text(payload, "agent_id"))


def _prompted(payload: Payload) -> Prompted:
    prompt = text(payload, "prompt")
    return Prompted(prompt, not _FROM_A_TERMINAL.match(prompt), text(payload, "timestamp"))


def _calling(payload: Payload) -> Calling:
    """A subagent's task comes back through the prompt hook, looking like the user's."""
    tool, args = required(payload, "tool_name"), arguments(payload)
    tasks = (text(args, "prompt", "query"),) if "subagent" in tool.lower() else ()
    return Calling(tool, args, _claude_shapes.call_id(payload), can_ask=True, schedules=tasks)


def _called(payload: Payload) -> Called:
    """The terminal tool succeeds whatever becomes of its command."""
    args = arguments(payload)
    unsuccessful = text(payload, "tool_name") == "run_in_terminal" and (
        args.get("isBackground")
        or text(args, "mode") == "async"
        or _UNSUCCESSFUL.search(text(payload, "tool_response"))
    )
    return Called(_claude_shapes.call_id(payload), not unsuccessful, call=_calling(payload))


def _write(event: str, payload: Payload, outcome: Outcome) -> dict[str, Any]:
    output = _claude_shapes.write(event, payload, outcome)
    if "decision" in output:
        nested = output.setdefault("hookSpecificOutput", {"hookEventName": event})
        nested |= {field: output.pop(field) for field in ("decision", "reason")}
    return output


DIALECT = Dialect(
    name="vscode",
    title="VS Code",
    hooks={
        "SessionStart": Hook(_claude_shapes.started, informs=True),
        "UserPromptSubmit": Hook(_prompted),
        "PreToolUse": Hook(_calling, gate=True),
        "PostToolUse": Hook(_called, informs=True),
        "PreCompact": Hook(lambda _: Compacted()),
        "SubagentStart": Hook(lambda _: Started(), informs=True),
        "Stop": copilot_cli.DIALECT.hooks["Stop"],  # The two keep the same kind of transcript.
    },
    scene=_scene,
    write=_write,
    borrows=("claude-code", "copilot-cli"),
    recognises=lambda payload, _: _claude_shapes.is_from_vscode(payload),
)
