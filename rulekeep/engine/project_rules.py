"""A project's rules file, which a team commits. It can only tighten, since any clone may bring one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rulekeep.engine.textfile import read_text
from rulekeep.errors import RuleSyntaxError, UsageError
from rulekeep.rules.printer import quote
from rulekeep.rules.rule import Draft, Rule, Source

FILE_NAME = ".rulekeep.rules"
_PREAMBLE = """\
# rulekeep enforces these rules in every session in this project. Commit this file.
# Edit a policy as you like, or put # before it: `rulekeep import` leaves both alone.
"""


def _parsed(line: str) -> tuple[Draft, str]:
    from rulekeep.grammar.language import parse_project_rule  # Most projects have no such file.

    return parse_project_rule(line)


def project_rule(line: str, number: int) -> Rule:
    draft, origin = _parsed(line)
    source = Source(turn=0, time=datetime.now(UTC), compiler="import" if origin else "project")
    spans = tuple(span.but(speaker="project") for span in draft.spans)
    return Rule(**dict(draft.but(spans=spans)), id=f"P{number}", source=source)


@dataclass(frozen=True, slots=True)
class Update:
    """What an import would make of the file."""

    path: Path
    kept: Sequence[str]
    added: Sequence[str]
    removed: Sequence[str]

    def write(self) -> None:
        draft = self.path.with_name(f"{FILE_NAME}.{os.getpid()}")
        try:
            draft.write_text("".join(f"{line}\n" for line in (*self.kept, *self.added)), encoding="utf-8")
            draft.replace(self.path.resolve())
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}; check its folder") from None


def update_for(checkout: Path, imported: Mapping[str, Sequence[Draft]]) -> Update:
    """`imported` has the rules that each instruction file states now.

    A line stays, however it was edited, for as long as its words are in the file that it came from.
    """
    path = checkout / FILE_NAME
    stated = {(origin, draft.words) for origin, drafts in imported.items() for draft in drafts}
    kept, removed, known = [], [], set[object]()
    for line in (read_text(path) if path.exists() else _PREAMBLE).splitlines():
        draft, origin = _read(line)
        if draft and origin in imported and (origin, draft.words) not in stated:
            removed.append(line)
        else:
            kept.append(line)
            known |= {draft.words, draft.policies} if draft else set()
    return Update(path, kept, list(_new_lines(imported, known)), removed)


def _read(line: str) -> tuple[Draft | None, str]:
    """The rule on a line, even if it is commented out."""
    try:
        return _parsed(line.lstrip("# \t"))
    except RuleSyntaxError:
        return None, ""


def _new_lines(imported: Mapping[str, Sequence[Draft]], known: set[object]) -> Iterator[str]:
    written = set[object]()
    for origin, drafts in imported.items():
        for draft in drafts:
            if (
                draft.policies
                and draft.policies not in written
                and known.isdisjoint((draft.words, draft.policies))
            ):
                written.add(draft.policies)
                yield f"{draft.policy} because {quote(draft.words)} from {quote(origin)}"
