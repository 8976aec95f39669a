"""The shapes of Claude Code's hooks that other hosts have taken over."""

from __future__ import annotations

import re
from typing import Any

from rulekeep.adapters._hooks.events import Outcome, Prompted, Started
from rulekeep.adapters._hooks.payloads import Payload, digest, text

_FROM_A_MACHINE = re.compile(
    r"\s*<(?:(?:task|subagent|system)[-_]notification|(?:teammate|cross-session)-message|channel)[\s>]"
)


def prompted(payload: Payload) -> Prompted:
    """The results of work in the background come in the user's place."""
    prompt = text(payload, "prompt")
    turn_id = text(payload, "prompt_id", "turn_id", "timestamp")
    return Prompted(prompt, human=not _FROM_A_MACHINE.match(prompt), turn_id=turn_id)


def started(payload: Payload) -> Started:
    match text(payload, "source"):
        case "resume":
            return Started("resumed")
        case "fork":
            return Started("forked")
    return Started()


def call_id(payload: Payload) -> str:
    return text(payload, "tool_use_id") or digest(payload.get("tool_name"), payload.get("tool_input"))


def is_from_vscode(payload: Payload) -> bool:
    """Claude Code sends no time, and Copilot CLI no call id."""
    return "timestamp" in payload and (
        "copilot-chat" in text(payload, "transcript_path").lower()
        or bool({"tool_use_id", "hookEventName"} & payload.keys())
    )


def write(event: str, payload: Payload, outcome: Outcome) -> dict[str, Any]:
    """No key but these, and never an `allow`: that would switch off the host's own prompts."""
    output: dict[str, Any] = {"systemMessage": outcome.notice} if outcome.notice else {}
    specific = {"additionalContext": outcome.context} if outcome.context else {}
    if outcome.verdict != "allow" and event == "PreToolUse":
        specific |= {"permissionDecision": outcome.verdict, "permissionDecisionReason": outcome.reason}
    elif outcome.verdict != "allow":
        output |= {"decision": "block", "reason": outcome.reason}
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": event, **specific}
    return output
