"""News that a rule may have been waiting for: "the audit is over", "CI is green now"."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from rulekeep.grammar.changing.descriptions import keywords_in
from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.syntax.lexicon import condition_words
from rulekeep.grammar.syntax.words import Word, Words, classes, has, without
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules import directives as d
from rulekeep.rules.words import words_of

_LONGEST = 9
_APPROVES = classes("ASK CONSENT")
_PREDICATES = _APPROVES | classes("IS HAS PASS TOLD")
_NO_NEWS = classes("MUST MAY YOU WEEKDAY DATE")


def news_in(said: Utterance) -> d.Conclude | None:
    """The conditions that the clause would meet, if it plainly says how something now stands."""
    words = said.words
    if len(words) > _LONGEST or has(words, *_NO_NEWS) or hints_of(said)("negated", "stays", "yet"):
        return None
    cues = condition_words(said.language)
    copula = has(words, "IS") or any(word.text.endswith(("'s", "’s")) for word in words)
    endings = cues["ended"] + (cues["over"] if copula else [])
    ending = [word for word in words if not set(word.text.lower().split()).isdisjoint(endings)]
    subject = list(takewhile(lambda word: word not in ending and not _opens_predicate(word), words))
    # Of "signed off", the condition may hold only the verb.
    predicate = [replace(w, text=w.text.partition(" ")[0]) for w in words[len(subject) :] if w not in ending]
    about, state = _keywords(subject), _keywords(predicate)
    if has(subject, "I", "WE") and ending and not about:
        about = state  # "I'm done with the review"
    if not about or sentence_hints(said)("unfinished"):
        return None
    if ending and not has(words[len(subject) :], "NUMBER", "AMOUNT"):
        awaited = (*cues["ends"], *cues["ended"], *cues["over"], *cues["while"])
        return d.Conclude(said.text, meets=tuple((*about, cue) for cue in awaited))
    return (
        d.Conclude(said.text, meets=tuple((cue, *about, *state) for cue in cues["until"])) if state else None
    )


def _opens_predicate(word: Word) -> bool:
    return word.among(_PREDICATES) or ("participle" in word.forms and "THING" not in word)


def _keywords(words: Words) -> tuple[str, ...]:
    """ "The audit's" is about the audit, and "the freeze" is a name here and no word for a rule."""
    named = (word.text.lower() for word in words if word["RULE"] == "loose" or word.among(_APPROVES))
    keywords = (*keywords_in(without(words, ("YES", "MANNER"))), *named)
    return tuple(keyword.replace("’", "'").removesuffix("'s") for keyword in keywords if words_of(keyword))
