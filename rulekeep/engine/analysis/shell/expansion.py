"""Expanding words as far as their values are known: braces, `~`, parameters and substitutions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.context import Context, Outcome
from rulekeep.engine.analysis.programs.secrets import is_secret_name
from rulekeep.engine.analysis.programs.values import UNKNOWN, Hole, is_known
from rulekeep.engine.analysis.shell.syntax import Block, Parameter, Substitution, Text, Word

_BRACES = re.compile(r"\{([^{},]*,[^{}]*|(\d{1,9})\.\.(\d{1,9}))\}")
_TILDE = re.compile(r"^(\w+=)?~(?=[/\\]|$)")
_LONGEST_TRIMMED = 1_000
# Stand-ins that keep quoted text out of brace expansion and word splitting.
_SPLIT, _HELD = "\ue002", "\ue003"
_LITERAL = re.compile(f"[^~{{{_SPLIT}{_HELD}]+")


@dataclass(slots=True)
class Expander:
    context: Context
    run: Callable[[Block, Context], Outcome]

    def fields(self, words: Iterable[Word]) -> list[str]:
        return [field for word in words for field in self._fields(word)]

    def text(self, word: Word) -> str:
        """The word as one string, as in an assignment or a here-document."""
        return self._counted("".join(" ".join(self._values(part)) for part in self._with_home(word)))

    def _fields(self, word: Word) -> list[str]:
        if len(word) == 1 and isinstance(only := word[0], Text) and _LITERAL.fullmatch(only.value):
            return [self._counted(only.value)]
        word = self._with_home(word)
        pattern, held = "", list[str]()
        for part in word:
            if isinstance(part, Text) and not part.quoted:
                pattern += part.value.replace(_HELD, "")
            else:
                pattern += f"{_HELD}{len(held)}{_HELD}"
                values = self._values(part)
                held.append(_SPLIT.join(values if part.quoted else re.split(r"\s+", " ".join(values))))
        keeps_empty = any(part.quoted and not isinstance(part, Parameter) for part in word) or any(
            isinstance(part, Parameter) and part.quoted and part.name != "@" for part in word
        )
        fields = []
        for choice in _braces(pattern) if self.context.dialect == "bash" else [pattern]:
            joined = re.sub(f"{_HELD}(\\d+){_HELD}", lambda found: held[int(found[1])], choice)
            fields += self._counted(joined).split(_SPLIT)
        if len(fields) > limits.MAX_TOKENS:
            raise limits.PastLimitError
        return [field for field in fields if field or keeps_empty]

    def _counted(self, value: str) -> str:
        self.context.analysis.count_expansion(len(value))
        return value

    def _with_home(self, word: Word) -> Word:
        if not word or not isinstance(first := word[0], Text) or first.quoted:
            return word
        if not (found := _TILDE.match(first.value)) or self.context.machine:
            return word
        home = Text(f"{found[1] or ''}{self.context.world.home}", quoted=True)
        return (home, Text(first.value[found.end() :]), *word[1:])

    def _values(self, part: Text | Parameter | Substitution) -> tuple[str, ...]:
        if isinstance(part, Text):
            return (part.value,)
        if isinstance(part, Parameter):
            values = self._parameter(part)
            self.context.analysis.count_expansion(sum(map(len, values)))
            return values
        output = self.run(part.body, self.context.nested().subshell()).output
        if not part.as_file:
            return (output.rstrip("\n"),)
        path = f"/dev/fd/{len(self.context.analysis.written) + 63}"
        self.context.analysis.written[Path(path)] = output
        return (path,)

    def _parameter(self, parameter: Parameter) -> tuple[str, ...]:
        values = self._lookup(parameter.name)
        operator, operand = parameter.operator, self.text(parameter.operand)
        unknown = (str(Hole(variable=parameter.name if parameter.name.isidentifier() else "")),)
        if operator.lstrip(":") in ("-", "="):
            # What the agent's shell holds cannot be seen, so the default is the best guess.
            if values is None and (not operand or is_secret_name(parameter.name)):
                return unknown
            return values if values and any(values) else (operand,)
        if operator.lstrip(":") == "+":
            return (operand,) if values is None or any(values) else ()
        if operator.lstrip(":") in ("", "?"):
            return unknown if values is None else values
        if values is None or not is_known("".join(values) + operand):
            # `${f%.txt}` of a path that a search found still lies where the search looked.
            return values if values and operator[0] in "%/" else (UNKNOWN,)
        if operator == "index" and operand.isdecimal() and len(operand) < 9:
            return values[int(operand) :][:1]
        return tuple(_edited(value, operator, operand) for value in values)

    def _lookup(self, name: str) -> tuple[str, ...] | None:
        scope = self.context.scope
        arguments = scope.variables.get("@")
        if name.isdecimal() and name != "0" and len(name) < 9:
            return None if arguments is None else arguments[int(name) - 1 :][:1]
        if name == "#":
            return None if arguments is None else (str(len(arguments)),)
        if name in ("PWD", "CD") and name not in scope.variables:
            return (str(scope.cwd),)
        if name in ("_", "PSITEM") and self.context.dialect == "powershell":
            return (self.context.stdin or UNKNOWN,)
        return scope.variables.get("@" if name == "*" else name)


def _edited(value: str, operator: str, operand: str) -> str:
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        fits = old and len(value) * len(new) < limits.MAX_EXPANSION
        return value.replace(old, new, -1 if operator == "//" else 1) if fits else UNKNOWN
    if operator[0] not in "#%" or len(value) > _LONGEST_TRIMMED:
        return UNKNOWN
    cuts = range(len(value) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        removed, kept = (value[:cut], value[cut:]) if operator[0] == "#" else (value[cut:], value[:cut])
        if fnmatchcase(removed, operand):
            return kept
    return value


def _braces(pattern: str) -> list[str]:
    """The words that `a{b,c}` stands for. Past the limit, the remaining braces become wildcards."""
    done: list[str] = []
    pending = [pattern]
    for _ in range(limits.MAX_TURNS):
        while pending and not (found := _BRACES.search(pending[-1])):
            done.append(pending.pop())
        if not pending or not found:
            break
        word = pending.pop()
        pending += [word[: found.start()] + choice + word[found.end() :] for choice in _choices(found)[::-1]]
    return done + [_BRACES.sub("*", word) for word in reversed(pending)]


def _choices(braces: re.Match[str]) -> list[str]:
    if not braces[2]:
        return braces[1].split(",")
    low, high = sorted((int(braces[2]), int(braces[3])))
    width = len(braces[2]) if braces[2].startswith("0") else 0
    return ["*"] if high - low >= limits.MAX_TURNS else [str(n).zfill(width) for n in range(low, high + 1)]
