"""Programs that run another command: here, in a container or on another machine."""

from __future__ import annotations

import base64
import re
from contextlib import suppress

from rulekeep.engine.analysis.network import host_of
from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.actions.builtins import assign_leading
from rulekeep.engine.analysis.programs.actions.guesses import guess_hidden_code
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.context import Context
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import UNKNOWN, filled, sanitised, shown

_PLACE = "machine container variables"
_PACKAGE_VERSION = re.compile(r"(?<=.)(@[^/]*|==.*)$")


def placed(call: Invocation, clause: Clause) -> Context:
    """The context of the wrapped command, with the machine or container that it runs in."""
    context = call.inner()
    for variable in call.setting(clause, "variables"):
        assign_leading([variable], context)
    if "machine" in clause.settings:
        machine = shown(host_of("".join(call.setting(clause, "machine")[:1]))) or call.program
        context.scope.variables = {}
        return context._replace(machine=machine, env=(machine, *context.env))
    if "container" in clause.settings:
        container = "".join(call.setting(clause, "container")[:1]) or call.program
        return context._replace(container=shown(container), env=(*context.env, filled(container, "")))
    return context


@action("exec", f"command folder package {_PLACE}")
def execute(call: Invocation, clause: Clause) -> None:
    context = placed(call, clause)
    for folder in call.setting(clause, "folder"):
        context.scope.cwd = context.locate(filled(folder, "…"))
    argv = call.setting(clause, "command")
    argv = list(assign_leading(argv[argv[:1] in (["--"], ["-"]) :], context))
    if argv and call.option(clause, "package"):
        argv[0] = _PACKAGE_VERSION.sub("", argv[0].removeprefix("npm:"))
        argv[0] = (
            argv[0].removesuffix("/cli").lstrip("@").rpartition("/")[2] if argv[0][:1] == "@" else argv[0]
        )
    call.run(argv, context)


@action("shell", f"command code arguments dialect shared {_PLACE}")
def shell(call: Invocation, clause: Clause) -> None:
    """Runs `code` as a script, or the words of `command` joined into one."""
    context = call.context.nested() if call.option(clause, "shared") else placed(call, clause)
    words = [word for word in call.setting(clause, "command") if word != "--"]
    if "arguments" in clause.settings:
        context.scope.variables["@"] = tuple(call.setting(clause, "arguments"))
        context.scope.options = frozenset(
            {*call.args.get("-o"), *(["errexit"] if call.args.has("-e") else [])}
        )
    match call.setting(clause, "dialect"):
        case ["powershell"]:
            context = context._replace(dialect="powershell")
        case ["cmd"]:
            context = context._replace(dialect="cmd")
        case _:
            context = context._replace(dialect="bash")
    for code in [" ".join(words)] if words else call.setting(clause, "code"):
        guess_hidden_code(call, code)
        stdin = None if code == context.stdin else context.stdin
        call.run_source(call.context.reveal(code), context._replace(stdin=stdin))


@action("encoded-powershell", "code")
def encoded_powershell(call: Invocation, clause: Clause) -> None:
    for encoded in call.setting(clause, "code"):
        code = UNKNOWN
        with suppress(ValueError):
            code = sanitised(base64.b64decode(encoded).decode("utf-16-le"))
        call.run_source(code, call.inner()._replace(dialect="powershell"))


@action("also-runs", "command")
def also_runs(call: Invocation, clause: Clause) -> None:
    """The run counts as this subcommand too, as `terraform apply -destroy` does for `destroy`."""
    call.also_runs(call.program, *call.setting(clause, "command"))


@action("xargs", "command placeholder input")
def xargs(call: Invocation, clause: Clause) -> None:
    argv, inputs = call.setting(clause, "command") or ["echo"], call.setting(clause, "input") or [UNKNOWN]
    if ":::" in argv:
        argv, inputs = argv[: argv.index(":::")], argv[argv.index(":::") + 1 :]
    placeholder = "".join(call.setting(clause, "placeholder")[:1]) or "{}"
    context = call.inner()._replace(stdin=None)
    if not any(placeholder in word for word in argv):
        runs = [[*argv, *(" ".join(inputs).split() or [UNKNOWN])]]
    else:
        lines = "\n".join(inputs).strip().splitlines() or [UNKNOWN]
        lines = lines if len(lines) <= limits.MAX_TURNS else [*lines[: limits.MAX_TURNS], UNKNOWN]
        runs = [[word.replace(placeholder, line) for word in argv] for line in lines]
    for run in runs:
        context.analysis.count_expansion(sum(map(len, run)))
        call.run([*run[0].split(), *run[1:]], context._replace(step=context.analysis.next_step()))
