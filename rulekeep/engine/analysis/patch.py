"""The files that an `apply_patch` body or a unified diff would change."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from rulekeep.engine.analysis.paths import file_effects
from rulekeep.engine.analysis.world import World
from rulekeep.rules.effects import Effect

_ENVELOPE = re.compile(r"\s*\*\*\* (Add File|Update File|Delete File|Move to): *(.+)", re.IGNORECASE)
_OPERATIONS = {"add file": "file.overwrite", "update file": "file.modify", "delete file": "file.delete"}
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(r'diff --git "?a/.{1,4096}? "?b/(.+?)"?$')
_GIT_OPERATIONS = {
    "deleted file mode": "file.delete",
    "new file mode": "file.overwrite",
    "new mode": "file.chmod",
}


@dataclass(slots=True)
class _Change:
    operation: str
    path: str
    moved_to: str = ""
    added: list[str] = field(default_factory=list)


def patch_effects(text: str, world: World) -> list[Effect]:
    """One effect for each file, with the lines that the patch adds as its `text`."""
    lines = text.replace("\r\n", "\n").split("\n")
    effects: list[Effect] = []
    for change in list(_enveloped(lines)) or list(_unified(lines)):
        added = "\n".join(change.added)
        if change.moved_to:
            effects += file_effects("file.move", change.path, world)
            effects += file_effects("file.overwrite", change.moved_to, world, text=added)
        if change.added or not change.moved_to:
            effects += file_effects(change.operation, change.path, world, text=added)
    return effects


def _enveloped(lines: list[str]) -> Iterator[_Change]:
    change = _Change("", "")
    for line in lines:
        if not (header := _ENVELOPE.match(line)):
            change.added += [line[1:]] if line.startswith("+") else []
        elif operation := _OPERATIONS.get(header[1].lower()):
            yield (change := _Change(operation, header[2].strip()))
        else:
            change.moved_to = header[2].strip()


def _unified(lines: list[str]) -> Iterator[_Change]:
    change, announced, removals = _Change("", ""), False, 0
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if header := _GIT_HEADER.match(line):
            yield (change := _Change("file.modify", header[1]))
            announced = True
        elif hunk := _HUNK.match(line):
            announced, removals = False, int(hunk[1] or 1)
        elif line.startswith("+++ ") and before.startswith("--- ") and (removals < 0 or after[:2] == "@@"):
            if not announced:
                yield (change := _between(_header_path(before), _header_path(line)))
            announced = False
        elif announced:
            _read_git_header(line, change)
        elif line.startswith("+"):
            change.added.append(line[1:])
        else:
            removals -= 1


def _read_git_header(line: str, change: _Change) -> None:
    if line.startswith("rename from "):
        change.path, change.moved_to = line.removeprefix("rename from ").strip('"'), change.path
    elif line.startswith("copy to "):
        change.operation = "file.overwrite"
    change.operation = _GIT_OPERATIONS.get(line.rpartition(" ")[0], change.operation)


def _header_path(line: str) -> str:
    return re.sub(r"^[ab]/", "", line[4:].partition("\t")[0].strip().strip('"'))


def _between(old: str, new: str) -> _Change:
    if new == "/dev/null":
        return _Change("file.delete", old)
    return _Change("file.overwrite" if old == "/dev/null" else "file.modify", new)
