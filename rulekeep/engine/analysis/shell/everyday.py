"""Reading an everyday command line, which needs no parser: words, simple quotes, operators, redirections."""

from __future__ import annotations

import re

from rulekeep.engine.analysis.shell.assembly import Arrow, Operator, Token, assemble
from rulekeep.engine.analysis.shell.syntax import Block, Text

_LONGEST = 1_000
_KEYWORDS = (
    "if|then|elif|else|fi|for|select|while|until|do|done|case|esac|in|function"
    "|declare|typeset|export|readonly|local|unset|unsetenv"
)
_PROGRAM = rf"(?!(?:{_KEYWORDS})\b)[A-Za-z./][\w./-]*+"
_BARE = r"[\w./~*:,+%@-][\w./~*:,+%@=^-]*+"
_QUOTED = r"""'[ -&(-~]*+'|"[ !#%-\[\]-_a-~]*+\""""
"""Printable ASCII, and in double quotes nothing that expands or escapes."""
_WORD = rf"(?:{_BARE})?+(?:{_QUOTED})|{_BARE}"
_REDIRECTION = rf"2>&1|(?:2?>>?|<) *+(?:{_WORD})"
_COMMAND = rf"{_PROGRAM}(?: ++(?!2>)(?:{_WORD}))*+(?: ++(?:{_REDIRECTION}))*+"
_LINE = re.compile(rf" *+{_COMMAND}(?:(?: ++&&| ++\|\|?| *+;) ++{_COMMAND})*+ *+", re.ASCII)
_TOKEN = re.compile(rf"(&&|\|\|?|;)|(2?)(>[>&]?|<)|(?=\S)({_BARE})?({_QUOTED})?", re.ASCII)


def parse_everyday(source: str) -> Block | None:
    """What the full parser would find, or None if the line is not that plain."""
    if len(source) > _LONGEST or not _LINE.fullmatch(source):
        return None
    tokens: list[Token] = []
    for operator, descriptor, arrow, bare, quoted in _TOKEN.findall(source):
        if operator or arrow:
            tokens.append(Operator(operator) if operator else Arrow(arrow, descriptor))
        elif quoted:
            inner = Text(quoted[1:-1], quoted=True)
            tokens.append((Text(bare), inner) if bare else (inner,))
        else:
            tokens.append((Text(bare),))
    return assemble(tokens)
