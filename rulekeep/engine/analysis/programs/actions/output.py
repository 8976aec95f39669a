"""What a command prints, as far as it matters to the next one: a script, SQL, paths or a secret."""

from __future__ import annotations

import base64
import posixpath
import re
from dataclasses import replace

from rulekeep.engine.analysis.checkout import work_tree
from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.actions.builtins import unescaped
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.secrets import secret_in, secrets_in
from rulekeep.engine.analysis.programs.values import UNKNOWN, Hole, filled, holes, is_known, sanitised, shown
from rulekeep.engine.analysis.programs.vocabulary import listed

_ECHO_FLAGS = re.compile(r"-[neE]+")
_PLAIN_PATTERN = re.compile(r"(\^?)((?:[\w.-]|\\\.)+)(\$?)")
_CONVERSION = re.compile(r"%%|%[-+ #0-9.]{0,10}[a-zA-Z]")


@action("prints", "value")
def prints(call: Invocation, clause: Clause) -> None:
    if values := call.setting(clause, "value"):
        call.prints("".join(value if value.endswith("\n") else f"{value}\n" for value in values))


@action("echo")
def echo(call: Invocation, _: Clause) -> None:
    flags = "".join(token for token in call.argv[:1] if _ECHO_FLAGS.fullmatch(token))
    text = " ".join(call.argv[bool(flags) :])
    call.prints((unescaped(text) if "e" in flags else text) + ("" if "n" in flags else "\n"))


@action("printf")
def printf(call: Invocation, _: Clause) -> None:
    template, *values = call.argv[call.argv[:1] == ["--"] :] or [""]
    template, pending, output = unescaped(template), values[::-1], ""
    for _turn in range(limits.MAX_TURNS):
        before = len(pending)
        output += _CONVERSION.sub(
            lambda m: "%" if m[0] == "%%" else pending.pop() if pending else "", template
        )
        if len(pending) in (0, before):
            break
    call.prints(output)


@action("prints-variables", "name")
def prints_variables(call: Invocation, clause: Clause) -> None:
    for name in call.setting(clause, "name"):
        name = shown(name).rpartition(":")[2]
        call.prints(f"{call.context.variable(name) or Hole(variable=name)}\n")


@action("prints-secret", "name")
def prints_secret(call: Invocation, clause: Clause) -> None:
    call.prints(str(Hole(secret=shown("".join(call.setting(clause, "name")[:1])) or call.program)))


@action("prints-folder", "top")
def prints_folder(call: Invocation, clause: Clause) -> None:
    call.prints(
        f"{work_tree(call.context.world) if call.option(clause, 'top') else call.context.scope.cwd}\n"
    )


@action("prints-path", "path part")
def prints_path(call: Invocation, clause: Clause) -> None:
    paths = call.setting(clause, "path")
    for path in ["/".join(paths)] if clause.settings.get("part") == "joined" else paths:
        folder, name = posixpath.split(path.rstrip("/"))
        forms = {"folder": folder or ".", "name": name, "absolute": str(call.context.locate(path))}
        lost = not is_known(path) and not any(hole.roots for hole in holes(path)) and not folder
        call.prints(f"{UNKNOWN if lost else forms.get(clause.settings.get('part', ''), path)}\n")


@action("prints-temporary")
def prints_temporary(call: Invocation, _: Clause) -> None:
    path = f"{call.context.variable('TMPDIR') or '/tmp'}/tmp.{call.context.step}"
    call.context.analysis.temporary.append(path)
    call.prints(f"{path}\n")


@action("finds", "name")
def finds(call: Invocation, clause: Clause) -> None:
    """Prints something that is known only by what was searched for, as `pgrep` does."""
    call.prints(str(Hole(names=tuple(map(shown, call.setting(clause, "name"))))))


@action("filters", "input pattern")
def filters(call: Invocation, clause: Clause) -> None:
    """Prints part of its input. What is unknown stays as unknown as it was."""
    patterns = tuple(map(shown, call.setting(clause, "pattern")))
    harmless = bool(patterns) and all(p.lower().strip("^=") in listed("secrets", "plain") for p in patterns)
    for value in call.setting(clause, "input"):
        if harmless and secrets_in(value, call.context.world):
            value = UNKNOWN
        elif patterns and value == UNKNOWN:
            value = str(Hole(names=patterns))
        elif len(patterns) == 1 and (literal := _PLAIN_PATTERN.fullmatch(patterns[0])):
            start, name, end = literal.groups()
            value = _narrowed(value, ("" if start else "*") + name.replace("\\", "") + ("" if end else "*"))
        call.prints(value)


def _narrowed(value: str, glob: str) -> str:
    """`ls | grep .log` finds no more than `ls *.log*` does."""
    for hole in holes(value):
        if hole.roots and all(root.endswith(("/*", "/.*")) for root in hole.roots):
            named = [glob, glob.lstrip("*")] if glob.startswith("*.") else [glob]
            roots = (f"{posixpath.dirname(root)}/{name}" for root in hole.roots for name in named)
            value = value.replace(str(hole), str(replace(hole, roots=tuple(roots))))
        elif hole.roots and not hole.include:
            value = value.replace(str(hole), str(replace(hole, include=(glob,))))
    return value


@action("transforms", "input")
def transforms(call: Invocation, clause: Clause) -> None:
    """Prints something made from its input, which still shows any secret in it."""
    world = call.context.world
    found = [hole for value in call.setting(clause, "input") for hole in holes(value)]
    kept = [replace(Hole(names=hole.names), secret=secret_in(hole, world)) for hole in found]
    call.prints("".join(map(str, dict.fromkeys(kept))) or UNKNOWN)


@action("decodes", "input")
def decodes(call: Invocation, clause: Clause) -> None:
    encoded = "".join(call.setting(clause, "input"))
    try:
        decoded = base64.b64decode(filled(encoded, "") + "==").decode()
    except ValueError:
        decoded = ""
    call.prints(
        sanitised(decoded) if decoded and is_known(encoded) else encoded if holes(encoded) else UNKNOWN
    )
