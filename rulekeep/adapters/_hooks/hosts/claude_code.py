"""Claude Code."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import Called, Calling, Compacted, Prompted, Replied, Scene, Started
from rulekeep.adapters._hooks.hosts import _claude_shapes
from rulekeep.adapters._hooks.payloads import (
    Payload,
    arguments,
    awaited,
    last_rows,
    parse,
    part,
    parts,
    required,
    text,
)
from rulekeep.errors import UsageError

_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_ON_RESUMING = "Continue from where you left off."
_TRANSCRIPT_LAG_S = 2.0
_MOST_SIBLINGS = 20


def _scene(payload: Payload, caller: Caller) -> Scene:
    cwd, project = text(payload, "cwd"), caller.env.get("CLAUDE_PROJECT_DIR", "")
    return Scene(
        required(payload, "session_id"),
        cwd,
        project if project and Path(cwd).is_relative_to(project) else "",
        text(payload, "agent_id"),
        _is_attended(payload, caller),
    )


def _is_attended(payload: Payload, caller: Caller) -> bool | None:
    """An editor or a program that drives Claude Code may or may not have someone to ask."""
    if text(payload, "permission_mode") == "dontAsk":
        return False
    if caller.env.get("CLAUDE_CODE_SESSION_ATTENDED") == "1":
        return True
    return False if caller.env.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli" else None


def _started(payload: Payload) -> Started | Compacted:
    return Compacted() if text(payload, "source") == "compact" else _claude_shapes.started(payload)


def _prompted(payload: Payload) -> Prompted:
    prompt = _claude_shapes.prompted(payload)
    automatic = prompt.text == _ON_RESUMING or prompt.text in _saved_tasks(text(payload, "cwd"))
    return replace(prompt, human=False) if automatic else prompt


def _saved_tasks(cwd: str) -> Iterable[str]:
    """The prompts that earlier sessions have scheduled for this project."""
    for folder in (Path(cwd), *Path(cwd).parents):
        with suppress(OSError, ValueError, UsageError):
            saved = parse((folder / ".claude" / "scheduled_tasks.json").read_bytes())
            yield from (text(task, "prompt") for task in parts(saved, "tasks"))


def _calling(payload: Payload) -> Calling:
    tool, args = required(payload, "tool_name"), arguments(payload)
    schedules = (text(args, "prompt"),) if tool in _SCHEDULERS else ()
    return Calling(tool, args, _claude_shapes.call_id(payload), can_ask=True, schedules=schedules)


def _called(payload: Payload) -> Called:
    call, response = _calling(payload), part(payload, "tool_response")
    answers = part(response, "answers") if call.tool == "AskUserQuestion" else {}
    unfinished = response.get("interrupted") or response.get("backgroundTaskId")
    return Called(
        call.call_id, not unfinished, tuple((asked, text(answers, asked)) for asked in answers), call
    )


def _replied(payload: Payload) -> Replied:
    """A shell in the background may be a server that never ends, so only a subagent makes a reply interim."""
    running = (task for task in parts(payload, "background_tasks") if text(task, "status") == "running")
    return Replied(
        text(payload, "last_assistant_message"),
        interim=any(text(task, "type") == "subagent" for task in running),
        schedules=tuple(text(cron, "prompt") for cron in parts(payload, "session_crons")),
    )


def _forked_from(payload: Payload) -> str:
    """The fork's transcript is only written after its first prompt, and a quick model can call sooner."""
    is_due = text(payload, "hook_event_name") in ("PreToolUse", "Stop")
    return awaited(lambda: _parent(payload) or None, _TRANSCRIPT_LAG_S if is_due else 0) or ""


def _parent(payload: Payload) -> str:
    """The fork's transcript is a copy of its parent's."""
    transcript, own = Path(text(payload, "transcript_path")), text(payload, "session_id")
    rows = list(last_rows(transcript))
    named = (text(row, "requestSessionId") for row in rows)
    return next((id for id in named if id not in ("", own)), "") or _closest_sibling(transcript, _ids(rows))


def _closest_sibling(transcript: Path, ids: set[str]) -> str:
    """Of the transcripts beside it that share the most rows with it, the one with the fewest others."""
    if not ids:
        return ""
    siblings = sorted(set(transcript.parent.glob("*.jsonl")) - {transcript}, key=lambda p: p.lstat().st_mtime)
    theirs = {path.stem: _ids(last_rows(path)) for path in siblings[-_MOST_SIBLINGS:]}
    related = [id for id in theirs if theirs[id] & ids]
    return max(related, key=lambda id: (len(theirs[id] & ids), -len(theirs[id])), default="")


def _ids(rows: Iterable[Payload]) -> set[str]:
    return {text(row, "uuid") for row in rows} - {""}


DIALECT = Dialect(
    name="claude-code",
    title="Claude Code",
    hooks={
        "SessionStart": Hook(_started, informs=True),
        "UserPromptSubmit": Hook(_prompted, informs=True),
        "PreToolUse": Hook(_calling, gate=True),
        "PostToolUse": Hook(_called, informs=True),
        "PostToolUseFailure": Hook(lambda payload: replace(_called(payload), ok=False)),
        "SubagentStart": Hook(lambda _: Started(), informs=True),
        "Stop": Hook(_replied),
    },
    scene=_scene,
    write=_claude_shapes.write,
    forked_from=_forked_from,
)
