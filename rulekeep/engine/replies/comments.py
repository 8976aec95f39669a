"""Finding comments in a code block."""

from __future__ import annotations

import re

from rulekeep.engine.replies.reply import CodeBlock
from rulekeep.engine.replies.words import word_set

_STRING = re.compile(r""""[^"\n]{0,500}"|'[^'\n]{0,500}'""")
_COMMON_COMMENT = re.compile(
    r"(?:^|\s)(?:# |/\*[\s*]|<!--)|(?:^[+-]?|[;{},)])[ \t]*+(?://|-- [A-Za-z])", re.MULTILINE
)


def is_program(block: CodeBlock) -> bool:
    """Whether the block could have comments, unlike output or plain JSON."""
    return block.language not in word_set("code", "not_programs") | {"json"}


def has_comments(block: CodeBlock) -> bool:
    """Shebangs, preprocessor lines and docstrings are part of the program, and no comments."""
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    if block.language in word_set("code", "not_programs"):
        return False
    try:
        lexer = get_lexer_by_name(block.language, startinline="<?" not in block.code)
    except ClassNotFound:
        lexer = None
    if lexer is None or block.language in word_set("code", "mixed"):
        return bool(_COMMON_COMMENT.search(_STRING.sub('""', block.code)))
    tokens = lexer.get_tokens_unprocessed(block.code)
    return any(_is_comment(str(kind), text) for _, kind, text in tokens)


def _is_comment(kind: str, text: str) -> bool:
    if kind == "Token.Literal.String.Doc":
        return text.startswith("/")
    return kind.startswith("Token.Comment") and "Preproc" not in kind and not text.startswith("#!")
