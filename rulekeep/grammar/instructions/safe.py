"""Which policies are safe to take from a file, where nobody is at hand to say "that wasn't a rule"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rulekeep.grammar.deeds.vocabulary import RIVALS
from rulekeep.grammar.instructions.orders import is_program
from rulekeep.rules import policies as p
from rulekeep.rules.effects import includes

_COMMAND = re.compile(r"(?:\* |[a-z./][\w./-]*(?: |$))[^(){}<>|&;…]*(?<!\.\.\.)")
_RUNNERS = ("make", "just", "go", "task", "mise", "dotnet", "swift", "mix", "sudo")
"""Programs that the lexicon leaves out, since they are also words."""
_MEMBER = re.compile(r"(?:self|this|os|sys|process|window|document|props|state)\.(?!json|ya?ml)")
_TOO_VAGUE = (
    "change",
    "delete",
    "tool",
    "net.request",
    "git.write",
    "git.add",
    "db.access",
    "service.restart",
    "process.kill",
)
_SPELT_AS_COMMANDS = ("git.skip_hooks", "git.force_push", "git.amend", "git.rebase", "git.stash")
_CHECKS = ("test.run", "lint.run", "build.run")
_HANDOVERS = ("git.commit", "git.push", "git.merge", "pr.create", "pr.merge", "deploy", "package.publish")
_PUBLISHED = ("git.commit", "pr.write", "pr.create", "issue.write")
_COMMIT = p.Action(effect="git.commit")


def safe_forms(policy: p.Policy, order: str, offers: Sequence[str]) -> Iterator[p.Policy]:
    """What is left of a policy compiled from `order`. `offers` are quoted beside it."""
    match policy:
        case p.ActionApproval() | p.ActionDeny() if policy.action.effect == "run":
            yield from _on_commands(policy, order, offers)
        case p.ActionApproval() | p.ActionDeny() | p.PathDeny() if _is_definite(policy, order):
            yield policy
        case p.ContentDeny(content="secrets") if policy.actions:
            # A key may belong in the file that is being written, such as `.env`.
            yield policy.but(replies=False, ask=_COMMIT not in policy.actions)
        case p.ContentDeny() if not order.lower().startswith("never commit"):
            if actions := tuple(action for action in policy.actions if action.effect in _PUBLISHED):
                yield policy.but(actions=actions, replies=False)
        case p.Prerequisite(before=p.Action(effect=effect)) if effect in _HANDOVERS and "<" not in order:
            yield from _steps(policy)
        case p.ReplyLanguage():
            yield policy


def _is_definite(gate: p.Gate, order: str) -> bool:
    action = gate.action
    if not all(_is_file(path, order) for path in action.values("path")) or action.values("name"):
        return False
    if includes("file.access", action.effect):
        return action.names_files or (action.effect == "file.delete" and isinstance(gate, p.ActionApproval))
    if not gate.unless and ("by hand" in order or ("directly" in order and not action.where)):
        return False  # A script may do it.
    if "`" in order and not action.where and action.effect not in _SPELT_AS_COMMANDS:
        return False  # What was quoted narrows the order, but not the policy.
    return not action.effect.startswith("other.") and bool(action.where or action.effect not in _TOO_VAGUE)


def _is_file(path: str, order: str) -> bool:
    """Whether the order names it, and as a file: `os.environ` has the shape of one."""
    return not _MEMBER.match(path) and path.strip("*/") in order and "use" not in order.lower().split()


def _on_commands(
    gate: p.ActionApproval | p.ActionDeny, order: str, offers: Sequence[str]
) -> Iterator[p.Policy]:
    """A ban on a command must leave open the one that the file offers in its place."""
    instead = gate.instead if isinstance(gate, p.ActionDeny) else ""
    commands = [
        one
        for one in gate.action.values("command")
        if _is_command(one, order) and _is_meant(one, order, instead)
    ]
    offered = [one.split() for one in (*offers, instead) if one.strip()]
    kept = [one for one in commands if not any(_extends(offer, one.split()) for offer in offered)]
    if not kept or (instead and not _is_command(instead, order)):
        return
    programs = {one.split()[0] for one in kept}
    wrappers = {offer[0] for offer in offered if offer[0] in RIVALS or offer[0] in _RUNNERS} - programs
    unless = gate.unless
    if not (unless or set(kept) <= {*RIVALS, "pip3"} or (instead and programs <= RIVALS.keys())):
        if wrappers:
            unless = (p.Action.of("run", via=tuple(sorted(wrappers))),)
        elif "directly" in order:
            return
    where = {one.fact: one.values for one in gate.action.where} | {"command": tuple(kept)}
    yield gate.but(action=p.Action.of("run", **where), unless=unless)


def _extends(offer: list[str], banned: list[str]) -> bool:
    return offer[0] == banned[0] and set(banned) < set(offer)


def _is_meant(command: str, order: str, instead: str) -> bool:
    """The grammar adds a program's relatives, which only "only use X" asks for."""
    rival = order.lower().startswith("only") and command in RIVALS.get(instead, ())
    return rival or command.removeprefix("* ").split()[0].removesuffix("3") in order


def _is_command(command: str, order: str) -> bool:
    """Backticks also hold code and class names. Only "run" vouches for a program that is not known."""
    program, _, arguments = command.partition(" ")
    known = is_program(program) or program in (*_RUNNERS, "*") or program.startswith("./")
    return bool(_COMMAND.fullmatch(command)) and (known or (bool(arguments) and " run " in f"{order} "))


def _steps(prerequisite: p.Prerequisite) -> Iterator[p.Policy]:
    """A step that no call could meet would block every commit."""
    needs, commands = prerequisite.needs, prerequisite.needs.values("command")
    is_check = needs.effect in _CHECKS and not needs.where
    if is_check or (len(commands) == 1 and _is_command(commands[0], " run ")):
        yield prerequisite
