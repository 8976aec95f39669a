"""Which project a folder belongs to, and where the paths in a project's rules start."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from rulekeep.rules.policies import Action, Gate, Selector
from rulekeep.rules.rule import Draft, Rule

D = TypeVar("D", bound=Draft)


def checkout_of(folder: Path) -> Path:
    """The top of the enclosing git checkout or worktree; else the folder."""
    return next((above for above in (folder, *folder.parents) if os.path.lexists(above / ".git")), folder)


def project_of(folder: Path) -> str:
    """The main checkout of the enclosing git repository, shared by all its worktrees; else the folder."""
    checkout = checkout_of(folder)
    with suppress(OSError, UnicodeDecodeError):
        if (checkout / ".git").is_file():
            return str(_main_checkout(checkout / ".git") or checkout)
    return str(checkout)


def _main_checkout(marker: Path) -> Path | None:
    """A worktree's `.git` file points into the main repository. A submodule's has no `commondir`."""
    git_dir = marker.parent / marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    pointer = git_dir / "commondir"
    if not pointer.is_file():
        return None
    common = (git_dir / pointer.read_text(encoding="utf-8").strip()).resolve()
    return common.parent if common.name == ".git" else common


def anchored(rule: Rule, checkout: Path) -> Rule:
    """A kept or locked rule as a session beneath the top of the checkout must read it.

    Such a rule was not written for this session's folder, so `secrets/**` also means the one at the top.
    """
    if not rule.locked and rule.scope.reach == "session":
        return rule
    return with_paths_from(checkout, rule)


def with_paths_from(folder: Path, rule: D) -> D:
    """Each relative path in the rule then also means the one beneath this folder."""

    def widen(action: Action) -> Action:
        paths = action.values("path")
        beneath = [(folder / path).as_posix() for path in paths if _starts_at_the_project(path)]
        both = {"path": (*paths, *beneath)}
        return action.but(
            where=[Selector(fact=s.fact, values=both.get(s.fact, s.values)) for s in action.where]
        )

    return rule.but(
        policies=[
            policy.but(action=widen(policy.action), unless=list(map(widen, policy.unless)))
            if isinstance(policy, Gate)
            else policy
            for policy in rule.policies
        ]
    )


def _starts_at_the_project(pattern: str) -> bool:
    return "/" in pattern.rstrip("/") and not (
        pattern.startswith(("~", "..", "**")) or Path(pattern).is_absolute()
    )
