"""Which project a folder belongs to."""

from __future__ import annotations

from pathlib import Path


def project_of(folder: Path) -> str:
    """The main checkout of the enclosing git repository, shared by all its worktrees; else the folder."""
    for candidate in (folder, *folder.parents):
        marker = candidate / ".git"
        try:
            if marker.is_dir():
                return str(candidate)
            if marker.is_file():
                return str(_main_checkout(marker) or candidate)
        except (OSError, UnicodeDecodeError):
            break
    return str(folder)


def _main_checkout(marker: Path) -> Path | None:
    """A worktree's `.git` file points into the main repository. A submodule's has no `commondir`."""
    git_dir = marker.parent / marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    pointer = git_dir / "commondir"
    if not pointer.is_file():
        return None
    common = (git_dir / pointer.read_text(encoding="utf-8").strip()).resolve()
    return common.parent if common.name == ".git" else common
