"""Gemini CLI. No event follows a compaction or starts a subagent, so the rules go into every request."""

from __future__ import annotations

import re
from typing import Any

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import (
    Called,
    Calling,
    Outcome,
    Prompted,
    Replied,
    Requesting,
    Scene,
    joined,
)
from rulekeep.adapters._hooks.payloads import Payload, arguments, digest, part, parts, required, text

_ADDED_BY_HOOKS = re.compile(r"\A(?:\s*<hook_context>.*?</hook_context>)+\s*", re.DOTALL)
_FAILED = re.compile(
    r"^(?:Exit Code: (?!0$)|Signal: |Command (?:was cancelled|moved to background))", re.MULTILINE
)


def _scene(payload: Payload, caller: Caller) -> Scene:
    return Scene(required(payload, "session_id"), text(payload, "cwd"))


def _prompted(payload: Payload) -> Prompted:
    """Headless, what a hook added at the start of the session stands in front of the prompt."""
    return Prompted(_ADDED_BY_HOOKS.sub("", text(payload, "prompt")), turn_id=text(payload, "timestamp"))


def _call_id(payload: Payload) -> str:
    return digest(payload.get("tool_name"), payload.get("tool_input"))


def _calling(payload: Payload) -> Calling:
    """Without a terminal an `ask` ends the CLI in mid-turn, and nothing says whether there is one."""
    mcp = part(payload, "mcp_context")
    server, tool = text(mcp, "server_name"), text(mcp, "tool_name")
    name = f"mcp__{server}__{tool}" if server and tool else required(payload, "tool_name")
    return Calling(name, arguments(payload), _call_id(payload), attempt=text(payload, "timestamp"))


def _called(payload: Payload) -> Called:
    response = part(payload, "tool_response")
    ran = text(payload, "tool_name") == "run_shell_command"
    failed = response.get("error") or (ran and _FAILED.search(text(response, "llmContent")))
    return Called(_call_id(payload), not failed)


def _requesting(payload: Payload) -> Requesting:
    first = text(next(iter(parts(part(payload, "llm_request"), "messages")), {}), "content")
    return Requesting(summary=first.partition("<state_snapshot>")[2])


def _write(event: str, payload: Payload, outcome: Outcome) -> dict[str, Any]:
    notice = joined(outcome.grounds, outcome.notice)
    output: dict[str, Any] = {"systemMessage": notice} if notice else {}
    if outcome.verdict != "allow":
        output |= {"decision": "deny" if event == "BeforeTool" else "block", "reason": outcome.reason}
    if outcome.context and event == "BeforeModel":
        request = part(payload, "llm_request")
        # They are merged back by position, so all of them are returned, in order.
        messages = [*parts(request, "messages"), {"role": "user", "content": outcome.context}]
        output["hookSpecificOutput"] = {
            "hookEventName": event,
            "llm_request": {**request, "messages": messages},
        }
    elif outcome.context:
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": outcome.context}
    return output


# No `SessionStart`: after context from there, `--resume` drops the user's first message.
DIALECT = Dialect(
    name="gemini-cli",
    title="Gemini CLI",
    hooks={
        "BeforeAgent": Hook(_prompted, informs=True),
        "BeforeModel": Hook(_requesting, informs=True),
        "BeforeTool": Hook(_calling, gate=True),
        "AfterTool": Hook(_called),
        "AfterAgent": Hook(lambda payload: Replied(text(payload, "prompt_response"), cumulative=True)),
    },
    scene=_scene,
    write=_write,
)
