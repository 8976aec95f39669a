"""One run of a program: the values that its entry's clauses draw on, and the means to record effects."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import starmap

from rulekeep.engine.analysis.checkout import git_ignored
from rulekeep.engine.analysis.programs.arguments import Arguments
from rulekeep.engine.analysis.programs.cluster import current_cluster
from rulekeep.engine.analysis.programs.context import Context, Outcome
from rulekeep.engine.analysis.programs.entries import Clause, Entry
from rulekeep.engine.analysis.programs.repository import current_branch
from rulekeep.engine.analysis.programs.secrets import secrets_in
from rulekeep.engine.analysis.programs.targets import path_effects
from rulekeep.engine.analysis.programs.values import UNKNOWN, filled, holes, is_known, is_opaque, shown
from rulekeep.engine.analysis.programs.vocabulary import formatted_by
from rulekeep.errors import UsageError
from rulekeep.rules.effects import Command, Effect

_CLUSTER_FLAGS = ("--context", "--kube-context", "--kubeconfig")
_FLAG_STARTS = "-^/+"
_NOT_KNOWN = Outcome()
_OPERANDS = re.compile(r"\$(?P<first>-?\d+)(?P<range>\.\.(?P<last>-?\d+)?)?")


@dataclass(slots=True)
class Invocation:
    program: str
    argv: Sequence[str]
    """The arguments, without the program."""
    entry: Entry
    args: Arguments
    context: Context
    env: list[str] = field(default_factory=list)
    """Names that tell which environment the program works on."""
    outcome: Outcome = _NOT_KNOWN

    def values(self, source: str) -> list[str]:
        """What a source stands for: `a,b` is both, and `a|b` is the first that has a value."""
        for atoms in _choices(source):
            found: list[str] = []
            for atom in atoms:
                found += self._atom(atom)
            if found:
                return found
        return []

    def setting(self, clause: Clause, key: str, default: str = "") -> list[str]:
        return self.values(source) if (source := clause.settings.get(key, default)) else []

    def holds(self, condition: str) -> bool:
        """Whether any of the choices in `--force|$1=prod*` is given, and matches its pattern."""
        return bool(condition) and any(starmap(self._holds, _tests(condition)))

    def option(self, clause: Clause, key: str) -> bool:
        return key in clause.settings and self.holds(clause.settings[key])

    def applies(self, clause: Clause) -> bool:
        if not (clause.required or clause.excluded):
            return True
        return all(map(self.holds, clause.required)) and not any(map(self.holds, clause.excluded))

    def _holds(self, atom: str, pattern: str | None = None) -> bool:
        if pattern is None:
            if atom in self.args.values:
                return self.args.has(atom)
            return atom[0] not in _FLAG_STARTS and bool(self._atom(atom))
        return any(fnmatchcase(shown(value).lower(), pattern.lower()) for value in self._atom(atom))

    def _atom(self, atom: str) -> list[str]:
        if atom[0] in _FLAG_STARTS:
            return list(self.args.values.get(atom, ()))
        context, operands = self.context, self.args.operands
        match atom[0], atom[1:]:
            case "'", literal:
                return [literal]
            case "@", inner:
                return [context.content_of(path) for path in self._atom(inner)]
            case "%", name:
                return [] if (value := context.variable(name)) is None else [value]
            case "$", name:
                return self._positional(name)
        if atom.endswith(":"):
            return [word[len(atom) :] for word in operands if word.startswith(f"{atom[:-1]}=")]
        return [atom]

    def _positional(self, name: str) -> list[str]:
        if name in _NAMED_SOURCES:
            return list(_NAMED_SOURCES[name](self))
        return self.args.operands[_operands(name)]

    def emit(self, effect: str, /, *, text: str = "", certain: bool = True, **facts: Sequence[str]) -> None:
        """Records one effect. A fact whose spellings are all holes is unknown."""
        text = self.context.reveal(text)
        unknown = {fact for fact, spellings in facts.items() if any(map(is_opaque, spellings))}
        known = {fact: _spellings(spellings) for fact, spellings in facts.items()}
        self.record(
            [
                Effect(
                    effect,
                    {fact: spellings for fact, spellings in known.items() if spellings},
                    text=shown(text),
                    unknown=frozenset({*unknown, "text"} if self._hides(text) else unknown),
                    certain=certain,
                )
            ]
        )

    def _hides(self, text: str) -> bool:
        """A hole within a line is a date or a version. One that starts a line could say anything."""
        if is_known(text) and "\0" not in text:
            return False
        lines = filled(text, "\0").splitlines()
        return any(line.lstrip().startswith("\0") for line in lines) or bool(
            secrets_in(text, self.context.world)
        )

    def record(self, effects: Iterable[Effect], *, certain: bool = True) -> None:
        self.context.record(effects if certain else (effect.but(certain=False) for effect in effects))

    def touch(
        self,
        effect: str,
        path: str,
        *,
        recursive: bool = False,
        text: str = "",
        certain: bool = True,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
    ) -> None:
        found = path_effects(
            effect,
            path,
            self.context,
            recursive=recursive,
            text=shown(text),
            include=include,
            exclude=exclude,
        )
        self.record(found, certain=certain)

    def prints(self, output: str) -> None:
        self.outcome = self.outcome._replace(output=self.outcome.output.removesuffix(UNKNOWN) + output)

    def mark(self) -> int:
        """A place in the list of effects, to look back from with `since`."""
        return len(self.context.analysis.effects)

    def since(self, mark: int) -> list[Effect]:
        return self.context.analysis.effects[mark:]

    def revise(self, mark: int, effects: Iterable[Effect]) -> None:
        self.context.analysis.effects[mark:] = list(effects)

    def also_runs(self, program: str, *words: str) -> None:
        """Records another name for this run, such as `npm run test` for `npm test`."""
        command = Command(program, tuple(map(shown, words)), frozenset(self.args.spelt))
        self.record([Effect("run", {"command": (" ".join((program, *command.words)),)}, command)])

    def inner(self) -> Context:
        """The context of a process that this one starts."""
        context = self.context.nested().subshell().following(self.outcome.proven)
        return context._replace(env=(*context.env, *self.env))

    def run(self, argv: Sequence[str], context: Context | None = None) -> None:
        if argv:
            self._absorb(self.context.analysis.run_program(argv, context or self.inner()))

    def run_source(self, source: str, context: Context | None = None) -> None:
        self._absorb(self.context.analysis.run_source(source, context or self.inner()))

    def _absorb(self, inner: Outcome) -> None:
        self.outcome = Outcome(
            self.outcome.output.removesuffix(UNKNOWN) + inner.output, self.outcome.proven | inner.proven
        )


_NAMED_SOURCES: Mapping[str, Callable[[Invocation], Iterable[str]]] = {
    "*": lambda call: call.args.operands,
    "0": lambda call: call.args.subcommand[-1:],
    "via": lambda call: call.context.via,
    "group": lambda call: call.args.subcommand[:1],
    "--": lambda call: () if call.args.dashes_at is None else call.args.operands[call.args.dashes_at :],
    "args": lambda call: call.argv,
    "stdin": lambda call: () if call.context.stdin is None else [call.context.stdin],
    "lines": lambda call: filter(None, map(str.strip, (call.context.stdin or "").splitlines())),
    "found": lambda call: (str(hole) for hole in holes(call.context.stdin or "") if hole.roots),
    "branch": lambda call: [current_branch(call.context)],
    "cluster": lambda call: () if call.args.has(*_CLUSTER_FLAGS) else current_cluster(call.context),
    "ignored": lambda call: git_ignored(call.context.world),
    "formatted": lambda call: formatted_by(call.program),
    "unknown": lambda _: [UNKNOWN],
}


@lru_cache(maxsize=4096)
def _choices(source: str) -> list[list[str]]:
    return [list(filter(None, choice.split(","))) for choice in source.split("|")]


@lru_cache(maxsize=4096)
def _tests(condition: str) -> list[list[str]]:
    return [choice.split("=", 1) for choice in condition.split("|") if choice]


@lru_cache(maxsize=256)
def _operands(name: str) -> slice:
    if not (found := _OPERANDS.fullmatch(f"${name}")):
        return slice(0)
    first = int(found["first"])
    last = int(found["last"] or -1) if found["range"] else first
    return slice(first - 1 if first > 0 else first, last if last > 0 else last + 1 or None)


def check_source(source: str) -> None:
    for name in re.findall(r"(?:^|[|,@])(\$[^|,=]*)", source):
        if name[1:] not in _NAMED_SOURCES and not _OPERANDS.fullmatch(name):
            raise UsageError(f'unknown source "{name}"; use $1, $2.., $-1, $*, or one such as $stdin')


def _spellings(values: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(shown(value) for value in values if value and not is_opaque(value)))
