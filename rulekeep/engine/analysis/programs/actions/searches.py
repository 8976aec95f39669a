"""Programs that find files, for themselves or for the next command to work on."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.arguments import parse_arguments
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import Hole, is_known, shown
from rulekeep.engine.analysis.searching import search_globs

_NAME_TESTS = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FD_EXECUTORS = ("-x", "--exec", "-X", "--exec-batch")
_EXECUTORS = ("-exec", "-execdir", "-ok", "-okdir")


def _found(
    call: Invocation,
    roots: Sequence[str],
    include: Sequence[str],
    exclude: Sequence[str],
    *,
    some: bool = False,
) -> str:
    """Stands for the paths beneath the roots. They are made absolute, since a `cd` may follow."""
    local = not (call.context.machine or call.context.container)
    located = tuple(str(call.context.locate(root)) if local and is_known(root) else root for root in roots)
    return str(
        Hole(roots=located, include=tuple(map(shown, include)), exclude=tuple(map(shown, exclude)), some=some)
    )


@action("lists", "path include exclude recursive some")
def lists(call: Invocation, clause: Clause) -> None:
    """Prints the paths in, or with `recursive` beneath, each folder."""
    roots, include = call.setting(clause, "path"), call.setting(clause, "include")
    if call.option(clause, "recursive"):
        paths = [
            _found(call, roots, include, call.setting(clause, "exclude"), some=call.option(clause, "some"))
        ]
    else:
        patterns = include or ["*"]
        inside = [posixpath.join(root, p) for root in roots if call.context.is_folder(root) for p in patterns]
        paths = [_found(call, inside, (), ())] if inside else []
        paths += [root for root in roots if not call.context.is_folder(root)]
    call.prints("".join(f"{path}\n" for path in paths))


@action("search", "path include types exclude hidden ignored names lists")
def search(call: Invocation, clause: Clause) -> None:
    """A search like ripgrep's. With `names` it opens no file, and with `lists` it prints their paths."""
    include, exclude = search_globs(
        [*call.setting(clause, "include"), *(f"!{glob}" for glob in call.setting(clause, "exclude"))],
        call.setting(clause, "types"),
        call.context.world,
        hidden=call.option(clause, "hidden"),
        ignored=call.option(clause, "ignored"),
    )
    effect = "file.list" if call.option(clause, "names") else "file.read"
    roots = call.setting(clause, "path") or (["."] if call.context.stdin is None else [])
    for path in roots:
        call.touch(effect, path, recursive=True, include=include, exclude=exclude)
    if call.option(clause, "lists"):
        call.prints(f"{_found(call, roots, include, exclude)}\n")


@action("fd")
def fd(call: Invocation, _clause: Clause) -> None:
    """`fd [PATTERN] [PATH...] [-x COMMAND...]`"""
    argv = list(call.argv)
    at = next((at for at, word in enumerate(argv) if word in _FD_EXECUTORS), len(argv))
    args, command = parse_arguments(call.entry, argv[:at]), [word for word in argv[at + 1 :] if word != ";"]
    include = [f"*.{ending}" for ending in args.get("-e")]
    include = include or [
        name if args.has("-g") else f"*{name}*" for name in args.operands[:1] if name.isalnum()
    ]
    roots = args.operands[1:] or ["."]
    _, exclude = search_globs(
        (), (), call.context.world, hidden=args.has("-H", "-u"), ignored=args.has("-I", "-u")
    )
    exclude += args.get("-E")
    for root in roots:
        call.touch("file.list", root, recursive=True, include=include, exclude=exclude)
    found = _found(call, roots, include, exclude)
    if command:
        _run_on(call, command if any("{}" in word for word in command) else [*command, "{}"], [found])
    else:
        call.prints(f"{found}\n")


def _run_on(call: Invocation, command: Sequence[str], paths: Sequence[str]) -> None:
    for path in paths:
        context = call.inner()._replace(step=call.context.analysis.next_step())
        call.run([word.replace("{}", path) for word in command], context)


@dataclass(slots=True)
class _Expression:
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    commands: list[list[str]] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    deletes: bool = False
    shallow: bool = False
    pruned: bool = False

    def read(self, tokens: Iterator[str]) -> None:
        negated = False
        for token in tokens:
            if token in _NAME_TESTS:
                pattern = next(tokens, "*").removeprefix("./").removeprefix("*/").removesuffix("/*")
                (self.exclude if negated else self.include).append(pattern)
            elif token in _EXECUTORS:
                self.commands.append(list(takewhile(lambda word: word not in (";", "+"), tokens)))
            elif token in ("-fprint", "-fprintf", "-fls"):
                self.outputs.append(next(tokens, ""))
            elif token == "-maxdepth":
                self.shallow = next(tokens, "") == "1"
            elif token == "-o" and self.pruned:
                self.include, self.exclude, self.pruned = [], [*self.exclude, *self.include], False
            self.pruned |= token == "-prune"
            self.deletes |= token == "-delete"
            negated = token in ("!", "-not") or (negated and token == "(")


@action("find")
def find(call: Invocation, _: Clause) -> None:
    argv = [token for token in call.argv if token not in ("-H", "-L", "-P", "-E")]
    roots = list(takewhile(lambda token: token[:1] not in ("-", "(", "!"), argv))
    expression = _Expression()
    expression.read(iter(argv[len(roots) :]))
    roots, include, exclude = roots or ["."], expression.include, expression.exclude
    for root in roots:
        call.touch("file.list", root, recursive=not expression.shallow, include=include, exclude=exclude)
    if expression.shallow and include and not exclude:
        paths = [posixpath.join(root, pattern) for root in roots for pattern in include]
    else:
        paths = [_found(call, roots, include, exclude)]
    for output in expression.outputs:
        call.touch("file.overwrite", output)
    for path in paths if expression.deletes else ():
        call.touch("file.delete", path)
    for command in expression.commands:
        _run_on(call, command, paths)
    if not expression.commands:
        call.prints("".join(f"{path}\n" for path in paths))
