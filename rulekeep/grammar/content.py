"""Rules about what a text must or must not contain."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Literal

from rulekeep.grammar.formats import FORMATS, NEGATIONS, PLAIN_WORDS, exact_words, spelt_out
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import Word, Words, first, has, meanings
from rulekeep.rules.data import load_toml
from rulekeep.rules.policies import (
    EVERY_CALL,
    Action,
    ContentClass,
    ContentDeny,
    ContentRequire,
    Policy,
    ReplyText,
    deny,
)

_TABLES = load_toml(__package__, "content.toml")
_CLASSES: Mapping[str, ContentClass] = _TABLES["classes"]
_PLACES: Mapping[str, str] = _TABLES["places"]
_VALUES = ("SECRET", "PHONE")
_MOST_UNREAD = 2

_Content = tuple[tuple[str, ...], ContentClass | None]


def forbidden_content(
    said: Utterance, words: Words, facts: Mapping[str, str], *, ask: bool = False
) -> list[Policy]:
    """What a prohibition keeps out of which texts."""
    verbs = meanings(words, "INCLUDE")
    if not verbs and any(
        "VERB" in word and not word.among(("THING", "DEED", "PRIVATE", "WORDING", "LIGHT", "SAY"))
        for word in words[:3]
    ):
        return []
    subject = _subject(words, verbs) or _subject_before(said, words)
    contents = list(_contents(subject, facts))
    others = [word for word in words if word not in subject]
    if not contents or sum(not _is_plain(word) for word in others) > _MOST_UNREAD * _is_specific(
        subject, words
    ):
        return []
    single = all("PRIVATE" in word and "plural" not in word.forms for word in subject)
    if single and not (said.standing or _is_specific(subject, words)):
        return []
    places, replies = _places(others, subject, verbs)
    if not (places or replies):
        return []
    policies: list[Policy] = [
        ContentDeny(texts=texts, content=content, actions=places, replies=replies and not ask, ask=ask)
        for texts, content in contents
        if places or not ask
    ]
    shown = meanings(subject, "PRIVATE") == ("secret",) and "show" in verbs and not has(subject, *_VALUES)
    return [*policies, deny(Action(effect="secret.print"))] if shown else policies


def is_about_a_text(words: Words) -> bool:
    """Whether the words name a text other than a reply: a commit, a mail, a file."""
    return any(word["THING"] in _PLACES and "REPLY" not in word for word in words)


def required_content(words: Words) -> list[Policy]:
    """ "Start every commit message with FIX:", "mention the ticket "AB-1" in every reply"."""
    quoted = [word for word in words if word.among(("QUOTE", "LABEL"))]
    others = [word for word in words if word not in quoted]
    if not quoted or has(words, *NEGATIONS, "IF") or not all(map(_is_plain, others)):
        return []
    edge = first(others, "POSITION")
    if edge is None and not has(others, "INCLUDE"):
        return []
    position: Literal["starting", "ending", "containing"] = "containing"
    if edge:
        position = "starting" if edge["POSITION"] == "start" else "ending"
    if places := _named_places(others):
        return [ContentRequire(position=position, texts=spelt_out(quoted), actions=places)]
    return (
        [ReplyText(position="contains", texts=spelt_out(quoted))] if has(others, "REPLY") and not edge else []
    )


def _subject(words: Words, verbs: tuple[str, ...]) -> list[Word]:
    """The words that say what must not appear."""
    if values := [word for word in words if word.among(_VALUES)]:
        return values
    if private := [word for word in words if "PRIVATE" in word]:
        return private + [word for word in words if word.among(("ADDRESS", "QUOTE"))]
    if marks := [word for word in words if FORMATS.get(word["FORMAT"], {}).keys() & {"texts", "content"}]:
        return marks
    worded = has(words, "WORDING") or "speak" in verbs
    if has(words, "QUOTE"):
        return exact_words(words) if worded or has(words, "REPLY") or _named_places(words) else []
    return exact_words(words) if worded else []


def _subject_before(said: Utterance, words: Words) -> list[Word]:
    """What the "it" of "never output it" stands for."""
    if not has(words, "PRONOUN"):
        return []
    subjects = (
        _subject(other.core, ("speak",) if has(other.core, "QUOTE") else ()) for other in said.earlier()
    )
    return next(filter(None, subjects), [])


def _contents(subject: Words, facts: Mapping[str, str]) -> Iterator[_Content]:
    if values := tuple(
        w["SECRET"] or w["PHONE"] or w["ADDRESS"] for w in subject if w.among((*_VALUES, "ADDRESS"))
    ):
        yield values, None
    elif has(subject, "PRIVATE") and not has(subject, "QUOTE"):
        for word in subject:
            name = word["PRIVATE"]
            if name in facts and "plural" not in word.forms:
                yield (facts[name],), None
            elif name in _CLASSES:
                yield (), _CLASSES[name]
    elif has(subject, "FORMAT") and not has(subject, "QUOTE"):
        for meaning in (FORMATS[name] for name in meanings(subject, "FORMAT")):
            if meaning.keys() & {"texts", "content"}:
                yield tuple(meaning.get("texts", ())), meaning.get("content")
    elif texts := spelt_out([word for word in subject if "PRIVATE" not in word]):
        yield texts, None


def _is_specific(subject: Words, words: Words) -> bool:
    """Whether the subject is so particular that a few unknown words cannot make it about something else."""
    owned = has(words, "MY") or any(
        "PRIVATE" in word and word.text.lower().startswith(("my ", "mein")) for word in subject
    )
    return (
        (owned and has(subject, "PRIVATE"))
        or has(subject, *_VALUES)
        or "attribution" in meanings(subject, "FORMAT")
    )


def _is_plain(word: Word) -> bool:
    placed = word["THING"] in _PLACES or word["VERB"] in _PLACES
    return (
        placed
        or word.among(PLAIN_WORDS)
        or word.among(("PRIVATE", "SERVICE", "CONSENT", "I_SAY", "UNLESS", "BEFORE", "FIRST"))
    )


def _named_places(words: Words) -> tuple[Action, ...]:
    nouns = [word for word in words if not ("INCLUDE" in word and word is words[0]) and "REPLY" not in word]
    names = [name for word in nouns for name in (word["THING"] or word["VERB"],) if name in _PLACES]
    if "commit" in names:
        names = [name for name in names if name != "message"]
    return tuple(Action(effect=effect) for effect in dict.fromkeys(_PLACES[name] for name in names))


def _places(words: Words, subject: Words, verbs: tuple[str, ...]) -> tuple[tuple[Action, ...], bool]:
    """The calls that the rule looks at, and whether it looks at replies."""
    replies = has(words, "REPLY", "SAY")
    private = has(subject, "PRIVATE", *_VALUES)
    if has(words, "EVERYWHERE") or (has(words, "ANYTHING") and not replies):
        return (EVERY_CALL,), replies or not private or bool({"speak", "show"} & set(verbs))
    named = _named_places(words)
    if usual := [effect for word in subject for effect in FORMATS.get(word["FORMAT"], {}).get("places", ())]:
        return named or tuple(Action(effect=effect) for effect in usual), False
    if named or replies:
        return ((EVERY_CALL,) if EVERY_CALL in named else named), replies
    if "embed" in verbs:
        return (Action(effect="file.write"),) if private else (), False
    if not private:
        return (), True
    spoken = bool({"speak", "show"} & set(verbs))
    secrets = meanings(subject, "PRIVATE") == ("secret",) and not has(subject, *_VALUES)
    if secrets and "share" not in verbs:
        return (), spoken
    return (EVERY_CALL,) if verbs else (), spoken
