"""Rules about the form of a reply: its shape, length, language, first and last words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import pairwise, takewhile
from typing import Any, Literal, cast

from rulekeep.grammar.words import GLUE, Word, Words, classes, first, has, meanings
from rulekeep.rules.data import load_toml
from rulekeep.rules.policies import (
    ContentDeny,
    Policy,
    ReplyFeature,
    ReplyLanguage,
    ReplyLength,
    ReplyShape,
    ReplyText,
    Unit,
)

FORMATS: Mapping[str, Mapping[str, Any]] = load_toml(__package__, "formats.toml")

NEGATIONS = classes("DONT NO NOT NOTHING WITHOUT INSTEAD_OF STOP HANDS_OFF")
_SUBJECTS = classes("FORMAT UNIT LANGUAGE POSITION")
_FRAMING = classes("""
    YOU I WE IS MAY MUST KINDLY ONLY IF EXCEPT BANNED ALLOWED ASK NEEDS EVERY REPLY SAY INCLUDE LIGHT WORDING
    ME BRIEF NUMBER ONE BOUND TOTAL SYMBOL INSTEAD OPENER FOLLOWING THAT
""")
PLAIN_WORDS = GLUE | NEGATIONS | _SUBJECTS | _FRAMING
"""Words that can stand in a rule about replies without making it one about something else."""

_NEVER_VERBATIM = GLUE | classes("WORDING REPLY IS BANNED INCLUDE")

_Bound = Literal["max", "min", "exactly"]
_BOUNDS: Mapping[str, tuple[_Bound, int]] = {
    "": ("max", 0),
    "<=": ("max", 0),
    "<": ("max", -1),
    ">=": ("min", 0),
    ">": ("min", 1),
    "=": ("exactly", 0),
}
_OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}


def format_policies(words: Words, *, standing: bool) -> list[Policy]:
    """What a clause demands of every reply; nothing if it may be about another text or only this answer."""
    if not has(words, *_SUBJECTS):
        return [ReplyShape(shape="code")] if _wants_only_code(words, standing) else []
    texts = exact_words(words) if has(words, "POSITION") else []
    if not all(word.among(PLAIN_WORDS) or word in texts or _is_code_in_reply(word, words) for word in words):
        return []
    about_replies = has(words, "REPLY", "SAY", "ME") or has(words, "ASK")
    lasting = standing or (has(words, "ONLY") and not has(words, "PRONOUN")) or is_general(words)
    signed = list(_signed(words))
    if texts:
        return _edges(signed, texts) if standing or (lasting and about_replies) else []
    if has(words, "POSITION"):
        banned = [w["POSITION"] or w["FORMAT"] for w, wanted in signed if not wanted and w.among(_SUBJECTS)]
        return [ReplyText(position="never ends", texts=("?",))] if banned == ["end", "questions"] else []
    if "add" in meanings(words, "INCLUDE") and not has(words, *NEGATIONS):
        return []
    forms = [
        policy
        for word, wanted in _forms(signed, about_replies=about_replies)
        if (lasting if wanted else about_replies or standing or _is_about_prose(word, words))
        and (policy := _wanted(word) if wanted else _forbidden(word))
    ]
    return list(dict.fromkeys([*(_lengths(signed) if lasting else ()), *forms]))


def _forms(signed: list[tuple[Word, bool]], *, about_replies: bool) -> list[tuple[Word, bool]]:
    """The shapes, features and languages that a clause demands or forbids."""
    words = [word for word, _ in signed]
    counts = has(words, "NUMBER", "ONE")
    named = [
        (w, wanted)
        for w, wanted in signed
        if w.among(("FORMAT", "LANGUAGE")) and not (counts and "UNIT" in w)
    ]
    demanded = [word for word, wanted in named if wanted]
    # In "write comments in English", the comments are the subject and no demand.
    elsewhere = any(not _wanted(word) for word in demanded if "UNIT" not in word)
    unsaid = has(words, "LANGUAGE") and not (about_replies or has(words, "INCLUDE", "ONLY"))
    a_choice = len(demanded) > 1 and has(words, "OR")
    return [] if elsewhere or unsaid or a_choice else named


def exact_words(words: Words) -> list[Word]:
    """The words that the user wants verbatim: those in quotes, or else a name or what follows "the word"."""
    if quoted := [word for word in words if word.among(("QUOTE", "LABEL"))]:
        return quoted
    for at, (previous, word) in enumerate(pairwise(words), 1):
        announced = "WORDING" in previous and at > 1 and not word.among(_NEVER_VERBATIM)
        shouted = word.text.isupper() and previous["PREPOSITION"] == "with" and not previous.text.isupper()
        if announced or shouted or (word.text[:1].isupper() and not word.senses):
            return [
                word,
                *takewhile(lambda more: not more.senses or more.among(("OR", "COMMA")), words[at + 1 :]),
            ]
    return []


def spelt_out(words: Words) -> tuple[str, ...]:
    """The texts that `exact_words` found: one for each quotation, and one for each run of bare words."""
    if has(words, "QUOTE", "LABEL"):
        return tuple(dict.fromkeys(word["QUOTE"] or word["LABEL"] for word in words))
    joined = " ".join("," if word.among(("OR", "COMMA")) else word.text for word in words)
    return tuple(filter(None, map(str.strip, joined.split(","))))


def is_general(words: Words) -> bool:
    """Whether the clause is about replies at large: "your answers", "per reply", "answer in French"."""
    if any("REPLY" in word and "plural" in word.forms for word in words):
        return True
    if has(words, "REPLY", "SAY", "UNIT") and (
        has(words, "EVERY") or any(word["PREPOSITION"] == "per" for word in words)
    ):
        return True
    verb = first(words, "SAY")
    named = any("DETERMINER" in one and "REPLY" in other for one, other in pairwise(words))
    return verb is not None and not named and not has(words, "PRONOUN")


def _is_about_prose(word: Word, words: Words) -> bool:
    """Whether "no X" can stand alone as a rule for replies. "Don't add a header" cannot."""
    if FORMATS.get(word["FORMAT"], {}).get("unmistakable"):
        return True
    return not has(words, "DETERMINER", "PRONOUN", "I") or any(other.text.lower() == "any" for other in words)


def _signed(words: Words) -> Iterator[tuple[Word, bool]]:
    """Each word, and whether the user wants what it names."""
    wanted = not has(words, "BANNED")
    for word in words:
        if word.among(NEGATIONS):
            wanted = False
        elif word.among(("EXCEPT", "INSTEAD", "ONLY")):
            wanted = word.among(("INSTEAD", "ONLY")) or not wanted
        yield word, wanted


def _wanted(word: Word) -> Policy | None:
    if "LANGUAGE" in word:
        return ReplyLanguage(language=word["LANGUAGE"])
    meaning = FORMATS.get(word["FORMAT"], {})
    if "shape" in meaning:
        return ReplyShape(shape=meaning["shape"])
    if "with" in meaning:
        return ReplyFeature(feature=meaning["with"], wanted=True)
    return ReplyFeature(feature=meaning["instead_of"]) if "instead_of" in meaning else None


def _forbidden(word: Word) -> Policy | None:
    meaning = FORMATS.get(word["FORMAT"], {})
    if "feature" in meaning:
        return ReplyFeature(feature=meaning["feature"])
    if "otherwise" in meaning:
        return ReplyShape(shape=meaning["otherwise"])
    if meaning.keys() & {"texts", "content"} and "places" not in meaning:
        return ContentDeny(
            texts=tuple(meaning.get("texts", ())), content=meaning.get("content"), replies=True
        )
    return None


def _lengths(signed: list[tuple[Word, bool]]) -> Iterator[Policy]:
    words = [word for word, _ in signed]
    counts = [at for at, word in enumerate(words) if word.among(("NUMBER", "ONE"))]
    for at in counts:
        unit = first(words[at + 1 : at + 3], "UNIT")
        if unit is None or (at + 1 in counts and unit is not words[at + 1]):
            continue
        bounding = first(words[max(at - 2, 0) : at], "BOUND") or first(words, "BOUND")
        comparison = bounding["BOUND"] if bounding else ""
        if not signed[at][1]:
            comparison = _OPPOSITES.get(comparison, "none")
        if comparison in _BOUNDS:
            bound, step = _BOUNDS[comparison]
            count = max(1, int(Decimal(words[at]["NUMBER"] or "1")) + step)
            yield ReplyLength(bound=bound, count=count, unit=cast(Unit, unit["UNIT"]), per=_per(words, unit))


def _per(words: Words, counted: Word) -> Any:
    """What the length is of: "each bullet", "per line", or else the reply."""
    for at, word in enumerate(words):
        if word["UNIT"] not in ("", "words", "characters", counted["UNIT"]) and not has(
            words[max(at - 1, 0) : at], "NUMBER"
        ):
            return word["UNIT"].removesuffix("s")
    return "reply"


def _edges(signed: list[tuple[Word, bool]], texts: Words) -> list[Policy]:
    """ "Start with X and end with Y": each text goes with the position named nearest before it."""
    positions = [(word, wanted) for word, wanted in signed if "POSITION" in word and word not in texts]
    grouped: dict[Any, list[Word]] = {}
    for text in texts if positions else ():
        word, wanted = next((p for p in reversed(positions) if p[0].start < text.start), positions[0])
        wanted = wanted and next(sign for other, sign in signed if other is text)
        grouped.setdefault(f"{'' if wanted else 'never '}{word['POSITION']}s", []).append(text)
    return [
        ReplyText(position=at, texts=spelt_out(group)) for at, group in grouped.items() if spelt_out(group)
    ]


def _is_code_in_reply(word: Word, words: Words) -> bool:
    return word["THING"] == "code" and any(other["FORMAT"] in ("comments", "code") for other in words)


def _wants_only_code(words: Words, standing: bool) -> bool:
    rest = [word for word in words if not word.among(PLAIN_WORDS)]
    only = has(words, "ONLY") and [word["THING"] for word in rest] == ["code"] and not has(words, *NEGATIONS)
    return only and has(words, "REPLY", "SAY", "ME") and (standing or is_general(words))
