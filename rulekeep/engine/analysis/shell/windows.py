"""Reading the everyday part of PowerShell and cmd: commands, pipes, variables, blocks and redirections.

Whatever stands in brackets is taken as commands that run, so `if`, `foreach` and `try` need no rules.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.shell.assembly import Arrow, Operator, Token, assemble
from rulekeep.engine.analysis.shell.syntax import Assignment, Block, Parameter, Substitution, Text, Word

_POWERSHELL = re.compile(
    r"""(?P<space>(?:[ \t,]|`\n|<\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*)+)
    |(?P<arrow>[\d*]?>>?(?:&\d)?)
    |(?P<operator>&&|\|\||[|;\n&])
    |(?P<assign>\$(?:env:)?(?P<target>\w+)(?:[ \t]*=(?!=)|[ \t]+in\b))
    |(?P<open>[$@]?[({])|(?P<close>[)}])
    |@'\n(?P<literal_block>.*?)(?:\n'@|\Z)|@"\n(?P<block>.*?)(?:\n"@|\Z)
    |'(?P<literal>(?:[^']|'')*)'?|"(?P<string>(?:[^"`]|`.|"")*)"?
    |(?P<bare>(?:\$\{[^}]*\}|`.|[^\s,|;&(){}'">$]|\$(?!\())+|.)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_CMD = re.compile(
    r"""(?P<space>(?:[ \t]|\^\n|(?<!\S)(?:@?rem\b|::)[^\n]*|(?<!\S)@)+)
    |(?P<arrow>\d?>>?(?:&\d)?|<)
    |(?P<operator>&&|\|\||[|\n&()]|(?<!\S)do\b)
    |(?P<guard>(?<!\S)if\s+(?:/i\s+)?(?:not\s+)?(?:(?:exist|defined|errorlevel)\s+)?(?:"[^"]*"|\S)+)
    |"(?P<string>[^"]*)"?
    |(?P<bare>(?:\^.|[^\s|&()"<>])+|.)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_POWERSHELL_PART = re.compile(
    r"`(?P<escaped>.)|\$\((?P<commands>[^()]*)\)|\$\{?(?:env:)?(?P<name>\w+)\}?(?:\.(?:FullName|Path|Name|Id)\b)?",
    re.DOTALL | re.IGNORECASE,
)
_CMD_PART = re.compile(r"\^(?P<escaped>.)|%(?P<name>\w+)%|%%?~?(?P<loop>[A-Za-z])\b", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": ""}


def parse_windows(source: str, *, powershell: bool) -> Block:
    if len(source) > limits.MAX_LENGTH:
        raise limits.PastLimitError
    return _Reader(source, powershell).block(0)


class _Reader:
    def __init__(self, source: str, powershell: bool) -> None:
        self.powershell = powershell
        self.matches = enumerate((_POWERSHELL if powershell else _CMD).finditer(source))

    def block(self, nesting: int) -> Block:
        if nesting > limits.MAX_NESTING:
            raise limits.PastLimitError
        tokens: list[Token] = []
        statement: list[Token] = []
        target = ""
        for token in (*self._tokens(nesting), Operator(";")):
            if isinstance(token, Assignment):
                target = token.name
            elif token in (Operator(";"), Operator("\n")) and statement[-1:] != [Operator("|")]:
                tokens += [*self._statement(statement, target), token]
                statement, target = [], ""
            else:
                statement.append(token)
        return assemble(tokens)

    def _statement(self, tokens: list[Token], target: str) -> list[Token]:
        if self.powershell and tokens[:1] == [Operator("&")]:
            tokens = tokens[1:]
        elif self.powershell and tokens and _is_expression(tokens[0]):
            tokens = [(Text("Write-Output"),), *tokens]
        return [Assignment(target, ((Substitution(assemble(tokens), True),),))] if target else tokens

    def _tokens(self, nesting: int) -> Iterator[Token]:
        word: Word = ()
        for seen, found in self.matches:
            if seen > limits.MAX_TOKENS:
                raise limits.PastLimitError
            kind = found.lastgroup or ""
            if kind in ("literal", "literal_block"):
                word += (Text(found[kind].replace("''", "'"), quoted=True),)
            elif kind in ("string", "block", "bare"):
                word += self._parts(found[kind], quoted=kind != "bare") or (Text("", quoted=True),)
            else:
                yield from [word] if word else []
                word = ()
                if kind == "close":
                    return
                yield from self._punctuation(kind, found, nesting)
        yield from [word] if word else []

    def _punctuation(self, kind: str, found: re.Match[str], nesting: int) -> Iterator[Token]:
        text = found[0]
        if kind == "open":
            yield (Substitution(self.block(nesting + 1), quoted=True),)
        elif kind == "assign":
            yield Assignment(found["target"].upper(), ())
        elif kind == "arrow" and "&" not in text:
            yield Arrow(text.lstrip("0123456789*"), text.rstrip("<>").strip("*"))
        elif kind == "operator":
            yield Operator(text if self.powershell or text in ("&&", "||", "|") else ";")

    def _parts(self, text: str, *, quoted: bool) -> Word:
        parts: list[Text | Parameter | Substitution] = []
        at = 0
        for found in (_POWERSHELL_PART if self.powershell else _CMD_PART).finditer(text):
            parts.append(Text(text[at : found.start()], quoted))
            kind, at = found.lastgroup or "", found.end()
            if kind == "escaped":
                parts.append(Text(_ESCAPES.get(found[kind], found[kind]) if quoted else found[kind], True))
            elif kind == "commands":
                parts.append(Substitution(parse_windows(found[kind], powershell=True), quoted=True))
            else:
                parts.append(Parameter(found[kind].upper(), quoted=True))
        parts.append(Text(text[at:], quoted))
        return tuple(part for part in parts if part != Text("", quoted))


def _is_expression(token: Token) -> bool:
    """A statement that starts with a string, a variable or a bracket yields its value."""
    return isinstance(token, tuple) and (not isinstance(token[0], Text) or token[0].quoted)
