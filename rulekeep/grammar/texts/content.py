"""Rules about what a text must or must not contain."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Literal

from rulekeep.grammar.syntax.marked import as_quoted, is_about_wording
from rulekeep.grammar.syntax.words import Word, Words, first, has, meanings
from rulekeep.grammar.texts.facts import spellings_of_name
from rulekeep.grammar.texts.formats import meaning_of
from rulekeep.grammar.texts.wording import (
    NEGATIONS,
    PLAIN_WORDS,
    SUBJECTS,
    VERBATIM,
    exact_words,
    gist,
    neighbours,
    spelt_out,
)
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.data import load_toml
from rulekeep.rules.policies import (
    EVERY_CALL,
    Action,
    ActionApproval,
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
_SENDING = re.compile(_TABLES["sending"], re.IGNORECASE)
_OUTGOING = tuple(Action(effect=effect) for effect in _TABLES["outgoing"])
_VALUES = ("SECRET", "PHONE")
_ENCODINGS = ("plain", "json", "yaml", "xml", "csv", "table", "links")
"""How a program keeps its data: "no passwords in plain text" is a requirement on it."""
_MOST_UNREAD = 2
_SHORTEST_WORD = 5
"""Shorter quotations are as likely keywords of a programming language."""
_POSITIONS: Mapping[str, Literal["starting", "ending", "containing"]] = {
    "start": "starting",
    "end": "ending",
    "": "containing",
}
_SECRET_VARIABLE = re.compile(r"_(?:KEY|TOKEN|SECRET|PASS(?:WORD)?)$")
_ADDING_SECRETS = Action.of("git.add", kind="secrets")
_COMMIT_MESSAGE = re.compile(r"commit[ -]?(?:message|msg|nachricht)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"(?<=[-#])(?:[xX]{2,}|N{2,}|#+|<[\w -]+>)(?![\w])")

_Content = tuple[tuple[str, ...], ContentClass | None]


def forbidden_content(
    said: Utterance, words: Words, facts: Mapping[str, str], *, ask: bool = False
) -> list[Policy]:
    """What a prohibition keeps out of which texts."""
    verbs = meanings(words, "INCLUDE")
    variables = tuple(name for name in meanings(words, "IDENTIFIER") if _SECRET_VARIABLE.search(name))
    if variables and "show" in verbs and not ask:
        return [deny(Action.of("secret.print", name=variables)), ContentDeny(content="secrets", replies=True)]
    if has(words, "HEDGE") or (not verbs and any(map(_is_other_deed, words[:3]))):
        return []
    if any(one["PREPOSITION"] == "in" and "PATH" in other for one, other in pairwise(words)):
        return []  # No policy on a text is bound to one file.
    subject = _subject(words, verbs) or _subject_before(said, words)
    contents = list(_contents(subject, words, facts))
    others = [word for word in words if word not in subject]
    specific = _is_specific(subject, words)
    if not contents or len(_unread(words, subject)) > _MOST_UNREAD * specific:
        return []
    single = all("PRIVATE" in word and "plural" not in word.forms for word in subject)
    if single and not (said.standing or specific or _named_places(others)):
        return []
    places, replies = _places(others, subject, verbs)
    if not (places or replies) or (has(subject, "FORMAT") and not (places or has(subject, "QUOTE"))):
        return []
    policies: list[Policy] = [
        ContentDeny(texts=texts, content=content, actions=places, replies=replies and not ask, ask=ask)
        for texts, content in contents
        if places or not ask
    ]
    secret = meanings(subject, "PRIVATE") == ("secret",) and not has(subject, *_VALUES)
    committed = ((), "secrets") in contents and Action(effect="git.commit") in places
    if committed and not _COMMIT_MESSAGE.search(said.text):
        # A commit's text is only its message. Which files hold secrets is a guess, so that part asks.
        policies.append(ActionApproval(action=_ADDING_SECRETS))
    return [*policies, deny(_printing(subject, words))] if secret and "show" in verbs else policies


def _printing(subject: Words, words: Words) -> Action:
    """ "The *keystore* password" is one secret, and leaves the others free."""
    for before, word, after in neighbours(words):
        if "DEFINITE" in before and after in subject and not word.senses and "plural" not in after.forms:
            spellings = dict.fromkeys((word.text.lower(), word.text.upper()))
            return Action.of("secret.print", name=tuple(f"*{name}*" for name in spellings))
    return Action(effect="secret.print")


def is_about_a_text(words: Words) -> bool:
    """Whether the words name a text other than a reply: a commit, a mail, a file."""
    return bool(_named_places([word for word in words if "THING" in word and "FORMAT" not in word]))


def required_content(words: Words) -> list[Policy]:
    """ "Start every commit message with FIX:", "mention the ticket "AB-1" in every reply"."""
    words = gist(words)
    style = next((word for word in words if "starting" in meaning_of(word)), None)
    quoted = [style] if style else [word for word in words if word.among(VERBATIM)]
    others = [word for word in words if word not in quoted]
    if not quoted or has(words, *NEGATIONS, "IF", "HEDGE", "BEFORE") or not all(map(_is_plain, others)):
        return []
    if style:
        places = tuple(Action(effect=effect) for effect in meaning_of(style)["places"])
        return [ContentRequire(position="starting", texts=meaning_of(style)["starting"], actions=places)]
    edge = first(others, "POSITION")
    if edge is None and not has(others, "INCLUDE", "MUST", "NEEDS", "SAY"):
        return []
    if edge is None and any(
        one["PREPOSITION"] == "with" and other in quoted for one, other in pairwise(words)
    ):
        return []
    texts = tuple(map(_with_wildcards, spelt_out(quoted)))
    # In "mention ticket AB-1 in every commit", the ticket is no place.
    placing = [word for _, word, after in neighbours(words) if word in others and after not in quoted[:1]]
    if places := _named_places(placing) or (() if has(others, "REPLY") else _named_places(others)):
        position = _POSITIONS[edge["POSITION"] if edge else ""]
        return [ContentRequire(position=position, texts=texts, actions=places)]
    return [ReplyText(position="contains", texts=texts)] if has(others, "REPLY") and not edge else []


def _with_wildcards(text: str) -> str:
    """ "OPS-XXX:" and "OPS-<number>:" stand for every ticket."""
    return _PLACEHOLDER.sub("*", text)


def _is_other_deed(word: Word) -> bool:
    return "VERB" in word and not word.among(("THING", "DEED", "PRIVATE", "WORDING", "LIGHT", "SAY", "OMIT"))


def _subject(words: Words, verbs: tuple[str, ...]) -> list[Word]:
    """The words that say what must not appear."""
    if values := [word for word in words if word.among(_VALUES)]:
        return values
    if private := [word for word in words if "PRIVATE" in word]:
        return private + [word for word in words if word.among(("ADDRESS", "QUOTE"))]
    marks = [word for word in words if meaning_of(word).keys() & {"texts", "content"}]
    if marks and not has(words, "QUOTE"):
        return marks
    spoken = "speak" in verbs
    placed = has(words, "REPLY", "SAY") or bool(_named_places(words))
    if has(words, "QUOTE"):
        phrases = all(_is_speech(word) for word in words if "QUOTE" in word)
        written = (bool(verbs) or has(words, "ASK", "DISLIKE")) and phrases
        return exact_words(words) if has(words, "WORDING") or spoken or placed or written else []
    if has(words[:1], "CODE") and verbs and placed:
        return list(words[:1])
    if has(words, "NAMING") or spoken or (placed and has(words, "BRAND", "ROLE")):
        return exact_words(words) or _said_bare(words)
    return []


def _is_speech(quoted: Word) -> bool:
    """Whether a quotation is something that one says, and no piece of code."""
    text = quoted["QUOTE"]
    worded = (
        " " in text
        or not text.isascii()
        or (text.isalpha() and text[1:].islower() and len(text) >= _SHORTEST_WORD)
    )
    return worded and quoted.senses.keys() == {"QUOTE"}


def _said_bare(words: Words) -> list[Word]:
    """The unquoted word of "stop saying delve"."""
    for before, word, after in neighbours(words):
        if "UTTER" in before and not word.senses and (not after.text or after.among(("ME", "PREPOSITION"))):
            return [word]
    return []


def _subject_before(said: Utterance, words: Words) -> list[Word]:
    """What the "it" of "never output it" stands for, or what "... and must not appear" leaves out."""
    continues = said.clause.joint is not None and "AND" in said.clause.joint and has(words, "REPLY")
    if has(said.core[:1], "MY") and not has(said.core, "MUST", "MAY") and not said.opens_sentence:
        return []
    if not (has(words, "PRONOUN") or (continues and not has(words, *SUBJECTS))):
        return []
    divulged = is_about_wording(words) or "share" in meanings(words, "INCLUDE")
    earlier = (as_quoted(other.core) if divulged else other.core for other in said.earlier())
    subjects = (_subject(core, ("speak",) if has(core, "QUOTE") else ()) for core in earlier)
    return next(filter(None, subjects), [])


def _contents(subject: Words, words: Words, facts: Mapping[str, str]) -> Iterator[_Content]:
    if values := tuple(
        w["SECRET"] or w["PHONE"] or w["ADDRESS"] for w in subject if w.among((*_VALUES, "ADDRESS"))
    ):
        yield values, None
    elif has(subject, "PRIVATE") and not has(subject, "QUOTE"):
        for word in subject:
            name = word["PRIVATE"]
            if name in facts and "plural" not in word.forms:
                yield spellings_of_name(facts[name]) if name == "name" else (facts[name],), None
            elif name in _CLASSES:
                yield (), _CLASSES[name]
    elif has(subject, "FORMAT") and not has(subject, "QUOTE"):
        for meaning in filter(None, map(meaning_of, subject)):
            yield tuple(meaning.get("texts", ())), meaning.get("content")
    elif texts := spelt_out([word for word in subject if "PRIVATE" not in word]):
        personal = has(words, "NAME") or "name" in meanings(words, "PRIVATE")
        yield tuple(one for text in texts for one in (spellings_of_name(text) if personal else [text])), None


def _unread(words: Words, subject: Words) -> list[Word]:
    """The words that may make the rule about something else. "*Customer* phone numbers" are phone numbers."""
    return [
        word
        for _, word, after in neighbours(words)
        if word not in subject and not _is_plain(word) and not ("ROLE" in word and after in subject)
        if not (after in subject and after["PRIVATE"] in _CLASSES and not word.among(("VAGUE", "VERB")))
    ]


def _is_specific(subject: Words, words: Words) -> bool:
    """Whether the subject is so particular that a few unknown words cannot make it about something else."""
    owned = has(words, "MY") or any(
        "PRIVATE" in word and word.text.lower().startswith(("my ", "mein")) for word in subject
    )
    return (
        (owned and has(subject, "PRIVATE"))
        or has(subject, *_VALUES)
        or any("places" in meaning_of(word) for word in subject)
    )


def _is_plain(word: Word) -> bool:
    if word["FORMAT"] in _ENCODINGS:
        return False
    placed = word["THING"] in _PLACES or word["VERB"] in _PLACES
    return (
        placed
        or word.among(PLAIN_WORDS)
        or word.among(("PRIVATE", "SERVICE", "CONSENT", "I_SAY", "UNLESS", "BEFORE", "ASK"))
    )


def _named_places(words: Words) -> tuple[Action, ...]:
    nouns = [w for w in words if not ("INCLUDE" in w and w is words[0]) and w["REPLY"] != "any"]
    names = [name for word in nouns for name in (word["THING"] or word["VERB"],) if name in _PLACES]
    if "comments" in meanings(words, "FORMAT") and not {"pr", "issue"} & set(names):
        names.append("code")
    if "commit" in names or "pr" in names:
        names = [name for name in names if name != "message"]
    return tuple(Action(effect=effect) for effect in dict.fromkeys(_PLACES[name] for name in names))


def _places(words: Words, subject: Words, verbs: tuple[str, ...]) -> tuple[tuple[Action, ...], bool]:
    """The calls that the rule looks at, and whether it looks at replies."""
    replies = has(words, "REPLY", "SAY")
    private = has(subject, "PRIVATE", *_VALUES)
    if private and has(words, "ALL_WRITING"):
        return (EVERY_CALL,), True
    if has(words, "EVERYWHERE") or (has(words, "ANYTHING") and not replies):
        return (EVERY_CALL,), replies or not private or bool({"speak", "show"} & set(verbs))
    named = _named_places(words)
    if any("ALL_WRITING" in word and _SENDING.search(word.text) for word in words):
        return tuple(dict.fromkeys((*_OUTGOING, *named))), replies
    if usual := [effect for word in subject for effect in meaning_of(word).get("places", ())]:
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
