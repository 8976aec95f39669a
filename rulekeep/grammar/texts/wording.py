"""Which words of a rule about text matter, whether each is wanted, and which are meant verbatim."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import dropwhile, pairwise, takewhile

from rulekeep.grammar.syntax.words import GLUE, Word, Words, classes, first, has, implied, meanings, without

NEGATIONS = classes("DONT NO NOT NOTHING WITHOUT INSTEAD_OF STOP HANDS_OFF OMIT NONE")
VERDICTS = classes("BANNED DISLIKE")
"""Reject what a clause names, wherever they stand in it."""
REJECTIONS = NEGATIONS | VERDICTS
SUBJECTS = classes("FORMAT UNIT LANGUAGE POSITION")
COUNTS = classes("NUMBER ONE")
VERBATIM = classes("QUOTE LABEL")
_FRAMING = classes("""
    ASK YOU I WE IS MAY MUST NEEDS KINDLY ONLY EXCEPT ALLOWED EVERY REPLY SAY INCLUDE LIGHT WORDING WISH
    ME MANNER BOUND TOTAL SYMBOL INSTEAD OPENER FOLLOWING THAT FIRST AT_MOST BETWEEN KEEPS NAMING BREVITY GO
""")
PLAIN_WORDS = GLUE | REJECTIONS | SUBJECTS | COUNTS | _FRAMING
"""Words that can stand in a rule about replies without making it one about something else."""

_NEVER_VERBATIM = GLUE | NEGATIONS | classes("WORDING REPLY IS BANNED INCLUDE MUST MAY")
_LINKS = classes("AND COMMA BREAK THEN")
_LONGEST_GROUNDS = 4

Signs = Mapping[Word, bool]
"""Whether the user wants what each word names. A word is missing if that cannot be told."""


def gist(words: Words) -> list[Word]:
    """The words without what only fills out the rule: a run-on reason, "with no text around it"."""
    words = list(takewhile(lambda word: "PURPOSE" not in word, _unconditional(_without_grounds(words))))
    words = _without_alternatives(words)
    named = [at for at, word in enumerate(words) if word.among(SUBJECTS | VERBATIM)]
    for at in range(named[-1] + 1, len(words)) if named else ():
        if _opens_aside(words[at - 1], words[at], words[at + 1 :]):
            return list(words[:at])
    return list(words)


def _without_grounds(words: Words) -> Words:
    """The words after an opening "for legal reasons"."""
    grounds = first(words[:_LONGEST_GROUNDS], "GROUNDS") if has(words[:1], "PREPOSITION") else None
    return words[words.index(grounds) + 1 :] if grounds else words


def _without_alternatives(words: list[Word]) -> list[Word]:
    """In "don't use dashes, use commas or full stops", only the first half is a rule."""
    for at, (joint, verb) in enumerate(pairwise(words)):
        offers = "COMMA" in joint and "INCLUDE" in verb and verb.commands and "FORMAT" not in verb
        if offers and has(words[:at], *NEGATIONS) and has(words[:at], "FORMAT") and has(words[at:], "OR"):
            return words[:at]
    return words


def _unconditional(words: Words) -> Words:
    """The words without a condition that every reply meets: "when you answer me", "if you show me code"."""
    opener = first(words, "IF")
    if opener is None:
        return words
    at = words.index(opener)
    condition = list(takewhile(lambda word: not word.among(("THEN", "COMMA", "DONT")), words[at + 1 :]))
    replying = has(condition, "SAY", "REPLY", "INCLUDE", "ASK") and not has(condition, "I", *NEGATIONS)
    rest = [word for word in condition if not (is_code(word) or word["FORMAT"] == "lists")]
    lists = has(condition[:1], "YOU") and "lists" in meanings(condition, "FORMAT") and has(words, *NEGATIONS)
    if (replying or lists) and all(word.among(PLAIN_WORDS) and not word.among(SUBJECTS) for word in rest):
        main = dropwhile(lambda word: "THEN" in word, words[at + 1 + len(condition) :])
        return [*words[:at], *main, implied("REPLY", "every")]
    return words


def is_code(word: Word) -> bool:
    return word["THING"] == "code" or word["FORMAT"] == "code"


def points(words: Words) -> bool:
    """Whether the words point at one thing in particular: "this", "it"."""
    return any("PRONOUN" in word and "NUMBER" not in word for word in words)


def _opens_aside(previous: Word, word: Word, rest: Words) -> bool:
    if has(rest, "REPLY", "SAY"):
        return False
    if "WITHOUT" in word or (word.among(("NO", "NOTHING")) and previous.among((*_LINKS, "PREPOSITION"))):
        return not has(rest, "CONSENT", "ASK")
    if word["PREPOSITION"] == "for" and previous.among(VERBATIM):
        return has(rest[:1], "MY") or has(rest[-1:], "GROUNDS")
    if "UNTIL" in word:
        return has(rest, "I_SAY")
    subject = word.among(("I", "PRONOUN")) and "DEFINITE" not in word
    runs_on = subject and previous.among((*SUBJECTS, "REPLY", "BOUND", "ONLY", *_LINKS))
    return runs_on and len(rest) > 1 and not has(rest, "NOT", "NO", *VERDICTS)


def signs(words: Words) -> Signs:
    """A negation reaches over a list, but not into a new demand: "no emoji and 50 words at most"."""
    found: dict[Word, bool] = {}
    negations = [word for word in words if word.among(REJECTIONS)]
    last = max((at for at, word in enumerate(words) if word.among(SUBJECTS | VERBATIM)), default=0)
    afterwards = has(words[last + 1 :], *NEGATIONS) and len(negations) == 1
    wanted: bool | None = not (afterwards or has(words, *VERDICTS))
    for at, word in enumerate(words):
        if word.among(("OMIT", "HANDS_OFF")) and has(words[max(at - 2, 0) : at], "DONT", "STOP", "NOT"):
            wanted = None
        elif word.among(NEGATIONS) or (word["BOUND"] == ">" and not has(words, *COUNTS)):
            wanted = False
        elif "EXCEPT" in word:
            wanted = not wanted
        elif "ONLY" in word and not wanted and not has(words[at - 1 : at], *_LINKS):
            wanted = None
        elif word.among(("INSTEAD", "ONLY")) or (word.among(_LINKS) and _demands_anew(words[at + 1 :])):
            wanted = True
        if wanted is not None:
            found[word] = wanted
    return found


def _demands_anew(rest: Words) -> bool:
    item = list(takewhile(lambda word: not word.among((*_LINKS, "OR")), rest))
    counted = has(item, "UNIT") and has(item, *COUNTS) and not any(word["BOUND"] == ">" for word in item)
    return counted or has(item, "LANGUAGE") or (has(item[:1], "SAY", "INCLUDE") and has(item[1:], *SUBJECTS))


def exact_words(words: Words) -> list[Word]:
    """The words that the user wants verbatim: those in quotes, or else a name or what follows "the word"."""
    if quoted := [word for word in words if word.among(VERBATIM)]:
        return quoted
    if has(words[:1], "BRAND") and has(words[1:2], "OR", "AND", "MUST", "MAY", "IS"):
        return list(takewhile(_goes_on, words))
    if len(words) > 2 and is_name(words[0]) and words[1].among(("MUST", "MAY", "DONT")):
        return list(words[:1]) if "speak" in meanings(words, "INCLUDE") and has(words, "REPLY") else []
    words = without(words, ("IS",)) if has(words, "NAMING") else words
    for at, (previous, word) in enumerate(pairwise(words), 1):
        indefinite = has(words[at - 2 : at - 1], "DETERMINER", *COUNTS) and "DEFINITE" not in words[at - 2]
        verb = previous.commands and not has(words[at - 2 : at - 1], "DETERMINER")
        announced = (
            previous["NAMING"] == "word" and not (indefinite or verb) and not word.among(_NEVER_VERBATIM)
        )
        shouted = word.text.isupper() and previous["PREPOSITION"] == "with" and not previous.text.isupper()
        cited = _cites(previous) or ("ROLE" in previous and not has(words[:at], "COMPOSE"))
        if announced or shouted or (is_name(word) and cited) or "BRAND" in word:
            return [word, *takewhile(_goes_on, words[at + 1 :])]
    return []


def _cites(word: Word) -> bool:
    """Whether a name after the word is a text. After "tell" it is a person, and after "dem" a noun."""
    speaks = word["INCLUDE"] == "speak" and "COMPOSE" not in word
    return speaks or "NAMING" in word or word["PREPOSITION"] in ("with", "for")


def is_name(word: Word) -> bool:
    """A product, or a capitalised word that the lexicon does not know."""
    return "BRAND" in word or (word.text[:1].isupper() and not word.senses)


def _goes_on(word: Word) -> bool:
    return not word.senses or is_name(word) or word.among(("OR", "COMMA", "AND"))


def spelt_out(words: Words) -> tuple[str, ...]:
    """The texts that `exact_words` found: one for each quotation, and one for each run of bare words."""
    if has(words, *VERBATIM):
        return tuple(dict.fromkeys(word["QUOTE"] or word["LABEL"] for word in words))
    joined = " ".join("," if word.among(("OR", "COMMA", "AND")) else word.text for word in words)
    return tuple(filter(None, map(str.strip, joined.split(","))))


def neighbours(words: Words) -> Iterator[tuple[Word, Word, Word]]:
    """Each word between the one before and the one after it. Beyond the ends stands a blank."""
    padded = [Word(""), *words, Word("")]
    return zip(padded, padded[1:], padded[2:], strict=False)
