"""Splitting a program's arguments into subcommand, flags and operands, as its entry describes them."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from rulekeep.engine.analysis.programs.entries import Behaviour, Entry, Flag
from rulekeep.engine.analysis.programs.values import shown

_DOS_FLAG = re.compile(r"//?([A-Za-z?][A-Za-z-]{0,7})(?::(.*))?")
_LONGEST_BUNDLE = 64
_SWITCHED_OFF = ("false", "none", "$false")


@dataclass(slots=True)
class Arguments:
    behaviour: Behaviour
    subcommand: list[str] = field(default_factory=list)
    usual: list[str] = field(default_factory=list)
    """The subcommand in its usual spelling: `install` for `i`."""
    operands: list[str] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)
    """The values of each flag given, under each of its spellings."""
    spelt: set[str] = field(default_factory=set)
    """Every spelling of every flag given."""
    dashes_at: int | None = None
    """How many operands stand before `--`."""
    handed_over: int = 0
    """How many of the last operands are another command's arguments."""

    def has(self, *flags: str) -> bool:
        for flag in flags:
            values = self.values.get(flag)
            if values is not None and (not values or values[-1].lower() not in _SWITCHED_OFF):
                return True
        return False

    def get(self, *flags: str) -> list[str]:
        return [value for flag in flags for value in self.values.get(flag, ())]


def parse_arguments(entry: Entry, argv: Sequence[str]) -> Arguments:
    return _Parser(entry, argv).parse()


def is_flag(token: str) -> bool:
    return token.startswith("-") and token not in ("-", "--")


class _Parser:
    def __init__(self, entry: Entry, argv: Sequence[str]) -> None:
        self.entry = entry
        self.style = entry.style
        self.tokens = deque(argv)
        self.flags = entry.own.flags
        self.candidates: Sequence[Behaviour] = entry.commands
        self.usual: list[str] = []
        self.result = Arguments(entry.own)

    def parse(self) -> Arguments:
        result = self.result
        if self.style == "tar" and self.tokens and self.tokens[0].isalpha():
            for letter in self.tokens.popleft():
                self._record(f"-{letter}", None)
        while self.tokens:
            token = self.tokens.popleft()
            if token == "--" and result.dashes_at is None:
                result.dashes_at = len(result.operands)
            elif result.dashes_at is not None or not self._take_flag(token):
                self._take_operand(token)
        return result

    def _take_operand(self, token: str) -> None:
        result = self.result
        result.operands.append(token)
        if not self._extends_subcommand(token) and len(result.operands) == result.behaviour.hands_over_at:
            result.handed_over = len(self.tokens) + 1
            result.operands += self.tokens
            self.tokens.clear()

    def _fitting(self, token: str) -> Sequence[Behaviour]:
        if self.candidates and not self.usual:
            return self.entry.commands_starting(token)
        return [command for command in self.candidates if command.spelling(len(self.usual), token)]

    def _extends_subcommand(self, token: str) -> bool:
        self.candidates = self.candidates and self._fitting(token)
        if not self.candidates:
            return False
        self.usual.append(self.candidates[0].spelling(len(self.usual), token) or token)
        if complete := [command for command in self.candidates if len(command.words) == len(self.usual)]:
            result = self.result
            result.behaviour, result.usual = complete[0], list(self.usual)
            result.subcommand += result.operands
            result.operands = []
            self.flags = {name: f for name, f in self.flags.items() if not f.leading} | dict(
                complete[0].flags
            )
        return True

    def _take_flag(self, token: str) -> bool:
        if self.style == "dos" and (dos := _DOS_FLAG.fullmatch(token)):
            self._record(f"/{dos[1].lower()}", dos[2])
        elif not is_flag(token):
            return False
        elif self.style in ("powershell", "dos"):
            name, colon, value = token.partition(":")
            self._record(self._completed(name), value if colon else None)
        else:
            name, equals, value = token.partition("=")
            if name.startswith("--") or name in self.flags or self.style == "long":
                self._record(name, value if equals else None)
            else:
                self._take_bundle(token)
        self.result.spelt.update((spelt := shown(token), spelt.partition("=")[0]))
        return True

    def _completed(self, name: str) -> str:
        """PowerShell takes any prefix of a parameter's name, in any case."""
        if self.style == "dos":
            return f"/{name[1:].lower()}"
        fitting = [flag for flag in self.flags if flag.lower().startswith(name.lower())]
        return min(fitting, key=len, default=name)

    def _take_bundle(self, token: str) -> None:
        for at, letter in enumerate(token[1:_LONGEST_BUNDLE], start=2):
            if not letter.isalnum() and f"-{letter}" not in self.flags:
                return
            flag, rest = self.flags.get(f"-{letter}"), token[at:]
            if flag and (flag.arity or flag.attached):
                self._record(f"-{letter}", rest.removeprefix("=") if rest else None)
                return
            self._record(f"-{letter}", None, may_guess=len(token) == 2)

    def _record(self, name: str, value: str | None, *, may_guess: bool = True) -> None:
        flag = self.flags.get(name) or Flag((name,), int(may_guess and self._value_follows()))
        values = [] if value is None else [value]
        if flag.attached and self.tokens and not self.tokens[0]:
            self.tokens.popleft()
        while self.tokens and (len(values) < flag.arity or (flag.greedy and not is_flag(self.tokens[0]))):
            values.append(self.tokens.popleft())
        for spelling in flag.spellings:
            self.result.values.setdefault(f"^{spelling}" if flag.leading else spelling, []).extend(values)
            self.result.spelt.add(shown(spelling))
            for given in values:
                self.result.spelt.add(shown(f"{spelling}={given}"))

    def _value_follows(self) -> bool:
        """Whether a flag that the entry does not list seems to take the next argument."""
        if not self.tokens or self.tokens[0].startswith("-"):
            return False
        if any(command.words[len(self.usual)] != "*" for command in self._fitting(self.tokens[0])):
            return False
        if self.style in ("valued", "powershell"):
            return True
        before_subcommand = not self.result.subcommand and not self.result.behaviour.clauses
        return before_subcommand and bool(self.candidates)
