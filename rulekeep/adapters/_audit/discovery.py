"""Which transcripts to read: those that the hosts keep of this project, or the files that were named."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rulekeep.adapters._audit.formats import FORMATS
from rulekeep.adapters._audit.steps import Format
from rulekeep.adapters._audit.transcripts import DAWN, Transcript, recognise
from rulekeep.engine.project import checkout_of, project_of
from rulekeep.engine.textfile import decode_leniently, fault_on
from rulekeep.errors import UsageError

_EXPECTED = "Claude Code, Codex or Gemini CLI transcript, or a list of OpenAI or Anthropic messages"
_OPENING = 200


@dataclass(slots=True)
class Found:
    conversations: list[Transcript] = field(default_factory=list)
    """Oldest first, each with its subagents."""
    unreadable: dict[Path, str] = field(default_factory=dict)


def find_for_project(folder: Path) -> Found:
    """Conversations that began anywhere in the folder's checkout, or in another of its worktrees."""
    checkout, project = checkout_of(folder), project_of(folder)

    @cache
    def is_ours(began_in: str) -> bool:
        if not began_in or "\0" in began_in:
            return False
        place = Path(os.path.realpath(began_in))
        return place.is_relative_to(checkout) or project_of(place) == project

    search = _Search()
    stored = search.recognised(path for format in FORMATS for path in format.stored())
    return search.grouped([transcript for transcript in stored if is_ours(transcript.header.folder)])


def find_named(paths: Sequence[Path]) -> Found:
    search, named = _Search(), []
    for path in paths:
        if not (path.is_dir() or path.is_file()):
            fault = (
                "is no regular file; save it to one first"
                if path.exists()
                else "does not exist; check the path"
            )
            raise UsageError(f"{path} {fault}")
        files = (
            [f for f in path.rglob("*.json*") if f.suffix in (".json", ".jsonl")] if path.is_dir() else [path]
        )
        named += (found := search.recognised(files))
        if not found and path not in search.unreadable:
            search.unreadable[path] = f"it holds no {_EXPECTED}" if path.is_dir() else _fault_of(path)
    result = search.grouped(named)
    if not result.conversations:
        path, why = next(
            iter(result.unreadable.items()), (paths[0], "it is a subagent's; name its conversation's")
        )
        raise UsageError(f"cannot audit {path}: {why}")
    return result


def _fault_of(file: Path) -> str:
    with file.open("rb") as raw:
        opening = decode_leniently(raw.read(_OPENING)).lstrip("[{ \t\n")
    return fault_on(1, opening[:1], f"it is no {_EXPECTED}")


class _Search:
    def __init__(self) -> None:
        self.unreadable: dict[Path, str] = {}

    def recognised(self, paths: Iterable[Path]) -> list[Transcript]:
        found = []
        for path in sorted(paths):
            try:
                if path.is_file() and (transcript := recognise(path)):
                    found.append(transcript)
            except OSError as error:
                self.unreadable[path] = f"{error.strerror}; check its permissions"
        return found

    def grouped(self, transcripts: Sequence[Transcript]) -> Found:
        known = {transcript.path.resolve(): transcript for transcript in transcripts}
        conversations = [transcript for transcript in known.values() if not transcript.header.parent]
        nearby = {path for each in conversations for path in each.format.beside(each.path)}
        subagents: dict[tuple[Format, str], list[Transcript]] = {}
        for transcript in (*known.values(), *self.recognised(p for p in nearby if p.resolve() not in known)):
            if transcript.header.parent:
                subagents.setdefault((transcript.format, transcript.header.parent), []).append(transcript)
        for conversation in conversations:
            family = [conversation]
            for member in family:  # It grows by each one's own subagents.
                family += subagents.pop((member.format, member.header.id), [])
            conversation.subagents = family[1:]
        return Found(sorted(conversations, key=lambda each: each.header.time or DAWN), self.unreadable)
