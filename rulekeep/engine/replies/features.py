"""Whether a reply has a feature, such as tables, digits or imperial units."""

from __future__ import annotations

import re
from typing import assert_never

from rulekeep.engine.replies.comments import has_comments, is_program
from rulekeep.engine.replies.reply import EXEMPT, Reply
from rulekeep.engine.replies.sentences import sentences
from rulekeep.engine.replies.units import has_units
from rulekeep.rules.content import has_class
from rulekeep.rules.policies import Feature, ReplyFeature

_MARKDOWN = {
    "heading",
    "table",
    "strong",
    "em",
    "s",
    "blockquote",
    "hr",
    "link",
    "image",
    "fence",
    "code_inline",
}
_MARKDOWN_BULLET = re.compile(r"^[ \t]*+[-*+][ \t]", re.MULTILINE)
_NAME_WITH_DIGITS = re.compile(r"\b(?:[A-Za-z_]++|[A-Z]{2,}+-)\d[\w.]*+")
_QUESTION = re.compile(r"\?(?![\w.=])|[？؟]")
_HASHTAG = re.compile(r"(?<!\S)#(?![0-9a-fA-F]{3}(?:[0-9a-fA-F]{3})?\b)[^\W\d]\w+")
_NUMBER_WORD = re.compile(
    r"""\b(?: two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred
    | (?:thir|four|fif|six|seven|eigh|nine)teen | (?:thir|for|fif|six|seven|eigh|nine)ty
    | zwei|drei|vier|fünf|sechs|sieben|acht|neun|zwölf | (?:drei|vier|fünf|sech|sieb|acht|neun)?zehn
    | (?:\w{3,6}und)?(?:dreißig|(?:zwan|vier|fünf|sech|sieb|acht|neun)zig) | \w{0,6}hundert(?<!jahrhundert)
    )\b(?!-(?:factor|way|faktor))""",
    re.VERBOSE | re.IGNORECASE,
)
_AM_PM = re.compile(
    r"\b(?:1[0-2]|0?[1-9])(?:[:.][0-5]\d)?(?:\s?(?:[AP]M|pm|[ap]\.m)|am|\sam(?!\s+[A-ZÄÖÜ\d]))\b"
)
_QUOTED = re.compile(r'"[^"\n]{1,300}"|[“„«][^“”„«»\n]{1,300}[”“»]')


def feature_fault(policy: ReplyFeature, reply: Reply) -> str | None:
    name = {"markdown": "Markdown", "quotes": "block quotes", "bold": "bold text"}.get(
        policy.feature, policy.feature
    )
    present = _has(policy.feature, reply)
    if not policy.wanted:
        return f"it has {_article(policy.feature)}{name}" if present else None
    return (
        f"it has no {name.removeprefix('an ')}" if not present and _calls_for(policy.feature, reply) else None
    )


def _article(feature: Feature) -> str:
    return {"opening heading": "an ", "closing question": "a "}.get(feature, "")


def without_quotations(prose: str) -> str:
    """Quoted words are someone else's: their questions and their language are not the agent's."""
    return _QUOTED.sub(EXEMPT, prose)


def _calls_for(feature: Feature, reply: Reply) -> bool:
    """A reply with no code needs no comments, and one with no measures needs no units."""
    match feature:
        case "code comments":
            return any(map(is_program, reply.code_blocks))
        case "metric units":
            return _has("imperial units", reply)
        case "imperial units":
            return _has("metric units", reply)
    return True


def _has(feature: Feature, reply: Reply) -> bool:  # noqa: C901 - one flat case for each feature
    match feature:
        case "markdown":
            bullets = "bullet_list" in reply.markup and _MARKDOWN_BULLET.search(reply.source)
            return bool(bullets or reply.markup & _MARKDOWN)
        case "headings":
            return "heading" in reply.markup or any(passage.is_title for passage in reply.passages[:-1])
        case "tables":
            return "table" in reply.markup or "<table" in reply.prose
        case "bullets":
            return "bullet_list" in reply.markup
        case "numbered lists":
            return "ordered_list" in reply.markup
        case "nested lists":
            return any(len(passage.items) > 1 for passage in reply.passages)
        case "bold":
            return "strong" in reply.markup
        case "italics":
            return "em" in reply.markup
        case "quotes":
            return "blockquote" in reply.markup
        case "dividers":
            return "hr" in reply.markup
        case "links":
            return bool(reply.markup & {"link", "url"})
        case "code blocks":
            return bool(reply.code_blocks)
        case "code comments":
            return any(map(has_comments, reply.code_blocks))
        case "digits":
            return bool(re.search(r"[\d¼-¾⅐-⅞]", _NAME_WITH_DIGITS.sub("", reply.prose)))
        case "questions":
            return bool(_QUESTION.search(without_quotations(reply.prose)))
        case "closing question":
            return bool(_QUESTION.search(["", *sentences(without_quotations(reply.prose))][-1]))
        case "opening heading":
            return reply.blocks[:1] == ("heading",) or any(one.is_title for one in reply.passages[:-1][:1])
        case "an emoji":
            return has_class("emoji", reply.source)
        case "hashtags":
            return bool(_HASHTAG.search(reply.prose))
        case "number words":
            return bool(_NUMBER_WORD.search(without_quotations(reply.prose)))
        case "ampm times":
            return bool(_AM_PM.search(without_quotations(reply.prose)))
        case "imperial units":
            return has_units("imperial", reply.prose)
        case "metric units":
            return has_units("metric", reply.prose)
        case _:
            assert_never(feature)
