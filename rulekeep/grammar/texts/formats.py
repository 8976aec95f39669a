"""What some words demand of a reply: its shape, length, language, first and last words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from typing import Any

from rulekeep.grammar.syntax.words import Word, Words, has, implied, meanings, without
from rulekeep.grammar.texts.lengths import lengths
from rulekeep.grammar.texts.wording import (
    COUNTS,
    NEGATIONS,
    PLAIN_WORDS,
    SUBJECTS,
    VERBATIM,
    Signs,
    exact_words,
    gist,
    is_code,
    neighbours,
    points,
    signs,
    spelt_out,
)
from rulekeep.rules.data import load_toml
from rulekeep.rules.policies import (
    ContentDeny,
    Policy,
    ReplyFeature,
    ReplyLanguage,
    ReplyLength,
    ReplyShape,
    ReplyText,
)

FORMATS: Mapping[str, Mapping[str, Any]] = load_toml(__package__, "formats.toml")

_CONJUNCTIONS = ("AND", "OR", "COMMA")
_SPARE_WORDS = 2


def format_policies(words: Words, *, standing: bool) -> list[Policy]:
    """What a clause demands of every reply; nothing if it may be about another text or only this answer."""
    words = _with_code_as_format(gist(words))
    addressed = is_addressed(words)
    lasting = (
        standing or is_general(words) or (has(words, "ONLY") and not (points(words) or is_particular(words)))
    )
    texts = exact_words(words) if has(words, "POSITION") else []
    framing = [implied("WORDING") if word in texts else word for word in words]
    if not has(words, *SUBJECTS) or not _is_understood(framing, addressed=addressed, dictated=bool(texts)):
        return []
    signed = signs(words)
    if has(words, "POSITION"):
        begins_work = has(words, "COMMAND") or (bool(texts) and has(words[-1:], "NUMBER"))
        holds = lasting if addressed else standing and not (points(words) or begins_work)
        return (_edge_texts(words, signed, texts) or _edge_formats(words, signed)) if holds else []
    forms = [
        policy
        for word in _forms(words, signed, addressed=addressed or standing)
        if (lasting if signed[word] else addressed or _is_about_prose(word, words, standing))
        for policy in (_wanted(word, words) if signed[word] else _forbidden(word))
    ]
    bounds = [one for one in lengths(words, signed) if lasting and (addressed or _is_for_prose(one, words))]
    return list(dict.fromkeys([*bounds, *forms]))


def is_addressed(words: Words) -> bool:
    """Whether the words say that they are about what the agent tells the user."""
    return has(words, "REPLY", "SAY", "ME") or any(
        "ASK" in word and not word.among(("FORMAT", "I_SAY")) for word in words
    )


def is_general(words: Words) -> bool:
    """Whether the clause is about replies at large: "your answers", "per reply", "answer in French"."""
    # "The answer" is one, and "write me a list" asks for one.
    single = any(
        ("DETERMINER" in one and "REPLY" in other) or ("SAY" in one and other.among(("DETERMINER", *COUNTS)))
        for one, other in pairwise(words)
    )
    return quantifies(words) or (has(words, "SAY") and not single and not points(words))


def quantifies(words: Words) -> bool:
    """Whether the words speak of all replies: "your answers", "per reply", "no reply"."""
    for at, word in enumerate(words):
        before = words[max(at - 2, 0) : at]
        several = "plural" in word.forms and (has(before[-1:], "UNIT") or not has(before, "NUMBER"))
        if "REPLY" in word and (several or word["REPLY"] == "every" or has(before[-1:], "NO", "ANY")):
            return True
    each = has(words, "EVERY") or "per" in meanings(words, "PREPOSITION")
    return (each or "thing" in meanings(words, "ANYTHING")) and is_addressed(words)


def meaning_of(word: Word) -> Mapping[str, Any]:
    return FORMATS.get(word["FORMAT"], {})


def _with_code_as_format(words: Words) -> list[Word]:
    """Code is where comments stand, or else what a reply consists of: "give me only code"."""
    if "comments" in meanings(words, "FORMAT"):
        return [implied("REPLY") if is_code(word) else word for word in words]
    replied = has(words, "REPLY", "SAY") or (has(words, "ME") and has(words, "ONLY"))
    if replied and has(words, "ONLY", *NEGATIONS) and not has(words, *SUBJECTS):
        return [implied("FORMAT", "code") if is_code(word) else word for word in words]
    return list(words)


def _is_understood(words: Words, *, addressed: bool, dictated: bool) -> bool:
    """An unknown noun or adjective may narrow the rule. A strange verb is safe if the rest is certain."""
    if any(_narrows(*three, words) for three in neighbours(words)):
        return False
    unmistakable = any(meaning_of(word).get("unmistakable") for word in words) and has(words, *NEGATIONS)
    exact = dictated or has(words, "LANGUAGE") or (has(words, "UNIT") and has(words, *COUNTS))
    # "Find all replies longer than 50 words" is about someone else's.
    own = (
        dictated
        or has(words, "YOUR", *NEGATIONS)
        or not any("plural" in w.forms for w in words if "REPLY" in w)
    )
    certain = (addressed and unmistakable) or (
        has(words, "YOUR") and has(words, "MUST") and not has(words, *NEGATIONS)
    )
    spare = (
        _SPARE_WORDS
        if exact and own and (quantifies(words) or (dictated and has(words, "REPLY")))
        else int(certain)
    )
    items = _unknown_items(words) if addressed or unmistakable else []
    strange = [
        (before, word, after)
        for before, word, after in neighbours(words)
        if not (word.among(PLAIN_WORDS) or word in items or (before.among(COUNTS) and after.among(COUNTS)))
    ]
    return len(strange) <= spare and all(_names_nothing(*three) for three in strange)


def _names_nothing(before: Word, word: Word, after: Word) -> bool:
    """Whether a strange word stands where only a verb or an adverb can."""
    verb = not word.senses or ("VERB" in word and not word.among(("THING", "DEED")))
    heads = before.among(("DETERMINER", "EVERY", "PREPOSITION", "INCLUDE", "SAY")) and "REPLY" not in before
    modifies = after.among(("REPLY", "MUST", "IS", "THING")) or bool(after.text and not after.senses)
    return verb and (before.among(("MUST", "MAY")) or not (heads or modifies))


def _narrows(before: Word, word: Word, after: Word, words: Words) -> bool:
    """Whether a known word limits the rule: "for headings", "on every line", "links that ..."."""
    if "FORMAT" in word:
        relative = "DEFINITE" in after and "PRONOUN" in after
        answered = word["FORMAT"] == "questions" and has(words[1:], "SAY") and not has(words, "PREPOSITION")
        return relative or answered or before["PREPOSITION"] == "for"
    if "UNIT" in word:
        names_mark = "WORDING" in word and "texts" in meaning_of(before)
        return not (names_mark or has(words, "POSITION", *COUNTS) or before.among(("IS", "PREPOSITION")))
    if "LANGUAGE" in word:
        verb = not before.text and after.among(("DETERMINER", "EVERY"))
        return verb or ("WORDING" in after and "plural" in after.forms)
    return word.among(("HEDGE", "IF")) or word["HANDS_OFF"] == "change"


def _unknown_items(words: Words) -> list[Word]:
    """Unknown members of a list, which leave the others as they are: "no *ASCII art* or emoji"."""
    runs = [list(run) for _, run in groupby(words, key=_is_unchecked)]
    return [
        word
        for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False)
        if _is_unchecked(run[0]) and has(before[-1:], "REPLY", "NO", "WITHOUT", "INCLUDE", *_CONJUNCTIONS)
        if has(after[:1], *_CONJUNCTIONS) or (not after and has(before[-1:], *_CONJUNCTIONS))
        for word in run
    ]


def _is_unchecked(word: Word) -> bool:
    return not word.senses or (word.among(("SURROUNDING", "VAGUE")) and not word.among(PLAIN_WORDS))


def _forms(words: Words, signed: Signs, *, addressed: bool) -> list[Word]:
    """The shapes, features and languages that a clause demands or forbids."""
    counts = has(words, *COUNTS) and has(words, "UNIT")
    named = [
        word
        for before, word, after in neighbours(words)
        if word.among(("FORMAT", "LANGUAGE")) and word in signed
        if not (counts and ("UNIT" in word or word["FORMAT"] == "lists") and _is_measured(before, words))
        if not (word["FORMAT"] == "markdown" and "FORMAT" in after)
    ]
    demanded = [word for word in named if signed[word]]
    # In "write comments in English", the comments are the subject and no demand.
    elsewhere = any(not _wanted(word, words) for word in demanded if "UNIT" not in word)
    unsaid = has(words, "LANGUAGE") and not (addressed or has(words, "INCLUDE", "ONLY"))
    a_choice = len(demanded) > 1 and (has(words, "OR") or _are_rivals(demanded))
    return [] if elsewhere or unsaid or a_choice or (not demanded and _is_nested(named, words)) else named


def _are_rivals(demanded: Words) -> bool:
    """Whether no reply can be all of these: two layouts, two languages, metric and imperial."""
    kinds = [meaning_of(word).get("one_of") or ("LANGUAGE" in word and "language") for word in demanded]
    choices = {
        (kind, word["FORMAT"] or word["LANGUAGE"]) for kind, word in zip(kinds, demanded, strict=True) if kind
    }
    return len(choices) > len({kind for kind, _ in choices})


def _is_nested(named: Words, words: Words) -> bool:
    """Whether one format is only where the other is banned: "no emoji in headings"."""
    return any(
        before["PREPOSITION"] == "in" and word in named[1:] and not has(words, "OR")
        for before, word, _ in neighbours(without(words, ("DETERMINER",)))
    )


def _is_for_prose(length: ReplyLength, words: Words) -> bool:
    """Lines of code, passwords and essays have lengths too."""
    at_least = length.bound == "min" and (length.unit == "characters" or not has(words, "INCLUDE"))
    return length.per != "line" and not at_least and not has(words[:1], "I")


def _is_measured(before: Word, words: Words) -> bool:
    """Whether "bullets" is only counted. In "answer in bullets, five at most" they are also demanded."""
    return (before["PREPOSITION"] != "in" and "IS" not in before) or has(words, *NEGATIONS)


def is_particular(words: Words) -> bool:
    """Whether the words name one thing that exists already: "the header", "that table"."""
    return any(
        "DEFINITE" in before
        and "FORMAT" in word
        and "plural" not in word.forms
        and (meaning_of(word).get("ambiguous") or word["FORMAT"] == "headings")
        for before, word in pairwise(words)
    )


def _is_about_prose(word: Word, words: Words, standing: bool) -> bool:
    """Whether "no X" can stand alone as a rule for replies. "Don't add a header" cannot."""
    meaning = meaning_of(word)
    verb = word.commands and not has(words, "DETERMINER", "INCLUDE") and "ambiguous" in meaning
    if verb or meaning.get("idiomatic") or is_particular(words):
        return False
    if standing:
        return True
    if "edit" in meanings(words, "OMIT") or "NOT" in words[0]:
        return False
    if meaning.get("unmistakable"):
        return True
    if has(words, "OMIT", "DISLIKE", "HANDS_OFF") or (has(words, "STOP") and has(words, "DETERMINER")):
        return not (meaning.get("ambiguous") or (has(words, "MILD") and has(words, "DEFINITE")))
    if meaning.get("ambiguous") and "plural" not in word.forms:
        return False
    return not has(words, "DETERMINER", "PRONOUN", "I") or has(words, "ANY")


def _wanted(word: Word, words: Words) -> list[Policy]:
    if "LANGUAGE" in word:
        return [ReplyLanguage(language=word["LANGUAGE"])]
    meaning = meaning_of(word)
    added = "add" in meanings(words, "INCLUDE") and not has(words, "ONLY")
    if meaning.get("data") and (
        has(words, "WE") or not (is_addressed(words) or has(words, "ONLY", "ANYTHING"))
    ):
        return []
    if "shape" in meaning and not added:
        return [ReplyShape(shape=meaning["shape"])]
    if (
        "with" in meaning
        and (quantifies(words) or (has(words, "INCLUDE") and not added))
        and "<=" not in meanings(words, "BOUND")
    ):
        return [ReplyFeature(feature=meaning["with"], wanted=True)]
    return [ReplyFeature(feature=meaning["instead_of"])] if "instead_of" in meaning else []


def _forbidden(word: Word) -> Iterator[Policy]:
    meaning = meaning_of(word)
    yield from (ReplyFeature(feature=feature) for feature in meaning.get("without", ()))
    if "otherwise" in meaning:
        yield ReplyShape(shape=meaning["otherwise"])
    if meaning.keys() & {"texts", "content"} and "places" not in meaning:
        yield ContentDeny(texts=tuple(meaning.get("texts", ())), content=meaning.get("content"), replies=True)


def _edge_texts(words: Words, signed: Signs, texts: Words) -> list[Policy]:
    """ "Start with X and end with Y": each text goes with the position named nearest before it."""
    positions = [word for word in words if "POSITION" in word and word not in texts]
    grouped: dict[Any, list[Word]] = {}
    for text in texts if positions and all(word in signed for word in words) else ():
        position = next((word for word in reversed(positions) if word.start < text.start), positions[0])
        wanted = signed[position] and signed[text]
        if "WITHOUT" in words[words.index(text) - 1]:
            wanted = not signed[position]
        grouped.setdefault(f"{'' if wanted else 'never '}{position['POSITION']}s", []).append(text)
    return [
        ReplyText(position=at, texts=spelt_out(group)) for at, group in grouped.items() if spelt_out(group)
    ]


def _edge_formats(words: Words, signed: Signs) -> list[Policy]:
    """ "Open with a heading", "never end on a question"."""
    formats = [word for word in words if "FORMAT" in word and word["FORMAT"] != "markdown"]
    if len(formats) != 1 or formats[0] not in signed or has(words, *VERBATIM):
        return []
    features = (meaning_of(formats[0]).get(position) for position in meanings(words, "POSITION"))
    return [ReplyFeature(feature=feature, wanted=signed[formats[0]]) for feature in features if feature]
