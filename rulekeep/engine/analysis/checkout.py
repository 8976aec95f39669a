"""What a git checkout's own small files say: its top folder, branch, settings and ignored files."""

from __future__ import annotations

import os
import re
from pathlib import Path

from rulekeep.engine.analysis.locations import exists
from rulekeep.engine.analysis.paths import read_small
from rulekeep.engine.analysis.world import World

_SECTION = re.compile(r'\[\s*([\w.-]+)(?:\s+"(.*)")?\s*\]')


def work_tree(world: World) -> Path:
    """The top folder of the repository that the call runs in, or else of the project."""
    return _top(world.cwd) or world.project


def _top(folder: Path) -> Path | None:
    while not exists(f"{folder}/.git"):
        if folder == folder.parent:
            return None
        folder = folder.parent
    return folder


def _git_folder(world: World) -> str:
    """In a linked worktree or a submodule, `.git` is a file that points to the folder."""
    top = work_tree(world)
    return os.path.join(top, _text(f"{top}/.git", world).removeprefix("gitdir:").strip() or ".git")  # noqa: PTH118


def _shared_folder(world: World) -> Path:
    """Where the refs and settings are that all worktrees have in common."""
    folder = Path(_git_folder(world))
    return folder / _text(folder / "commondir", world).strip()


def _text(file: str | Path, world: World) -> str:
    return read_small(str(file), world) or ""


def checked_out(world: World) -> str:
    """The branch, `HEAD` if there is none, or "" outside a repository."""
    if world.branch is not None:
        return world.branch if work_tree(world) == (_top(world.project) or world.project) else ""
    head = _text(f"{_git_folder(world)}/HEAD", world).strip()
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head and "HEAD"


def has_branch(name: str, world: World) -> bool:
    folder = _shared_folder(world)
    loose = read_small(f"{folder}/refs/heads/{name}", world)
    return loose is not None or f" refs/heads/{name}\n" in _text(folder / "packed-refs", world)


def setting(key: str, world: World) -> str | None:
    """A value such as `remote.origin.url`, from the repository's settings or else the user's."""
    for file in (_shared_folder(world) / "config", world.home / ".gitconfig"):
        section = ""
        for line in _text(file, world).splitlines():
            name, equals, value = (part.strip() for part in line.partition("="))
            if header := _SECTION.match(line.strip()):
                section = ".".join(filter(None, header.groups()))
            elif equals and f"{section}.{name}".lower() == key.lower():
                return value.strip('"')
    return None


def git_ignored(world: World) -> tuple[str, ...]:
    """What the project's `.gitignore` hides from a search that honours it, as `exclude` globs."""
    lines = _text(world.project / ".gitignore", world).splitlines() if _top(world.project) else []
    return tuple(line for line in map(str.strip, lines) if line and not line.startswith("#"))
