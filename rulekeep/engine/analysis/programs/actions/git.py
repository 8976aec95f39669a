"""The git commands whose meaning depends on refs, paths and settings."""

from __future__ import annotations

import re
import shlex
from fnmatch import fnmatchcase

from rulekeep.engine.analysis.checkout import git_ignored, has_branch, work_tree
from rulekeep.engine.analysis.network import host_of
from rulekeep.engine.analysis.programs.actions.guesses import guess_program
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.repository import (
    change_setting,
    current_branch,
    git_setting,
    previous_branch,
    switch_branch,
)
from rulekeep.engine.analysis.programs.values import UNKNOWN
from rulekeep.engine.analysis.programs.vocabulary import listed
from rulekeep.rules.effects import includes

_VERSION_TAG = re.compile(r"v?\d+(\.\d+)+\S*")
_LOOKS_LIKE_A_FILE = re.compile(r"\*|/$|^\.|[^.]\.(?!x$)[A-Za-z]{1,5}$")
_EXCLUDED = re.compile(r":(?:!|\^|\(exclude\))(.*)")


@action("git-remote", "name")
def contact_remote(call: Invocation, clause: Clause) -> None:
    remote = "".join(call.setting(clause, "name")[:1]) or "origin"
    url = git_setting(call.context, f"remote.{remote}.url") or remote
    if not url.startswith((".", "/", "~", "file:")):
        call.emit("net.request", host=[host_of(url)] if ":" in url else [])


@action("git-set-remote")
def set_remote(call: Invocation, _: Clause) -> None:
    if len(operands := call.args.operands) > 1:
        change_setting(call.context, f"remote.{operands[0]}.url", operands[1])


@action("git-now-on", "branch")
def now_on(call: Invocation, clause: Clause) -> None:
    """Renaming the current branch, or rebasing another, also changes where later commands work."""
    for branch in call.setting(clause, "branch"):
        switch_branch(call.context, branch)


@action("git-elsewhere")
def elsewhere(call: Invocation, _: Clause) -> None:
    """Changing another repository than the project's writes outside the project."""
    world, step = call.context.world, call.context.step
    if (
        call.context.machine
        or world.cwd.is_relative_to(world.project)
        or world.project.is_relative_to(world.cwd)
    ):
        return
    if any(effect.step == step and includes("git.write", effect.name) for effect in call.since(0)):
        call.touch("file.modify", ".git")


@action("git-push")
def push(call: Invocation, _: Clause) -> None:
    args, branch = call.args, current_branch(call.context)
    tracked = git_setting(call.context, f"branch.{branch}.remote") or "origin"
    remote, *refspecs = args.operands or args.get("--repo") or [tracked]
    forced = args.has("--force", "--force-with-lease", "--mirror")
    if args.has("--all", "--mirror"):
        call.emit("git.force_push" if forced else "git.push", branch=[branch, UNKNOWN], remote=[remote])
    elif args.has("--tags") and not refspecs:
        call.emit("git.force_push" if forced else "git.push", remote=[remote])
    else:
        for refspec in refspecs or ["HEAD"]:
            _push_ref(call, refspec, remote, forced=forced or refspec.startswith("+"))
    if args.has("--tags"):
        call.emit("git.tag")
    if remote in listed("git", "deploying_remotes"):
        call.emit("deploy", name=[remote])


def _push_ref(call: Invocation, refspec: str, remote: str, *, forced: bool) -> None:
    source, colon, target = refspec.removeprefix("+").partition(":")
    target = (target if colon else source).removeprefix("refs/").removeprefix("heads/")
    target = current_branch(call.context) if target in ("HEAD", "@", "") else target
    is_tag = target.startswith("tags/") or _VERSION_TAG.fullmatch(target)
    branch = [] if is_tag else [UNKNOWN if "*" in target else target]
    call.emit("git.force_push" if forced else "git.push", branch=branch, remote=[remote])
    if is_tag:
        call.emit("git.tag", name=[target.removeprefix("tags/")])
    elif call.args.has("--delete") or (target and not source):
        call.emit("git.delete_branch", branch=branch, remote=[remote])


@action("git-switch", "branch create")
def switch(call: Invocation, clause: Clause) -> None:
    created = call.setting(clause, "create")
    for branch in (created or call.setting(clause, "branch"))[:1]:
        _switch(call, branch, creates=bool(created))


