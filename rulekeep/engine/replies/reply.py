"""A reply as its reader sees it: the Markdown parsed once into passages, code blocks and markup."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from rulekeep.engine.replies.layout import as_markdown
from rulekeep.engine.replies.words import word_set

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Role = Literal["paragraph", "heading", "cell"]

EXEMPT = "\ufffc"
"""Stands in prose where code, a URL or a file name was."""

URL = re.compile(r"(?:\b(?:https?|ftp)://|\bwww\.)[^\s<>]*[^\s<>.,;:!?)\]\"'”’*]")
_LINK = re.compile(
    rf"{URL.pattern}|(?<![\w.@/-])[a-z0-9-]{{2,63}}+(?:\.[a-z0-9-]{{2,63}}){{0,3}}\.(?:com|org|net|io|dev|de)/\w"
)
_TECHNICAL = re.compile(
    rf"""{URL.pattern} | (?<![\w.@/~+-])(?:
        [a-z]{{2,12}}://\S*[\w/]                                # another scheme
      | [\w.+-]++@[\w.-]*\w                                     # an email address
      | --[a-z][\w-]*+ | !==?                                   # a flag or operator
      | (?:~|\.\.?)?/[A-Za-z_.][\w./-]*\w                       # a path
      | (?=[\d_-]*+[A-Za-z])[\w/-]{{2,}}+(?:\.[\w-]+){{0,4}}    # a file or host,
        \.[a-z][a-z0-9]{{0,4}}\b(?:[:/][\w/-]++)?               # with its line number or path
    )""",
    re.VERBOSE,
)
_FALSE_EMPHASIS = re.compile(
    rf"\W?__(?:[a-z]+_[a-z_]+|{'|'.join(sorted(word_set('markup', 'dunders')))})|[A-Za-z0-9]\*(?:\*\d|[^*]).*"
)
_ROLES: dict[str, Role] = {"heading": "heading", "th": "cell", "td": "cell"}


@dataclass(frozen=True)
class Passage:
    """The text of one paragraph, heading or table cell, without markup."""

    text: str
    prose: str = ""
    """The text with `EXEMPT` in place of code, URLs and file names."""
    role: Role = "paragraph"
    block: int = 0
    """Which of the reply's blocks holds it."""
    items: tuple[int, ...] = ()
    """The list items that hold it, outermost first."""
    bold: bool = False
    """Whether all of it is bold."""

    @property
    def is_title(self) -> bool:
        """Whether it is a heading, or a short bold line that does the work of one."""
        short = len(self.text.split()) <= 6 and not self.text.endswith((".", "!", "?"))
        return self.role == "heading" or (self.role == "paragraph" and self.bold and short and not self.items)


@dataclass(frozen=True)
class CodeBlock:
    language: str
    code: str


@dataclass(frozen=True)
class Reply:
    source: str
    blocks: tuple[str, ...]
    """The top-level blocks by their markdown-it names: paragraph, bullet_list, fence, and so on."""
    passages: tuple[Passage, ...]
    code_blocks: tuple[CodeBlock, ...]
    markup: frozenset[str]
    """The markdown-it names of all blocks and spans in it, and "url" for a bare one."""

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)

    @property
    def prose(self) -> str:
        return "\n".join(passage.prose for passage in self.passages)


@lru_cache(maxsize=4)
def parse(text: str) -> Reply:
    """Cached, so that all the policies that look at a reply share one parse."""
    source = unicodedata.normalize("NFC", text).replace("\r\n", "\n").lstrip("\ufeff")
    tokens = _markdown().parse("\n".join(as_markdown(source)))
    blocks: list[str] = []
    passages: list[Passage] = []
    markup: set[str] = set()
    items: list[int] = []
    for at, token in enumerate(tokens):
        if token.level == 0 and token.nesting >= 0:
            blocks.append(_name(token))
        if token.type == "list_item_open":
            items.append(at)
        elif token.type == "list_item_close":
            items.pop()
        if token.type == "inline":
            spans = list(_without_false_emphasis(token.children or []))
            role = _ROLES.get(_name(tokens[at - 1]), "paragraph")
            passages.append(_passage(spans, role, len(blocks) - 1, tuple(items)))
            markup.update(_name(span) for span in spans if span.nesting >= 0 and span.info != "auto")
            markup.update("url" for span in spans if span.type == "text" and _LINK.search(span.content))
        elif token.nesting >= 0:
            markup.add(_name(token))
    code = (_code_block(token) for token in tokens if token.type in ("fence", "code_block"))
    return Reply(source.strip(), tuple(blocks), tuple(passages), tuple(code), frozenset(markup))


@cache
def _markdown() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # The preset has tables and strikethrough, and leaves HTML as text.
    return MarkdownIt("js-default", {"maxNesting": 20})


def _name(token: Token) -> str:
    return token.type.removesuffix("_open")


def _without_false_emphasis(spans: Sequence[Token]) -> Iterator[Token]:
    """Turns the marks in `__init__` and `2*3*4` back into text."""
    false: set[int] = set()
    for at, span in enumerate(spans[:-2]):
        if span.type in ("em_open", "strong_open") and spans[at + 2].nesting < 0:
            before = spans[at - 1].content[-1:] if at else ""
            if _FALSE_EMPHASIS.fullmatch(before.strip() + span.markup + spans[at + 1].content):
                false |= {at, at + 2}
    for at, span in enumerate(spans):
        yield span.copy(type="text", content=span.markup, nesting=0) if at in false else span


def _passage(spans: Sequence[Token], role: Role, block: int, items: tuple[int, ...]) -> Passage:
    shown = list(map(_shown, spans))
    prose = (EXEMPT if span.type == "code_inline" else text for span, text in zip(spans, shown, strict=True))
    kinds = [span.type for span in spans if span.type != "text" or span.content.strip(": ")]
    bold = kinds == ["strong_open", "text", "strong_close"]
    return Passage("".join(shown), _TECHNICAL.sub(EXEMPT, "".join(prose)), role, block, items, bold)


def _shown(span: Token) -> str:
    if span.type == "code_inline":
        return span.content.replace(" ", "\u00a0")  # No sentence ends at a no-break space.
    return "\n" if span.type.endswith("break") else span.content


def _code_block(token: Token) -> CodeBlock:
    return CodeBlock(re.split(r"[\s:,{]", token.info.strip().lower())[0], token.content)
