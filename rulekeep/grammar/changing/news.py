"""News that a rule may have been waiting for: "the audit is over", "CI is green now"."""

from __future__ import annotations

from itertools import takewhile

from rulekeep.grammar.changing.descriptions import keywords_in
from rulekeep.grammar.hints import hints_of
from rulekeep.grammar.syntax.lexicon import condition_words
from rulekeep.grammar.syntax.words import Word, has
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules import directives as d
from rulekeep.rules.words import words_of

_LONGEST = 9


def news_in(said: Utterance) -> d.Conclude | None:
    """The conditions that the clause would meet, if it plainly says how something now stands."""
    words, hints = said.words, hints_of(said)
    if (
        len(words) > _LONGEST
        or hints("negated", "stays", "yet", "partly")
        or has(words, "MUST", "MAY", "YOU")
    ):
        return None
    cues = condition_words(said.language)

    def is_ending(word: Word) -> bool:
        return any(part in cues["ended"] for part in word.text.lower().split())

    subject = list(takewhile(lambda word: not (is_ending(word) or _is_predicate(word)), words))
    about, predicate = _keywords(subject), words[len(subject) :]
    if not about or not predicate:
        return None
    if any(map(is_ending, predicate)) and not has(predicate, "NUMBER", "AMOUNT"):
        return d.Conclude(said.text, meets=tuple((*about, cue) for cue in cues["ended"] + cues["while"]))
    state = _keywords(predicate)
    meets = tuple((cue, *about, *state) for cue in cues["until"])
    return d.Conclude(said.text, meets=meets) if state else None


def _is_predicate(word: Word) -> bool:
    return word.among(("IS", "HAS", "PASS", "TOLD")) or ("participle" in word.forms and "THING" not in word)


def _keywords(words: list[Word]) -> tuple[str, ...]:
    """ "The audit's" is about the audit."""
    keywords = keywords_in([word for word in words if not word.among(("YES", "MANNER"))])
    keywords += tuple(word.text.lower() for word in words if word["RULE"] == "loose")
    return tuple(keyword.replace("’", "'").removesuffix("'s") for keyword in keywords if words_of(keyword))
