"""Code that a command runs: the project's shell scripts, other script files, and inline programs."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import Literal

from rulekeep.engine.analysis.inline import inline_effects
from rulekeep.engine.analysis.network import request_effects
from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.actions.guesses import guess_script
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.context import Context, Dialect
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import filled, is_known, is_opaque, sanitised, shown
from rulekeep.engine.analysis.programs.vocabulary import listed, section
from rulekeep.rules.effects import Effect

SHELL_SHEBANG = re.compile(r"#!.{0,60}\b(ba|z|da|k|a)?sh\b")
_CALL = re.compile(r"""\b(\w{1,40})\s?\(?\s?(["'])([^"']{1,2000})\2""")
_DIALECTS: dict[str, Dialect] = {".sh": "bash", ".bash": "bash", ".zsh": "bash", ".ps1": "powershell"}
_DIALECTS |= {".bat": "cmd", ".cmd": "cmd"}
_LANGUAGES: dict[str, Literal["python", "node"]] = {
    ".py": "python",
    ".js": "node",
    ".mjs": "node",
    ".cjs": "node",
}


def entered(context: Context, script: str) -> Context | None:
    """The context within a script or target, unless it is already running or lies too deep."""
    if script in context.scripts or len(context.scripts) >= limits.MAX_SCRIPT_DEPTH:
        return None
    return context._replace(scripts=(*context.scripts, script), dialect="bash")


def run_file(call: Invocation, path: str) -> None:
    """A program named by its path: followed if it is a shell script, and judged by its name either way."""
    start, file = call.mark(), call.context.locate(path)
    text = call.context.read(path) or ""
    dialect = _DIALECTS.get(file.suffix.lower())
    if not dialect and (
        SHELL_SHEBANG.match(text) or call.context.via[-2:-1] in (("bash",), ("sh",), ("zsh",))
    ):
        dialect = "bash"
    context = entered(call.inner(), str(file)) if text and dialect else None
    if context and dialect:
        context.scope.variables |= {"@": tuple(call.argv), "0": (str(file),), "BASH_SOURCE": (str(file),)}
        context.scope.options, context.scope.functions = frozenset(), {}
        call.run_source(text, context._replace(dialect=dialect))
    elif file in call.context.analysis.written and file.suffix in _LANGUAGES:
        _run_inline(call, text, _LANGUAGES[file.suffix])
    guess_script(call, start, followed=context is not None)


@action("script", "command")
def script(call: Invocation, clause: Clause) -> None:
    """An interpreter's script file is a program of its own: `python manage.py migrate`."""
    if argv := call.setting(clause, "command"):
        if argv[0].startswith("/dev/fd/"):
            call.run_source(call.context.read(argv[0]) or "")
        else:
            call.run([argv[0] if "/" in argv[0] else f"./{argv[0]}", *argv[1:]])


@action("source", "command")
def source(call: Invocation, clause: Clause) -> None:
    """Only the project's scripts are followed: the values in a `.env` must stay out of reports."""
    path, *arguments = call.setting(clause, "command") or [""]
    call.touch("file.read", path)
    is_script = posixpath.splitext(path)[1] in _DIALECTS or path.startswith("/dev/fd/")
    context = entered(call.context.nested(), str(call.context.locate(path)))
    file = call.context.locate(path)
    is_own = file.is_relative_to(call.context.world.project) or file in call.context.analysis.written
    if is_script and is_own and context and (text := call.context.read(path)):
        context.scope.variables |= {"@": tuple(arguments)} if arguments else {}
        call.run_source(text, context)
    elif is_script:
        call.emit("unknown", name=[posixpath.basename(path)])


@action("inline", "code language")
def inline(call: Invocation, clause: Clause) -> None:
    for code in map(call.context.reveal, call.setting(clause, "code")):
        if is_opaque(code):
            call.emit("unknown", name=[call.program])
        else:
            _run_inline(call, code, "node" if call.setting(clause, "language") == ["node"] else "python")


@action("foreign-code", "code")
def foreign_code(call: Invocation, clause: Clause) -> None:
    """Code in a language that is not parsed. Only calls with a literal first argument are seen."""
    for code in map(call.context.reveal, call.setting(clause, "code")):
        call.emit("unknown", name=[call.program])
        for function, _quote, argument in _CALL.findall(code):
            effect = next(
                (key for key in section("foreign_calls") if function in listed("foreign_calls", key)), ""
            )
            if effect == "shell":
                call.run_source(argument, call.inner()._replace(dialect="bash"))
            elif effect and "://" in argument:
                call.record(request_effects(shown(argument)))
            elif effect:
                call.touch(effect, argument, recursive=effect == "file.delete")


def _run_inline(call: Invocation, code: str, language: Literal["python", "node"]) -> None:
    def shell(command: str | Sequence[str]) -> list[Effect]:
        start, context = call.mark(), call.inner()._replace(dialect="bash")
        if isinstance(command, str):
            context.analysis.run_source(sanitised(command), context)
        elif command:
            context.analysis.run_program([sanitised(word) for word in command], context)
        effects = call.since(start)
        call.revise(start, [])
        return effects

    call.record(inline_effects(filled(code, "_unknown_"), language, call.context.world, shell))
    if not is_known(code):
        call.emit("unknown", name=[call.program])
