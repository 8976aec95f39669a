"""Codex's transcripts: `~/.codex/sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`.

A `response_item` is what the model saw or wrote, and an `event_msg` what the user saw or typed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from rulekeep.adapters._audit.formats.messages import block_steps
from rulekeep.adapters._audit.formats.speech import text_in, typed
from rulekeep.adapters._audit.scanning import Row
from rulekeep.adapters._audit.steps import (
    Called,
    Compacted,
    Ended,
    Format,
    Header,
    Outcome,
    Replied,
    Said,
    Seen,
    Step,
    time_of,
)
from rulekeep.adapters._hooks.payloads import Payload, arguments, part, parts, text

_EXIT_CODE = re.compile(
    r'^(?:Process exited with code|Exit code:) (-?\d+)|"metadata":\{"exit_code":(-?\d+)', re.MULTILINE
)
_NEVER_RAN = re.compile(r"[^\n]{0,80}(?:Rejected\(|rejected|blocked by|aborted by user|verification failed)")
_SWITCHES_BRANCH = re.compile(r"\b(?:checkout|switch)\b")
_PREAMBLE = "to assist with your own analysis:"
"""How Codex's own words before a summary end."""


def _header(row: Row, path: Path) -> Header | None:
    if row.get("type") not in ("session_meta", "response_item", "event_msg"):
        return None
    meta = part(row, "payload") if row["type"] == "session_meta" else {}
    own_id, source = text(meta, "id") or path.stem, part(meta, "source")
    spawn = part(part(source, "subagent"), "thread_spawn")
    parent = (text(meta, "parent_thread_id") or text(spawn, "parent_thread_id") or "?") * (
        "subagent" in source
    )
    return Header(own_id, text(meta, "cwd"), parent, time_of(row))


def _stored() -> Iterator[Path]:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").glob("*sessions/**/rollout-*.jsonl")


class _Reader:
    def __init__(self) -> None:
        self._calls = Seen()
        self._cwd = self._branch = ""
        self._has_events = False
        self._unconfirmed: list[Said] = []
        """Messages with the role "user". They only count in a file that has no events to tell by."""

    def read(self, rows: Iterable[Row]) -> Iterator[Step | Ended]:
        for row in rows:
            for step in self._steps(row, part(row, "payload")):
                yield from self._unconfirmed
                self._unconfirmed = []
                yield self._placed(step) if isinstance(step, Called) else step
        yield from self._unconfirmed

    def _placed(self, call: Called) -> Called:
        """Only the branch at the start is recorded."""
        placed = replace(call, cwd=call.cwd or self._cwd, branch=self._branch)
        if self._branch and _SWITCHES_BRANCH.search(str(call.args.get("command") or call.args.get("cmd"))):
            self._branch = ""
        return placed

    def _steps(self, row: Row, payload: Payload) -> Iterator[Step | Ended]:
        match row.get("type"):
            case "session_meta" | "turn_context":
                self._cwd = text(payload, "cwd") or self._cwd
                self._branch = text(part(payload, "git"), "branch") or self._branch
            case "response_item":
                yield from self._exchanged(row, payload)
            case "event_msg" if payload.get("type") == "user_message":
                yield from self._said(row, text(payload, "message"))
            case "event_msg" if payload.get("type") == "item_completed":
                yield from self._completed(row, part(payload, "item"))
            case "compacted":
                summary = text(payload, "message")
                history = (m for m in parts(payload, "replacement_history") if m.get("role") == "user")
                kept = [
                    said for m in history if (said := typed(text_in(m.get("content")))) != summary.strip()
                ]
                yield Compacted(summary.rpartition(_PREAMBLE)[2], kept, time_of(row))

    def _said(self, row: Row, message: str) -> Iterator[Said]:
        self._has_events, self._unconfirmed = True, []
        if said := typed(message):
            yield Said(said, time_of(row))

    def _exchanged(self, row: Row, item: Payload) -> Iterator[Step | Ended]:
        role, said = item.get("role"), text_in(item.get("content"))
        if role == "user" and not self._has_events and (own := typed(said)):
            self._unconfirmed = [*self._unconfirmed[-9:], Said(own, time_of(row))]
        elif role == "assistant" and not part(row, "metadata").get("compaction_output"):
            yield Replied(said, time_of(row))
        elif text(item, "type").endswith("call_output"):
            yield Ended(text(item, "call_id"), _outcome_in(text_in(item.get("output"))))
        elif item.get("name") != "exec":  # That is a script, whose calls are recorded one by one.
            for call in block_steps(item, row):
                if isinstance(call, Called) and not self._calls.again(call.id):
                    server = text(item, "namespace").removesuffix("__")
                    yield replace(call, tool=f"{server}__{call.tool}") if server.startswith("mcp__") else call

    def _completed(self, row: Row, item: Payload) -> Iterator[Step | Ended]:
        if item.get("type") == "UserMessage":
            yield from self._said(row, text_in(item.get("content")))
        elif call := _call_in(item):
            call_id, status = text(item, "id"), item.get("status")
            if not self._calls.again(call_id):
                yield Called(call_id, *call, time_of(row), url2pathname(urlsplit(text(item, "cwd")).path))
            never_started = item["type"] == "CommandExecution" and item.get("exit_code") is None
            failure: Outcome = "refused" if status == "declined" or never_started else "failed"
            yield Ended(call_id, "ok" if status == "completed" else failure)


def _call_in(item: Payload) -> tuple[str, Payload] | None:
    match item.get("type"):
        case "CommandExecution":
            return "shell", {"command": item.get("command")}
        case "FileChange":
            changes = part(item, "changes")
            sections = (_patch_section(path, part(changes, path)) for path in changes)
            return "apply_patch", {"command": "\n".join(["*** Begin Patch", *sections, "*** End Patch"])}
        case "McpToolCall":
            return f"mcp__{text(item, 'server')}__{text(item, 'tool')}", arguments(item, "arguments")
    return None


def _patch_section(path: str, change: Payload) -> str:
    heading = f"*** {text(change, 'type').capitalize()} File: {path}"
    moved = [f"*** Move to: {target}"] if (target := text(change, "move_path")) else []
    added = [f"+{line}" for line in text(change, "content").splitlines()] * (change.get("type") == "add")
    return "\n".join([heading, *moved, *added, *text(change, "unified_diff").splitlines()])


def _outcome_in(output: str) -> Outcome:
    if code := _EXIT_CODE.search(output):
        return "ok" if (code[1] or code[2]) == "0" else "failed"
    return "refused" if _NEVER_RAN.match(output) else "ok"


FORMAT = Format(
    name="codex",
    title="Codex",
    header=_header,
    read=lambda rows: _Reader().read(rows),
    stored=_stored,
    beside=lambda path: path.parent.glob("rollout-*.jsonl"),
)
