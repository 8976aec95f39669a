"""Saying what is wrong with text in the rule language, where, and how to put it right."""

from __future__ import annotations

import re
import string
from typing import get_args

from lark import UnexpectedInput, UnexpectedToken

from rulekeep.errors import RuleSyntaxError, suggest
from rulekeep.rules import policies as p
from rulekeep.rules.data import load_toml
from rulekeep.rules.effects import FACTS

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_OPENING_QUOTES = "\"'“”„‘"
_QUOTE_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"|'[^'\n]*'|[“„”][^“”\n]*[”“]|‘[^’\n]*’|#[^\n]*""")
_LONGEST_DIAGNOSED = 2000
"""The patterns are not linear in time, so a longer rule gets only the parser's own complaint."""
_TERMINALS = {
    "WORD": ["a name"],
    "STRING": ["text in quotes"],
    "NUMBER": ["a number"],
    "COMPARISON": ["a comparison"],
    "REQUESTED": ['"unless requested"'],
    "POSITION": ['"starts"', '"ends"', '"contains"'],
    "WITH": ['"with"', '"without"'],
    "FRESHNESS": [f'"{words}"' for words in get_args(p.Freshness)],
    "CONTENT": [f'"{words}"' for words in get_args(p.ContentClass)],
    "SEMICOLON": ['";"'],
    "COMMA": ['","'],
    "$END": ["the end of the rule"],
}


def lowered(text: str) -> str:
    """The text with its keywords in lower case, and every character still in its place."""
    return text.translate(_ASCII_LOWER)


def syntax_error(text: str, error: UnexpectedInput) -> RuleSyntaxError:
    """Text that does not even begin like a rule is probably a sentence, and makes no mistake further on."""
    complaint, mistake = _unexpected(text, error), likely_mistake(text)
    begins_well = bool(text[: complaint.column - 1].strip())
    return mistake if mistake and (begins_well or mistake.column == complaint.column) else complaint


def likely_mistake(text: str) -> RuleSyntaxError | None:
    """The first of the mistakes in `rule_mistakes.toml` that a faulty rule makes."""
    outline = _QUOTE_OR_COMMENT.sub(_blank, lowered(text)) if len(text) <= _LONGEST_DIAGNOSED else ""
    if any(quote in re.sub('"_*"', "", outline) for quote in _OPENING_QUOTES):
        return None
    fact = f"(?:{'|'.join(FACTS - {'amount'})})"
    found = [
        (match.span("at"), mistake)
        for mistake in load_toml(__package__, "rule_mistakes.toml")["mistake"]
        if (match := re.search(mistake["pattern"].replace("<fact>", fact), outline))
    ]
    if not found:
        return None
    (start, end), mistake = min(found, key=lambda pair: pair[0][0])
    fault, remedy = (mistake[part].format(at=text[start:end]) for part in ("fault", "remedy"))
    return RuleSyntaxError(fault, text=text, column=start + 1, remedy=remedy)


def _blank(match: re.Match[str]) -> str:
    length = len(match[0])
    return " " * length if match[0].startswith("#") else f'"{"_" * (length - 2)}"'


def _unexpected(text: str, error: UnexpectedInput) -> RuleSyntaxError:
    """The parser's complaint, in the words of the rule language."""
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    position = len(text.rstrip()) if at_end else error.pos_in_stream or 0
    accepted = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    choices = sorted({choice for name in accepted for choice in _TERMINALS.get(name, [f'"{name.lower()}"'])})
    found, *_ = text[position : position + 40].split() or [""]

    fault, remedy = f'unexpected "{found}"', f"expected {_either(choices)}"
    if at_end:
        fault = "the rule ends too early" if text.strip() else "the rule is empty"
    elif found[0] in _OPENING_QUOTES and isinstance(error, UnexpectedToken):
        fault = "unexpected text in quotes"
    elif found[0] in _OPENING_QUOTES:
        fault, remedy = "this quote is never closed", "add the closing quote"
    elif not found[0].isprintable():
        fault, remedy = f"unexpected invisible character U+{ord(found[0]):04X}", "delete it"
    elif (nearest := suggest(found, (c.strip('"') for c in choices if c[0] == '"'))).endswith("?"):
        remedy = nearest
    return RuleSyntaxError(fault, text=text, column=position + 1, remedy=remedy)


def _either(choices: list[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last
