"""Whose rules apply. The protocol names no conversation, so the command line does."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from rulekeep.adapters._commands.choosing import find_listing
from rulekeep.adapters._frameworks import Run
from rulekeep.adapters._frameworks.sessions import Sessions, digest


@dataclass(frozen=True, slots=True)
class Target:
    folder: Path
    """Where the calls run."""
    session: str | None
    """None follows the latest session in the current folder, which may begin after this process."""

    @classmethod
    def project(cls, folder: Path) -> Target:
        return cls(folder, _session_of(folder))

    def run(self) -> Run:
        latest = None if self.session else find_listing(None)
        id = self.session or (latest.id if latest else _session_of(self.folder))
        sessions = Sessions(cwd=self.folder, compiler=False)
        return Run(sessions, id, owner=None, agent="", outermost=False, retries=0, proposes=False, effects={})


def _session_of(folder: Path) -> str:
    """The session that holds a project's held calls and used limits."""
    return f"mcp-{digest(str(folder))[:8]}"
