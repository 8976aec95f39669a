"""From a program and its arguments to effects, by way of its catalogue entry."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rulekeep.engine.analysis.programs.actions import perform
from rulekeep.engine.analysis.programs.actions.guesses import guess_program
from rulekeep.engine.analysis.programs.actions.scripts import SHELL_SHEBANG, run_file
from rulekeep.engine.analysis.programs.arguments import is_flag, parse_arguments
from rulekeep.engine.analysis.programs.context import Context, Outcome
from rulekeep.engine.analysis.programs.entries import Entry
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.qualifying import (
    named_environments,
    needs_qualifying,
    qualified,
    rehearsed,
)
from rulekeep.engine.analysis.programs.values import filled, holes, is_opaque, shown
from rulekeep.rules.effects import Command, Effect

_LAUNCHER_SUFFIX = re.compile(r"(?<=.)\.(exe|cmd|bat|com|phar)$", re.IGNORECASE)
_VERSION_SUFFIX = re.compile(r"-?\d[\d.]{0,8}$")
_PROGRAM_FOLDERS = ("bin", ".bin", "sbin", "Scripts")
_ASKS_ABOUT_ITSELF = ("--version", "-version", "-help", "/?")
_ASKS_A_SUITE_ABOUT_ITSELF = ("-h", "-V", "version")
_LONGEST_SHOWN = 120
_NO_ENTRY = Entry("")


def run_program(argv: Sequence[str], context: Context) -> Outcome:
    path, arguments = argv[0].replace("\\", "/"), argv[1:]
    program = _bare_name(path)
    known = _find_entry(program, path, context)
    entry = known or Entry(program)
    args = parse_arguments(entry, arguments)
    labels = (shown(" ".join((program, *args.usual))), program)
    context = context._replace(via=tuple(dict.fromkeys((*context.via, *labels))))
    call = Invocation(program, arguments, entry, args, context)
    start = call.mark()
    asks_for_help = _only_asks_for_help(call)
    _record_run(call, asks_for_help=asks_for_help)
    for folder in call.values(entry.chdir):
        if not is_opaque(folder):
            call.touch("file.list", folder)
        call.context = call.context.subshell()
        call.context.scope.cwd = call.context.locate(filled(folder, "…"))
    call.env = named_environments(call)
    if known:
        if not asks_for_help:
            _perform_entry(call)
    elif "/" in path or ("." in path and context.exists(path)):
        run_file(call, path)
    else:
        guess_program(call)
    if needs_qualifying(call, effects := call.since(start)):
        call.revise(start, qualified(call, effects))
    output, proven, truth, exits = call.outcome
    return Outcome(output, proven | {context.step}, truth, exits)


def _bare_name(path: str) -> str:
    """`$PYTHON` and `$KUBECTL` are taken at their word."""
    if path.isalnum():
        return path
    name = path.rstrip("/").rpartition("/")[2]
    if is_opaque(name) and (variable := holes(name)[0].variable):
        return variable.lower().removesuffix("_bin").removesuffix("_cmd")
    return _LAUNCHER_SUFFIX.sub("", shown(name))


def _find_entry(program: str, path: str, context: Context) -> Entry | None:
    """`./test` and `scripts/install` are the project's own, whatever their names. `bin/rails` is not."""
    find = context.analysis.catalogue.find
    entry = find(program, context.dialect) or find(_VERSION_SUFFIX.sub("", program))
    folder = path.rpartition("/")[0]
    if not entry or entry.script or not folder:
        return entry
    if folder in ("bin", "./bin"):
        return None if SHELL_SHEBANG.match(context.read(path) or "") else entry
    is_own = not folder.endswith(_PROGRAM_FOLDERS) and (context.read(path) or "").startswith("#!")
    return None if is_own else entry


def _record_run(call: Invocation, *, asks_for_help: bool) -> None:
    args = call.args
    operands, flags = list(map(shown, args.operands)), frozenset(args.spelt)
    if args.handed_over:
        passed = operands[-args.handed_over :]
        operands[-args.handed_over :] = (token for token in passed if not is_flag(token) and token != "--")
        flags |= parse_arguments(_NO_ENTRY, list(filter(is_flag, passed))).spelt
    printed = " ".join(shown(" ".join([call.program, *call.argv[:_LONGEST_SHOWN]])).split())
    printed = printed if len(printed) <= _LONGEST_SHOWN else f"{printed[: _LONGEST_SHOWN - 1]}…"
    if asks_for_help:
        call.record([Effect("run", {"command": (printed,)}, Command(call.program, (), flags))])
        return
    for subcommand in (args.usual,) if args.subcommand == args.usual else (args.subcommand, args.usual):
        command = Command(call.program, (*map(shown, subcommand), *operands), flags)
        call.record([Effect("run", {"command": (printed,)}, command)])


def _perform_entry(call: Invocation) -> None:
    entry, args, start = call.entry, call.args, call.mark()
    unlisted = entry.commands and not args.subcommand and not entry.own.clauses
    if unlisted and args.operands:
        guess_program(call)
    for clause in (*args.behaviour.clauses, *entry.always):
        if call.applies(clause):
            perform(call, clause)
    if call.holds(entry.own.dry) or call.holds(args.behaviour.dry):
        call.revise(start, rehearsed(call.since(start)))


def _only_asks_for_help(call: Invocation) -> bool:
    alone = call.argv[0] if len(call.argv) == 1 else ""
    is_suite = bool(call.entry.commands)
    if is_suite and list(call.argv[:1]) == ["help"]:
        return True
    asks = call.args.has("--help", "-help") and call.entry.name not in ("echo", "printf")
    return asks or alone in _ASKS_ABOUT_ITSELF or (is_suite and alone in _ASKS_A_SUITE_ABOUT_ITSELF)
