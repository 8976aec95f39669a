"""What `<`, `>` and here-documents read and write."""

from __future__ import annotations

import re
from collections.abc import Callable

from rulekeep.engine.analysis.programs.context import Context, Outcome
from rulekeep.engine.analysis.programs.targets import path_effects, write_effects
from rulekeep.engine.analysis.programs.values import shown
from rulekeep.engine.analysis.shell.expansion import Expander
from rulekeep.engine.analysis.shell.syntax import Node, Redirect, Redirected, Simple
from rulekeep.rules.effects import Effect

_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/.+")
_DESCRIPTOR = re.compile(r"\d+-?|-")


def redirected(
    node: Redirected, context: Context, expander: Expander, run: Callable[[Node, Context], Outcome]
) -> Outcome:
    targets = [(redirect, expander.text(redirect.target)) for redirect in node.redirects]
    files = [(redirect, path) for redirect, path in targets if _names_a_file(redirect, path)]
    stdin = context.stdin
    for redirect, target in targets:
        if redirect.operator in ("<<<", "<"):
            stdin = target if redirect.operator == "<<<" else context.content_of(target)
    captured = any(_takes_output(redirect) for redirect, _ in files)
    before, start = context.subshell(), len(context.analysis.effects)
    outcome = run(node.command, context._replace(stdin=stdin))
    before = _as_part_of_command(before, start, outcome)
    for redirect, path in files:
        before.record(_effects(redirect, path, outcome.output if _takes_output(redirect) else "", before))
    if node.command == Simple(()) and stdin:
        return outcome._replace(output=stdin)
    return outcome._replace(output="") if captured else outcome


def _names_a_file(redirect: Redirect, target: str) -> bool:
    duplicates = redirect.operator.endswith("&") and _DESCRIPTOR.fullmatch(target)
    return redirect.operator != "<<<" and not duplicates


def _takes_output(redirect: Redirect) -> bool:
    return ">" in redirect.operator and redirect.descriptor in ("", "1")


def _as_part_of_command(context: Context, start: int, outcome: Outcome) -> Context:
    """A redirection shares its command's step, and counts as done by way of that program."""
    step = min(outcome.proven, default=max(context.analysis.steps - 1, 0))
    runs = (e for e in context.analysis.effects[start:] if e.name == "run" and e.step == step)
    return context._replace(step=step, via=next((run.facts["via"] for run in runs), context.via))


def _effects(redirect: Redirect, path: str, output: str, context: Context) -> list[Effect]:
    path = path if context.dialect == "bash" else path.replace("\\", "/")
    if socket := _SOCKET.fullmatch(path):
        return [Effect("net.request", {"host": (shown(socket[1]),)}, text=shown(output))]
    if redirect.operator.startswith("<"):
        return path_effects("file.read", path, context)
    return write_effects(path, output, context, appends=redirect.operator.endswith(">>"))
