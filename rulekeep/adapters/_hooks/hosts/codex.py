"""Codex CLI. It lets a call run on `ask`, and on any answer with a key that it does not know."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import Called, Calling, Compacted, Replied, Scene, Started
from rulekeep.adapters._hooks.hosts import _claude_shapes
from rulekeep.adapters._hooks.payloads import (
    Payload,
    arguments,
    awaited,
    first_rows,
    last_rows,
    part,
    required,
    text,
)

_FAILED = re.compile(r"Exit code: (?!0\b)")
_TRANSCRIPT_LAG_S = 0.5


def _scene(payload: Payload, caller: Caller) -> Scene:
    return Scene(
        required(payload, "session_id"),
        text(payload, "cwd"),
        agent=text(payload, "agent_id"),
        attended=False if _is_headless(text(payload, "transcript_path")) else None,
    )


@lru_cache(maxsize=64)
def _is_headless(transcript: str) -> bool:
    return text(_header(transcript), "originator") == "codex_exec"


def _header(transcript: str) -> Payload:
    return part(next(first_rows(transcript), {}), "payload")


def _started(payload: Payload) -> Started:
    """`PostCompact` has told of a compaction already. In a subagent it is all that does."""
    return Started("resumed") if text(payload, "source") == "compact" else _claude_shapes.started(payload)


def _calling(payload: Payload) -> Calling:
    return Calling(required(payload, "tool_name"), arguments(payload), _claude_shapes.call_id(payload))


def _called(payload: Payload) -> Called:
    """A command's exit code is only in the transcript. Without one, a command that ended has succeeded."""
    call_id, transcript = _claude_shapes.call_id(payload), text(payload, "transcript_path")
    failed = _FAILED.match(text(payload, "tool_response")) or part(payload, "tool_response").get("isError")
    if text(payload, "tool_name") == "Bash" and Path(transcript).is_file():
        failed = awaited(lambda: _has_failed(transcript, call_id), _TRANSCRIPT_LAG_S) or failed
    return Called(call_id, not failed)


def _has_failed(transcript: str, call_id: str) -> bool | None:
    items = (part(part(row, "payload"), "item") for row in last_rows(transcript, mentioning=call_id))
    return next(
        (item["exit_code"] != 0 for item in items if item.get("id") == call_id and "exit_code" in item), None
    )


DIALECT = Dialect(
    name="codex",
    title="Codex CLI",
    hooks={
        "SessionStart": Hook(_started, informs=True),
        "UserPromptSubmit": Hook(_claude_shapes.prompted, informs=True),
        "PreToolUse": Hook(_calling, gate=True),
        "PostToolUse": Hook(_called, informs=True),
        "PostCompact": Hook(lambda _: Compacted()),
        "SubagentStart": Hook(lambda _: Started(), informs=True),
        "Stop": Hook(lambda payload: Replied(text(payload, "last_assistant_message"))),
    },
    scene=_scene,
    write=_claude_shapes.write,
    forked_from=lambda payload: text(_header(text(payload, "transcript_path")), "forked_from_id"),
)
