"""Reading the quotes, parameters and substitutions within bash words."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from rulekeep.engine.analysis.programs.actions.builtins import unescaped
from rulekeep.engine.analysis.programs.values import UNKNOWN
from rulekeep.engine.analysis.shell.syntax import Block, Parameter, Substitution, Text, Word

_Part = Text | Parameter | Substitution
_UNQUOTED = re.compile(r"""[^\s\\'"$`<>]+""")
_PLAIN_IN_QUOTES = re.compile(r'[^\\"$`]+|.', re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*|[\d@*#?$!-]", re.ASCII)
_BRACED = re.compile(r"([#!]?)([A-Za-z_]\w*|\d+|[@*#?$!-])(\[[^]]*\])?(:?[-=+?]|##?|%%?|//?|)", re.ASCII)
_ANSI = re.compile(r"\$'((?:[^'\\]|\\.)*)'?", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`?", re.DOTALL)
_BRACKETS = re.compile(r"""\\.|'[^']*'|[(){}]""", re.DOTALL)


@dataclass(frozen=True, slots=True)
class WordReader:
    source: str
    parsed: Callable[[int], tuple[Block, int] | None]
    """The commands of the substitution that starts at an offset, and its end, if the parser saw it."""
    parse: Callable[[str], Block]

    def words(self, start: int, end: int) -> list[Word]:
        words: list[list[_Part]] = [[]]
        while start < end:
            if self.source[start] in " \t\n":
                words.append([])
                start += 1
            elif plain := _UNQUOTED.match(self.source, start, end):
                words[-1].append(Text(plain[0]))
                start = plain.end()
            else:
                parts, start = self._unquoted(start, end)
                words[-1] += parts
        return [tuple(word) for word in words if word]

    def document(self, start: int, end: int) -> Word:
        """The body of a here-document whose delimiter is not quoted."""
        return tuple(self._quoted(start, end, closing="")[0])

    def _unquoted(self, at: int, end: int) -> tuple[list[_Part], int]:
        source = self.source
        char, following = source[at], source[at + 1 : min(at + 2, end)]
        if char == "\\":
            return ([] if following == "\n" else [Text(following, quoted=True)]), at + 2
        if char == "'":
            close = source.find("'", at + 1, end)
            close = end if close < 0 else close
            return [Text(source[at + 1 : close], quoted=True)], close + 1
        if char == '"' or char + following == '$"':
            return self._quoted(source.index('"', at) + 1, end, closing='"')
        if ansi := _ANSI.match(source, at, end):
            return [Text(unescaped(ansi[1]), quoted=True)], ansi.end()
        if char in "<>" and following == "(":
            body, after = self._commands(at, end)
            return [Substitution(body, quoted=True, as_file=True)], after
        part, after = self._expansion(at, end, quoted=False) or (Text(char), at + 1)
        return [part], after

    def _quoted(self, at: int, end: int, *, closing: str) -> tuple[list[_Part], int]:
        parts: list[_Part] = []
        while at < end and self.source[at] != closing:
            escaped = self.source[at + 1 : at + 2] if self.source[at] == "\\" else ""
            if escaped and escaped in f"$`\\\n{closing}":
                parts.append(Text(escaped.strip("\n"), quoted=True))
                at += 2
            else:
                found = self._expansion(at, end, quoted=True)
                part, at = found or self._plain_in_quotes(at, end)
                parts.append(part)
        return parts or [Text("", quoted=True)], at + 1

    def _plain_in_quotes(self, at: int, end: int) -> tuple[_Part, int]:
        after = found.end() if (found := _PLAIN_IN_QUOTES.match(self.source, at, end)) else end
        return Text(self.source[at:after], quoted=True), after

    def _expansion(self, at: int, end: int, *, quoted: bool) -> tuple[_Part, int] | None:
        source = self.source
        if ticks := _BACKTICKS.match(source, at, end):
            return Substitution(self.parse(re.sub(r"\\([`$\\])", r"\1", ticks[1])), quoted), ticks.end()
        if source.startswith("$((", at, end):
            after = self._closing(at + 1, end, "()")
            return Parameter("", quoted, "arithmetic", self.document(at + 3, after - 2)), after
        if source.startswith("$(", at, end):
            body, after = self._commands(at, end)
            return Substitution(body, quoted), after
        if source.startswith("${", at, end):
            after = self._closing(at + 1, end, "{}")
            return self._braced(at + 2, after - 1, quoted=quoted), after
        if source[at] == "$" and (name := _NAME.match(source, at + 1, end)):
            return Parameter(name[0], quoted), name.end()
        return None

    def _braced(self, start: int, end: int, *, quoted: bool) -> _Part:
        if not (found := _BRACED.match(self.source, start, end)):
            return Text(UNKNOWN, quoted)
        prefix, name, subscript, operator = found.groups()
        operand = tuple(p for word in self.words(found.end(), end) for p in (Text(" ", quoted), *word))[1:]
        if prefix or (operand and not operator):
            operator = "length" if prefix == "#" else "other"
        elif subscript and subscript not in ("[@]", "[*]") and not operator:
            operator, operand = "index", (Text(subscript[1:-1]),)
        return Parameter(name, quoted, operator, operand)

    def _commands(self, at: int, end: int) -> tuple[Block, int]:
        if found := self.parsed(at):
            return found
        after = self._closing(at + 1, end, "()")
        return self.parse(self.source[at + 2 : after].removesuffix(")")), after

    def _closing(self, at: int, end: int, pair: str) -> int:
        """The offset just past the bracket that closes the one at `at`."""
        depth = 0
        for found in _BRACKETS.finditer(self.source, at, end):
            depth += (found[0] == pair[0]) - (found[0] == pair[1])
            if depth == 0:
                return found.end()
        return end
