"""Several bans under one negation: "never use sudo or open a reply with 'Sure'"."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from rulekeep.grammar.deeds.vocabulary import verb_named
from rulekeep.grammar.syntax.clauses import Clause
from rulekeep.grammar.syntax.words import GLUE, PLACES, Word, Words, has, without
from rulekeep.grammar.utterance import Utterance

_MOST = 6
_OBJECTS = ("DETERMINER", "ANYTHING", "DEED", *PLACES)
_SHARED_TAILS = ("WITHOUT", "UNLESS", "UNTIL", "BEFORE")
"""A condition at the end holds for every alternative. An exception only holds for its own."""


def alternatives(said: Utterance) -> list[Utterance]:
    """The clause once for each verb that has an object of its own, or nothing if there is only one."""
    words = said.words
    verb = next(iter(said.frame["deed"]), None)
    if said.frame.kind != "ban" or verb not in words or not has(words, "OR"):
        return []
    lead = words[: words.index(verb)]
    listed = list(takewhile(lambda word: not word.among(_SHARED_TAILS), words[len(lead) :]))
    parts, tail = _parts(listed), words[len(lead) + len(listed) :]
    if not (has(lead, "DONT") and 1 < len(parts) <= _MOST):
        return []
    return [replace(said, clause=Clause([*lead, *part, *tail], said.clause.joint)) for part in parts]


def _parts(words: Words) -> list[list[Word]]:
    parts: list[list[Word]] = [[]]
    for at, word in enumerate(words):
        following = words[at + 1 :]
        if word.among(("OR", "COMMA")) and _stands_alone(following) and _is_complete(parts[-1], following):
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _stands_alone(words: Words) -> bool:
    """Whether the words open with a verb and its object. "Test files" is an object, and "edit it" no more."""
    own = list(takewhile(lambda word: not word.among(("OR", "COMMA")), words))
    if len(words) == 1:
        return _needs_no_object(words[0]) and "THING" not in words[0]
    if len(own) < 2 or not own[0].commands or "PRONOUN" in own[1]:
        return False
    noun = own[0].among(("THING", "FORMAT", "REPLY"))
    return not noun or own[1].among(_OBJECTS) or own[1]["PREPOSITION"] == "to"


def _needs_no_object(word: Word) -> bool:
    return word.commands and bool(verb_named(word["VERB"]).alone)


def _is_complete(part: Words, following: Words) -> bool:
    """ "Read" needs the object after it, and "mention Acme" the place in "or add emoji *to commits*"."""
    if len(part) == 1:
        return _needs_no_object(part[0]) and has(following, "QUOTE", "FORMAT", "REPLY")
    if not without(part[1:], GLUE) or (part[-1].commands and has(part[-2:-1], "OR", "COMMA")):
        return False
    texts = "INCLUDE" in part[0] and "INCLUDE" in following[0]
    return not texts or has(part[1:], "PREPOSITION", "COMMAND", "FLAG", "THING")
