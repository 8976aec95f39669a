"""An instruction file as plain points: its paragraphs, list items and table cells, without markup."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import emoji
from markdown_it import MarkdownIt
from markdown_it.token import Token

# People indent lists as they please, so indentation alone makes no code block.
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
_FRONT_MATTER = re.compile(r"\A---\n(?:.*\n){0,50}?---\n")
_BULLET = re.compile(r"^([ \t]*)(?:[-*+•◦▪‣·–—]|\(?[a-z]\)|\(?\d{1,3}[.)])[ \t]+")
_TAG_LINE = re.compile(r"^[ \t]*</?[\w-]+>[ \t]*$", re.MULTILINE)
_CHECKBOX = re.compile(r"^\[[ xX]?\]\s*")
_CROSSES = ("❌", "🚫", "⛔", "✗", "✘")
_SOME_FILES = re.compile(
    r"^(?:paths:|(?:globs|applyTo): *(?![\"']?\*\*(?:/\*)?[\"']?$)\S|alwaysApply: false)", re.M
)
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console")
_DEPENDS = re.compile(
    r"#.*\b(?:or|if|when|optional\w*|only|for|instead|use|good)\b|\bcd |[\\`]|✅", re.IGNORECASE
)
_ONLY_EXPLAINS = re.compile(
    r"(?:These|The following) (?!.*\b(?:instead|safe|fine|ok|allowed|run|if|when|only)\b).*"
)
"""A line between a heading and its list that leaves the heading as the lead."""
_MOST_COMMANDS = 8
_FULL_LINE = 70
"""A line of this length may have been wrapped before a capital letter."""


@dataclass(frozen=True, slots=True)
class Point:
    line: int
    text: str
    lead: str = ""
    """For a list item or a command in a code block, the heading, line or item that introduces it."""
    above: tuple[str, ...] = ()
    """The headings and leads that it stands under."""
    nested: bool = False
    is_heading: bool = False


def is_for_some_files(text: str) -> bool:
    """Whether the front matter has the host load this file only beside certain others."""
    matter = "".join(_FRONT_MATTER.findall(text))
    return bool(_SOME_FILES.search(matter)) and "alwaysApply: true" not in matter


def points_in(text: str) -> Iterator[Point]:
    text = _FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), text)
    tokens = _MARKDOWN.parse("\n".join(_with_plain_lists(_TAG_LINE.sub("", text))))
    headings: dict[str, str] = {}
    leads: list[str] = []
    last = ""
    for before, token in pairwise([Token("", "", 0), *tokens]):
        first_line = (token.map or [0])[0] + 1
        if token.type.endswith("list_open"):
            leads.append(last)
        elif token.type.endswith("list_close"):
            last = leads.pop()
        elif token.type == "heading_open":
            headings = {level: title for level, title in headings.items() if level < token.tag}
        elif token.type == "fence":
            for offset, command in _commands(token):
                yield Point(first_line + offset, f"`{command}`", last, (*headings.values(), *leads))
            last = ""
        elif token.type == "inline":
            is_heading, introduced = before.type == "heading_open", last
            for offset, line in _lines(token):
                if last := " ".join(emoji.replace_emoji(_CHECKBOX.sub("", line)).lstrip("✗✘✓ ").split()):
                    lead = "Never" if line.startswith(_CROSSES) else "".join(leads[-1:])
                    above = (*headings.values(), *leads)
                    yield Point(first_line + offset, last, lead, above, len(leads) > 1, is_heading)
            if not leads and _ONLY_EXPLAINS.fullmatch(last) and introduced in headings.values():
                last = introduced
            if is_heading:
                headings[before.tag] = last


def _commands(block: Token) -> list[tuple[int, str]]:
    """The lines of a short shell block, unless a comment or a `cd` qualifies them."""
    lines = [(at, line.strip()) for at, line in enumerate(block.content.splitlines(), 1) if line.strip()]
    if block.info not in _SHELLS or len(lines) > _MOST_COMMANDS or _DEPENDS.search(block.content):
        return []
    return [(at, line.removeprefix("$ ").split(" #")[0].strip()) for at, line in lines if line[0] != "#"]


def _with_plain_lists(text: str) -> Iterator[str]:
    """The lines, with every list starting at the margin and marked by dashes."""
    margin = None
    for line in text.expandtabs(4).split("\n"):
        if bullet := _BULLET.match(line):
            margin = len(bullet[1]) if margin is None else min(margin, len(bullet[1]))
            line = f"{bullet[1]}- {line[bullet.end() :]}"
        elif line[:1].strip():
            margin = None
        yield line.removeprefix(" " * (margin or 0))


def _lines(paragraph: Token) -> list[tuple[int, str]]:
    """Lines that an editor wrapped are joined, and lines that each make a point are not."""
    lines: list[tuple[int, str]] = []
    width = 0
    for offset, line in enumerate("".join(_plain(paragraph)).split("\n")):
        if lines and (width >= _FULL_LINE or not (line[:1].isupper() or emoji.is_emoji(line[:1]))):
            lines[-1] = lines[-1][0], f"{lines[-1][1]} {line}"
        else:
            lines.append((offset, line))
        width = len(line)
    return lines


def _plain(paragraph: Token) -> Iterator[str]:
    struck = 0
    for token in paragraph.children or ():
        struck += {"s_open": 1, "s_close": -1}.get(token.type, 0)
        if token.type.endswith("break"):
            yield "\n"
        elif token.type in ("text", "code_inline") and not struck:
            yield f"`{token.content}`" if token.type == "code_inline" else token.content
