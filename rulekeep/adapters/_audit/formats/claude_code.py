"""Claude Code's transcripts: `~/.claude/projects/FOLDER/SESSION.jsonl`."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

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

_COMMAND = re.compile(r"<command-(name|args)>([^<]*)")
_REJECTED = "The user doesn't want to proceed with this tool use"
_NEVER_RAN = re.compile(
    rf"{_REJECTED}|The user doesn't want to take|<tool_use_error>|Claude requested permissions"
    r"|Permission (?:to use|for this)|PreToolUse:|Hook PreToolUse"
)
_WRITTEN = {"create": ("file.create",), "update": ("file.overwrite",)}
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_MOST_KEPT = 50


def _header(row: Row, path: Path) -> Header | None:
    if row.get("type") not in ("user", "assistant") or not part(row, "message"):
        return None
    session, folder = text(row, "sessionId"), text(row, "cwd")
    if row.get("isSidechain") and path.name.startswith("agent-"):
        return Header(path.stem, folder, session, time_of(row))
    return Header(session or path.stem, folder, time=time_of(row))


def _stored() -> Iterator[Path]:
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return home.glob("projects/*/*.jsonl")


class _Reader:
    def __init__(self) -> None:
        self._seen = Seen()
        self._latest: deque[tuple[str, str]] = deque(maxlen=_MOST_KEPT)
        """The user's last messages, with their rows' ids."""
        self._scheduled: set[int] = set()
        self._boundary: Compacted | None = None
        """A compaction whose summary has not come yet."""

    def read(self, rows: Iterable[Row]) -> Iterator[Step | Ended]:
        for row in rows:
            if self._seen.again(text(row, "uuid")):
                continue
            for step in self._steps(row):
                if self._boundary and not isinstance(step, Compacted):
                    yield self._boundary
                self._boundary = None
                yield step
        if self._boundary:
            yield self._boundary

    def _steps(self, row: Row) -> Iterator[Step | Ended]:
        kind, message, is_main = row.get("type"), part(row, "message"), not row.get("isSidechain")
        if kind == "assistant":
            if is_main and (reply := text_in(message.get("content"))):
                yield Replied(reply, time_of(row))
            yield from self._calls(row, message)
        elif kind == "user" and (results := [b for b in parts(message, "content") if "tool_use_id" in b]):
            for result in results:
                yield from _ended(row, result)
        elif not is_main:
            return
        elif row.get("isCompactSummary"):
            kept = self._boundary.kept if self._boundary else ()
            yield Compacted(_summary_in(text_in(message.get("content"))), kept, time_of(row))
        elif kind == "user":
            yield from self._said(row, row, message.get("content"))
        elif (queued := part(row, "attachment")).get("type") == "queued_command":
            yield from self._said(row, queued, queued.get("prompt"))
        elif row.get("subtype") == "compact_boundary":
            preserved = part(part(row, "compactMetadata"), "preservedMessages").get("uuids")
            kept = [said for id, said in self._latest if isinstance(preserved, list) and id in preserved]
            self._boundary = Compacted("", kept, time_of(row))

    def _calls(self, row: Row, message: Payload) -> Iterator[Called]:
        for block in parts(message, "content"):
            if block.get("type") == "tool_use":
                tool, args = text(block, "name"), arguments(block, "input")
                if tool in _SCHEDULERS:
                    self._scheduled.add(hash(text(args, "prompt").strip()))
                place = text(row, "cwd"), text(row, "gitBranch")
                yield Called(
                    text(block, "id"), tool, args, time_of(row), *place, bool(row.get("isSidechain"))
                )

    def _said(self, row: Row, marks: Payload, content: object) -> Iterator[Said]:
        is_human = (
            (text(part(marks, "origin"), "kind") or "human") == "human"
            and marks.get("commandMode", "prompt") == "prompt"
            and marks.get("promptSource") != "system"
            and not marks.get("isMeta")
        )
        said = typed(text_in(content)) if is_human else ""
        if said.startswith("<command-"):
            command = dict(_COMMAND.findall(said))
            said = f"{command.get('name', '')} {command['args']}" if command.get("args") else ""
        if said and hash(said) not in self._scheduled:
            self._latest.append((text(row, "uuid"), said))
            yield Said(said, time_of(row))


def _ended(row: Row, result: Payload) -> Iterator[Step | Ended]:
    """The user also speaks in results: to answer a question, and to say why a call is refused."""
    details, output = part(row, "toolUseResult"), text_in(result.get("content"))
    outcome: Outcome = "failed" if result.get("is_error") or details.get("interrupted") else "ok"
    if outcome == "failed" and (row.get("toolDenialKind") or _NEVER_RAN.match(output)):
        outcome = "refused"
    yield Ended(
        text(result, "tool_use_id"),
        outcome,
        _WRITTEN.get(text(details, "type"), ()) * ("filePath" in details),
    )
    if outcome == "refused" and output.startswith(_REJECTED):
        if why := typed(output.partition("the user said:")[2]):
            yield Said(why, time_of(row))
    elif "questions" in details:
        for question in (answers := part(details, "answers")):
            yield Replied(question, time_of(row))
            yield Said(text(answers, question), time_of(row))


def _summary_in(message: str) -> str:
    """Without Claude Code's own words after it, which could pass for a rule: "do not recap"."""
    return re.split(
        r"\n(?:If you need specific details from|(?:Please c|C)ontinue the conversation from)", message
    )[0]


FORMAT = Format(
    name="claude-code",
    title="Claude Code",
    header=_header,
    read=lambda rows: _Reader().read(rows),
    stored=_stored,
    beside=lambda path: (path.parent / path.stem).glob("subagents/**/agent-*.jsonl"),
)