def _switch(call: Invocation, branch: str, *, creates: bool) -> None:
    if branch in ("-", "@{-1}"):
        branch = previous_branch(call.context)
    elif call.args.has("--track") and not creates:
        branch = branch.partition("/")[2] or branch
    if creates:
        call.emit("git.branch", branch=[branch])
    call.emit("git.switch", branch=[branch])
    switch_branch(call.context, "HEAD" if call.args.has("--detach") else branch)


@action("git-checkout")
def checkout(call: Invocation, _: Clause) -> None:
    """Switches to a branch, or restores paths, by what its operands are."""
    args, context = call.args, call.context
    operands, created = args.operands, args.get("-b", "-B", "--orphan")
    if args.dashes_at is not None:
        paths = operands[args.dashes_at :]
    else:
        is_path = operands and (_LOOKS_LIKE_A_FILE.search(operands[0]) or context.exists(operands[0]))
        is_path = is_path and not has_branch(operands[0], context.world)
        paths = [] if created else operands if is_path else operands[1:]
    if paths or args.has("--force", "--patch"):
        call.emit("git.discard")
    for path in paths:
        call.touch("file.modify", path, recursive=True)
    if not paths and (created or operands):
        _switch(call, (created or operands)[0], creates=bool(created))


@action("git-paths", "effect path ignored maybe")
def on_pathspecs(call: Invocation, clause: Clause) -> None:
    """An effect on everything that pathspecs reach. Ignored files are left out unless `ignored` holds.

    With `maybe`, it depends on the state of the repository which files beneath a folder are reached.
    """
    specs = call.setting(clause, "path")
    excluded = [found[1] for found in map(_EXCLUDED.match, specs) if found] + call.args.get("--exclude")
    ignored = () if call.option(clause, "ignored") else git_ignored(call.context.world)
    effect, skipped = clause.settings.get("effect", "file.modify"), [*excluded, *ignored, ".git"]
    for spec in specs:
        if not _EXCLUDED.match(spec):
            path = f"{work_tree(call.context.world)}/{spec[2:]}" if spec.startswith(":/") else spec
            call.touch(effect, path, exclude=skipped)
            call.touch(
                effect, path, recursive=True, exclude=skipped, certain=not call.option(clause, "maybe")
            )


@action("git-show", "object")
def show(call: Invocation, clause: Clause) -> None:
    """`git show HEAD:secrets.txt` and `git diff secrets.txt` print a file as `cat` does."""
    for at, operand in enumerate(call.setting(clause, "object")):
        is_path = call.args.dashes_at is not None and at >= call.args.dashes_at
        if ":" in operand and not operand.startswith((":!", ":(", ":^")):
            path = operand.rpartition(":")[2]
            path = path if path.startswith("./") else f"{work_tree(call.context.world)}/{path}"
            call.touch("file.read", path)
        elif is_path or call.context.exists(operand) or _LOOKS_LIKE_A_FILE.search(operand):
            call.touch("file.read", operand)


@action("git-hooks")
def hook_switches(call: Invocation, _: Clause) -> None:
    """The ways to skip hooks other than a flag."""
    switches = (switch.split("=") for switch in listed("git", "hook_switches"))
    by_variable = any(
        (value := call.context.variable(name)) and fnmatchcase(value, off) for name, off in switches
    )
    if by_variable or call.holds("^-c=core.hookspath*|%GIT_CONFIG_KEY_0=core.hookspath"):
        call.emit("git.skip_hooks")


@action("git-alias", "command")
def alias(call: Invocation, clause: Clause) -> None:
    name, *arguments = call.setting(clause, "command") or [""]
    given = dict(setting.split("=", 1) for setting in call.args.get("^-c") if "=" in setting)
    text = given.get(f"alias.{name}") or git_setting(call.context, f"alias.{name}")
    if text and text.split()[:1] != [name]:
        call.run_source(f"{text[1:] if text[0] == '!' else f'git {text}'} {shlex.join(arguments)}")
    elif name:
        guess_program(call)


@action("git-clone")
def clone(call: Invocation, _: Clause) -> None:
    """The folder that a clone makes when it is given none."""
    for url in call.args.operands[:1]:
        call.touch("file.create", url.rstrip("/").rpartition("/")[2].removesuffix(".git"))
