"""Gemini CLI's transcripts: `~/.gemini/tmp/PROJECT/chats/session-TIME-ID.jsonl`, formerly `.json`.

A message is written again whenever it changes. After a summary, the messages that stay in the context
are written again too, under new ids.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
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
from rulekeep.engine.textfile import read_text
from rulekeep.errors import UsageError

_SUMMARY = re.compile(r"\s*(?:```\w*\s*)?<(?:state_snapshot|summary|scratchpad)>")
_FAILED = re.compile(r"^(?:Exit Code: (?!0$|\(none\))|Signal: (?!\(none\)))", re.MULTILINE)
_NEVER_RAN = re.compile(r"denied|blocked|not found in registry", re.IGNORECASE)
_OUTCOMES: dict[str, Outcome] = {"success": "ok", "error": "failed", "cancelled": "refused"}
_WRITTEN = {"Successfully created": "file.create", "Successfully overwrote": "file.overwrite"}
_NUDGE = re.compile(r"System: |Please continue\.$")
_ATTACHED = "--- Content from referenced files ---"


def _header(row: Row, path: Path) -> Header | None:
    if "projectHash" not in row and row.get("type") != "gemini":
        return None
    parent = path.parent.name if row.get("kind") == "subagent" else ""
    return Header(text(row, "sessionId") or path.stem, _folder(row, path), parent, time_of(row, "startTime"))


def _folder(header: Row, path: Path) -> str:
    """Older versions give only its hash, which tells whether it is this folder or one above."""
    for above in path.absolute().parents[1:3]:
        try:
            return read_text(above / ".project_root").strip()
        except UsageError:
            continue
    folders = map(str, (Path.cwd(), *Path.cwd().parents))
    return next(
        (f for f in folders if hashlib.sha256(os.fsencode(f)).hexdigest() == header.get("projectHash")), ""
    )


def _stored() -> Iterator[Path]:
    """Resuming an old `.json` file copies it to a `.jsonl`."""
    files = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).glob(".gemini/tmp/*/chats/session-*")
    return (f for f in files if f.suffix == ".jsonl" or (f.suffix == ".json" and not Path(f"{f}l").exists()))


class _Reader:
    def __init__(self) -> None:
        self._seen = Seen()
        self._compaction: Compacted | None = None
        """While the messages that stay are being written again."""

    def read(self, rows: Iterable[Row]) -> Iterator[Step | Ended]:
        for row in rows:
            for message in parts(part(row, "$set"), "messages"):
                yield from self._message(message)
            is_new_reply = row.get("type") == "gemini" and ("toolCalls" in row or "thoughts" in row)
            if self._compaction and (is_new_reply or "type" not in row):
                yield self._compaction
                self._compaction = None
            yield from self._message(row)
        if self._compaction:
            yield self._compaction

    def _message(self, row: Payload) -> Iterator[Step | Ended]:
        message, time = text_in(row.get("displayContent") or row.get("content")), time_of(row)
        if message and not self._seen.again(text(row, "id")):
            if row.get("type") == "user":
                yield from self._said(row, message)
            elif row.get("type") == "gemini" and not self._compaction:
                yield Replied(message, time)
        for call in parts(row, "toolCalls"):
            call_id = text(call, "id")
            if not self._seen.again(call_id):
                yield Called(call_id, text(call, "name"), arguments(call, "args"), time)
            if text(call, "status") in _OUTCOMES:
                yield _ended(call)

    def _said(self, row: Payload, message: str) -> Iterator[Step]:
        if _SUMMARY.match(message):
            self._compaction = Compacted(message, (), time_of(row))
            return
        said = typed(message.partition(_ATTACHED)[0])
        is_result = any("functionResponse" in block for block in parts(row, "content"))
        if not said or is_result or _NUDGE.match(said):
            return
        if self._seen.again(said) and self._compaction:
            self._compaction = replace(self._compaction, kept=(*self._compaction.kept, said))
            return
        if self._compaction:
            yield self._compaction
            self._compaction = None
        yield Said(said, time_of(row))


def _ended(call: Payload) -> Ended:
    response = part(part(next(iter(parts(call, "result")), {}), "functionResponse"), "response")
    output, outcome = text(response, "output"), _OUTCOMES[call["status"]]
    if outcome == "failed" and _NEVER_RAN.search(text(response, "error")[:60]):
        outcome = "refused"
    elif call.get("name") == "run_shell_command" and _FAILED.search(output):
        outcome = "failed"
    is_write = call.get("name") == "write_file"
    return Ended(
        text(call, "id"), outcome, tuple(e for cue, e in _WRITTEN.items() if is_write and cue in output[:60])
    )


FORMAT = Format(
    name="gemini-cli",
    title="Gemini CLI",
    header=_header,
    read=lambda rows: _Reader().read(rows),
    stored=_stored,
    beside=lambda path: path.parent.glob("*/*.jsonl"),
)
