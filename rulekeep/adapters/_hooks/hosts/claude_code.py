"""Claude Code."""

from __future__ import annotations

import re
from pathlib import Path

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import Called, Calling, Compacted, Prompted, Replied, Scene, Started
from rulekeep.adapters._hooks.hosts import _claude_shapes
from rulekeep.adapters._hooks.payloads import Payload, arguments, part, parts, required, text

_FROM_A_MACHINE = re.compile(r"\s*<(?:task-notification|teammate-message|cross-session-message|channel)[\s>]")
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")


def _scene(payload: Payload, caller: Caller) -> Scene:
    cwd, project = text(payload, "cwd"), caller.env.get("CLAUDE_PROJECT_DIR", "")
    attended = {"cli": True, "sdk-cli": False}.get(caller.env.get("CLAUDE_CODE_ENTRYPOINT", ""))
    return Scene(
        required(payload, "session_id"),
        cwd,
        project if project and Path(cwd).is_relative_to(project) else "",
        text(payload, "agent_id"),
        False if text(payload, "permission_mode") == "dontAsk" else attended,
    )


def _started(payload: Payload) -> Started | Compacted:
    return Compacted() if text(payload, "source") == "compact" else _claude_shapes.started(payload)


def _prompted(payload: Payload) -> Prompted:
    prompt = text(payload, "prompt")
    return Prompted(prompt, not _FROM_A_MACHINE.match(prompt), text(payload, "prompt_id"))


def _calling(payload: Payload) -> Calling:
    tool, args = required(payload, "tool_name"), arguments(payload)
    schedules = (text(args, "prompt"),) if tool in _SCHEDULERS else ()
    return Calling(tool, args, _claude_shapes.call_id(payload), can_ask=True, schedules=schedules)


def _called(payload: Payload) -> Called:
    response = part(payload, "tool_response")
    answers = part(response, "answers") if text(payload, "tool_name") == "AskUserQuestion" else {}
    unfinished = response.get("interrupted") or response.get("backgroundTaskId")
    return Called(
        _claude_shapes.call_id(payload),
        not unfinished,
        tuple((asked, text(answers, asked)) for asked in answers),
    )


def _replied(payload: Payload) -> Replied:
    return Replied(
        text(payload, "last_assistant_message"),
        interim=any(text(task, "type") == "subagent" for task in parts(payload, "background_tasks")),
        schedules=tuple(text(cron, "prompt") for cron in parts(payload, "session_crons")),
    )


DIALECT = Dialect(
    name="claude-code",
    title="Claude Code",
    hooks={
        "SessionStart": Hook(_started, informs=True),
        "UserPromptSubmit": Hook(_prompted, informs=True),
        "PreToolUse": Hook(_calling, gate=True),
        "PostToolUse": Hook(_called, informs=True),
        "PostToolUseFailure": Hook(lambda payload: Called(_claude_shapes.call_id(payload), ok=False)),
        "SubagentStart": Hook(lambda _: Started(), informs=True),
        "Stop": Hook(_replied),
    },
    scene=_scene,
    write=_claude_shapes.write,
)
