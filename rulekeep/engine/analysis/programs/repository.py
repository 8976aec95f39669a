"""What a git repository's own small files say: the current branch, remotes and aliases."""

from __future__ import annotations

import re
from pathlib import Path

from rulekeep.engine.analysis.programs.context import Context
from rulekeep.engine.analysis.programs.values import UNKNOWN

_SECTION = re.compile(r'\[\s*([\w.-]+)(?:\s+"(.*)")?\s*\]')


def work_tree(context: Context) -> Path:
    """The top folder of the repository that the command runs in, or else of the project."""
    cwd = context.scope.cwd
    tops = (folder for folder in (cwd, *cwd.parents) if context.exists(str(folder / ".git")))
    return next(tops, context.world.project)


def _git_folder(context: Context) -> Path:
    """In a linked worktree or a submodule, `.git` is a file that points to the folder."""
    top = work_tree(context)
    pointer = None if context.is_folder(str(top / ".git")) else context.read(str(top / ".git"))
    return top / (pointer or ".git").removeprefix("gitdir:").strip()


def current_branch(context: Context) -> str:
    if switched := context.analysis.selected.get(f"branch {work_tree(context)}"):
        return switched
    head = (context.read(str(_git_folder(context) / "HEAD")) or "").strip()
    if not head:
        return UNKNOWN
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else "HEAD"


def has_branch(context: Context, name: str) -> bool:
    folder = _git_folder(context)
    packed = context.read(str(folder / "packed-refs")) or ""
    return context.read(f"{folder}/refs/heads/{name}") is not None or f" refs/heads/{name}\n" in packed


def previous_branch(context: Context) -> str:
    return context.analysis.selected.get(f"previous {work_tree(context)}", UNKNOWN)


def switch_branch(context: Context, branch: str) -> None:
    top = work_tree(context)
    context.analysis.selected |= {f"previous {top}": current_branch(context), f"branch {top}": branch}


def git_setting(context: Context, key: str) -> str | None:
    """A value such as `remote.origin.url`, from the repository's settings or else the user's."""
    folder = _git_folder(context)
    shared = folder / (context.read(str(folder / "commondir")) or "").strip()
    for file in (shared / "config", context.world.home / ".gitconfig"):
        section = ""
        for line in (context.read(str(file)) or "").splitlines():
            name, equals, value = (part.strip() for part in line.partition("="))
            if header := _SECTION.match(line.strip()):
                section = ".".join(filter(None, header.groups()))
            elif equals and f"{section}.{name}".lower() == key.lower():
                return value.strip('"')
    return None
