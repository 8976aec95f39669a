"""Finding a project's instruction files, and reading their rules."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from rulekeep.engine.project import with_paths_from
from rulekeep.engine.textfile import read_text
from rulekeep.errors import UsageError
from rulekeep.grammar.instructions import Instruction, instructions_in
from rulekeep.rules.rule import Moment

LARGEST_FILE = 200_000
_USUAL = (
    "CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md", "AGENTS.md", "GEMINI.md", ".clinerules",
    ".github/copilot-instructions.md", ".cursorrules", ".cursor/rules/**/*.mdc", ".windsurfrules",
)  # fmt: skip
_FOR_THEIR_FOLDER = ("claude.md", "agents.md", "gemini.md")
_INCLUDE = re.compile(r"(?<!\S)@([\w./-]+\.md)\b", re.IGNORECASE)


def read_instructions(checkout: Path, named: Sequence[Path]) -> dict[str, list[Instruction]]:
    """The rules of the named files or else the usual ones, and of those that they include with `@`."""
    files = list(named) or [file for name in _USUAL for file in sorted(checkout.glob(name)) if file.is_file()]
    if not files:
        raise UsageError(f"{checkout} has no CLAUDE.md, AGENTS.md or the like; name the file to import")
    found: dict[str, list[Instruction]] = {}
    for file in files:
        real = file.resolve()
        origin = real.relative_to(checkout) if real.is_relative_to(checkout) else Path(real.name)
        if origin.as_posix() not in found:
            text = _text_of(file)
            found[origin.as_posix()] = list(_placed(text, origin))
            included = ((real.parent / name).resolve() for name in _INCLUDE.findall(text))
            files += [other for other in included if other.is_relative_to(checkout) and other.is_file()]
    return found


def _text_of(file: Path) -> str:
    text = read_text(file)
    if len(text) > LARGEST_FILE or "\0" in text:
        raise UsageError(
            f"{file} is not a text of at most {LARGEST_FILE:,} characters; name an instruction file"
        )
    return text


def _placed(text: str, origin: Path) -> Iterator[Instruction]:
    """The paths in a subfolder's AGENTS.md may start at that subfolder."""
    is_nested = origin.name.lower() in _FOR_THEIR_FOLDER and origin.parent.name not in ("", ".claude")
    for one in instructions_in(text, Moment(1, datetime.now(UTC))):
        yield replace(one, draft=with_paths_from(origin.parent, one.draft)) if is_nested else one
