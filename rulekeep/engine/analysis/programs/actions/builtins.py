"""Commands that change what the shell remembers: its folder, variables and options."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.context import Context, Outcome
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import UNKNOWN, filled, is_known, is_opaque

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|0?[0-7]{1,3}|u[0-9a-cA-C][0-9a-fA-F]{3}|.)", re.DOTALL)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", "\\": "\\", "'": "'", '"': '"'}


def unescaped(text: str) -> str:
    """Backslash escapes as `printf` and `$'...'` read them."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "01234567":
            return chr(int(code, 8) or 10)
        return chr(int(code[1:], 16) or 10) if len(code) > 1 else _LETTERS.get(code, found[0])

    return _ESCAPE.sub(character, text)


def assign_leading(words: Sequence[str], context: Context) -> Sequence[str]:
    """Sets the `NAME=value` words at the start, and returns the others."""
    for at, word in enumerate(words):
        if not (found := _ASSIGNMENT.fullmatch(word)):
            return words[at:]
        context.scope.variables[found[1]] = (found[2],)
    return ()


@action("cd", "path push")
def change_folder(call: Invocation, clause: Clause) -> None:
    """After a `cd` to who knows where, the current folder is still the best guess."""
    context, scope = call.context, call.context.scope
    path = "".join(call.setting(clause, "path")[:1]) or "~"
    path = context.variable("OLDPWD") or UNKNOWN if path == "-" else path
    if call.option(clause, "push"):
        scope.folders += (scope.cwd,)
    scope.variables["OLDPWD"] = (str(scope.cwd),)
    if not is_opaque(path):
        call.touch("file.list", path)
        scope.cwd = context.locate(filled(path, "*"))
    if len(scope.cwd.parts) > 2 * limits.MAX_NESTING:
        raise limits.PastLimitError
    call.prints("")


@action("popd")
def return_to_folder(call: Invocation, _: Clause) -> None:
    scope = call.context.scope
    if scope.folders:
        scope.cwd, scope.folders = scope.folders[-1], scope.folders[:-1]


@action("assign", "words upper")
def assign(call: Invocation, clause: Clause) -> None:
    for word in call.setting(clause, "words"):
        name, equals, value = word.partition("=")
        assign_leading(
            [(name.upper() if call.option(clause, "upper") else name) + equals + value], call.context
        )


@action("select", "name value")
def select(call: Invocation, clause: Clause) -> None:
    """Remembers a switch of cluster or workspace, which later commands read as `%name`."""
    for name, value in zip(call.setting(clause, "name"), call.setting(clause, "value"), strict=False):
        call.context.analysis.selected[name] = value


@action("read-line")
def read_line(call: Invocation, _: Clause) -> None:
    names, line = call.args.operands or ["REPLY"], (call.context.stdin or UNKNOWN).strip()
    fields = line.split((call.context.variable("IFS") or "")[:1] or None, len(names) - 1)
    for at, name in enumerate(names):
        call.context.scope.variables[name] = (fields[at] if len(fields) == len(names) else UNKNOWN,)


@action("set-options")
def set_options(call: Invocation, _: Clause) -> None:
    scope, args = call.context.scope, call.args
    scope.options |= {*args.get("-o"), *(["errexit"] if args.has("-e") else [])}
    if "+e" in args.operands:
        scope.options -= {"errexit"}
    if args.dashes_at is not None:
        scope.variables["@"] = tuple(args.operands[args.dashes_at :])


@action("shift")
def shift(call: Invocation, _: Clause) -> None:
    variables, count = call.context.scope.variables, "".join(call.args.operands[:1])
    if "@" in variables:
        variables["@"] = variables["@"][int(count) if count.isdecimal() and len(count) < 4 else 1 :]


@action("exit")
def leave(call: Invocation, _: Clause) -> None:
    call.outcome = Outcome("", exits=True)


@action("compare")
def compare(call: Invocation, _: Clause) -> None:
    """Decides `[ a = b ]` where both sides are known, so that a script's other branches do not count."""
    truth = None
    match [word for word in call.argv if word not in ("]", "]]")]:
        case [left, "=" | "==" | "!=" as operator, right] if not set(right) & set("*?["):
            truth = (left == right) != (operator == "!=")
        case ["-z" | "-n" as operator, value]:
            truth = bool(value) == (operator == "-n")
    call.outcome = Outcome("", truth=truth if all(map(is_known, call.argv)) else None)


@action("alias")
def alias(call: Invocation, _: Clause) -> None:
    for word in call.args.operands:
        if found := _ASSIGNMENT.fullmatch(word):
            call.context.scope.functions[found[1]] = partial(_run_alias, found[1], found[2])


def _run_alias(name: str, text: str, arguments: Sequence[str], context: Context) -> Outcome:
    inner = context.nested().subshell()
    del inner.scope.functions[name]
    inner.scope.variables["@"] = tuple(arguments)
    return context.analysis.run_source(f'{text} "$@"', inner)
