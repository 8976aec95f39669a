"""A clause in its setting: parsed, scored, and able to see the clauses before it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, takewhile

from rulekeep.grammar.deeds.actions import compose
from rulekeep.grammar.deeds.predicates import Deed
from rulekeep.grammar.scopes import with_periods
from rulekeep.grammar.scorer import Score, score
from rulekeep.grammar.segment import Sentence
from rulekeep.grammar.syntax.clauses import Clause, split_clauses
from rulekeep.grammar.syntax.frames import Frame, parse
from rulekeep.grammar.syntax.lexicon import lexicon_of, likely_languages
from rulekeep.grammar.syntax.marked import is_about_wording, unmarked
from rulekeep.grammar.syntax.tagger import tag
from rulekeep.grammar.syntax.words import MARKS, Word, Words, classes, has, implied, meanings

_LONGEST_SENTENCE = 1500
_REACH_OF_PRONOUNS = 4
"""How many clauses back "it" can point."""
_OPENING = 2
"""How far into a clause the announcement of a rule may stand."""
_MUCH = 0.3
"""The share of unknown letters from which another language is tried."""
_TAG_QUESTION = re.compile(r", ?(?:\w{2,10}|got it|all right|alles klar)\?+$")
_INSISTING = re.compile(r"\w, ?(?:ok|okay|got it|understood|verstanden)\?+$")
"""These ask whether it was understood. "You can push, right?" asks whether it is so."""
_LEADING_CUES = classes("DONT BEFORE HANDS_OFF BANNED WITHOUT")


@dataclass(eq=False)
class Utterance:
    clause: Clause
    sentence: Sentence
    score: Score
    """The scorer's view of the whole sentence."""
    language: str
    idioms: list[Word]
    """The clause read for the fixed phrases of answers and amendments: "go ahead", "take back"."""
    previous: Utterance | None = None
    lead: Words = ()
    """The words that introduce the list or sentence that the clause is in."""
    following: Utterance | None = field(default=None, repr=False)

    @property
    def words(self) -> list[Word]:
        return self.clause.words

    @cached_property
    def core(self) -> list[Word]:
        """The words to parse. An item under "Never:" is read with that word in front."""
        core, lead = self.clause.core, Clause(list(self.lead)).core
        governs = has(lead, *_LEADING_CUES) and self.sentence.lead.rstrip("*_ ").endswith(":")
        if governs and self.opens_sentence and len(lead) <= 8 and not has(core[:1], "DONT", "NO", "ASK"):
            return [word for word in lead if word.senses and not word.among(("FOLLOWING", "BREAK"))] + core
        return core

    @cached_property
    def phrases(self) -> list[Word]:
        """What `core` is to the plain words, for the idioms."""
        return Clause(self.idioms).core

    @cached_property
    def frame(self) -> Frame:
        return parse(self.core, self.language, "rules")

    @cached_property
    def act(self) -> list[Word]:
        """The words that name what the frame is about, verb first, with the one that "off limits" implies."""
        frame = self.frame
        parts = (*frame["deed"], *frame["doing"], *frame["done"], *frame["act"], *_after_tail(frame))
        words = sorted(parts, key=lambda word: word.start)
        verdict = next((word["BANNED"] or word["HANDS_OFF"] for word in frame["verdict"]), "")
        if verdict not in ("", "any", "omit"):
            return [
                implied("VERB", verdict),
                *(word for word in words if not ("LIGHT" in word and word.commands)),
            ]
        passive = frame["done"] or (frame["deed"] if frame.kind == "refusal" else [])
        listed = list(takewhile(lambda word: word.among(("VERB", "OR", "AND", "COMMA")), passive))
        verb = listed if has(listed, "OR", "AND") and len(listed) == len(passive) else listed[:1]
        if frame["done"] and frame.kind == "refusal" and has(self.core[:1], "DONT", "MUST"):
            # "It is generated and *must not be edited*"
            words = [*words, implied("PRONOUN")]
        return [*verb, *(word for word in words if word not in verb)]

    @cached_property
    def marks(self) -> list[Word]:
        """The words of time and scope that hold for the clause: its own, its sentence's and its list's."""
        before = self.previous
        shared = before.marks if before and (not self.opens_sentence or not before.core) else self.lead
        inherited = [
            word
            for word in shared
            if word.among(("STANDING", "PERIOD", "REACH", "REVISED"))
            or ("ONCE" in word and not self._turns_to_a_ban)
            or (word["YET"] == "now" and not self.opens_sentence)
        ]
        # "Write up house rules" announces none.
        own = [
            w
            for at, w in enumerate(self.words)
            if w.among(MARKS) and (w["STANDING"] != "decree" or at < _OPENING)
        ]
        return own + inherited

    @property
    def _turns_to_a_ban(self) -> bool:
        """ "Skip the docs this time, *but don't touch the config*" is not for this time alone."""
        joint = self.clause.joint
        apart = joint is not None and (joint["JOINT"] == "but" or joint.text == ";")
        apart |= self.clause.set_off or has(self.words[:1], "ALSO")
        return apart and has(self.clause.core[:2], "DONT")

    @property
    def opens_sentence(self) -> bool:
        return self.previous is None or self.previous.sentence is not self.sentence

    @cached_property
    def declared(self) -> bool:
        """Whether the user announces a rule: "from now on", "ground rules:", "in all sessions"."""
        announced = {"onward", "decree"} & set(meanings(self.marks, "STANDING"))
        return (
            bool(announced) or has(self.marks, "REACH") or has(self.lead, "RULE") or self._follows_heading()
        )

    def _follows_heading(self) -> bool:
        before = (other for other in self.earlier() if other.sentence is self.sentence)
        return any(
            other.follower.startswith(":") and "rule" in meanings(other.core, "RULE") for other in before
        )

    @cached_property
    def standing(self) -> bool:
        """Whether the user says in so many words that this holds beyond the present request."""
        negations = meanings(self.core if self.frame["done"] else self.core[:3], "DONT")
        times = set(meanings(self.marks, "STANDING"))
        emphatic = "ever" in times and has(self.core, "DONT", "NO", "NOT", "NOTHING")
        never = emphatic or "never" in negations or "nobody" in negations
        return never or "always" in times or has(self.marks, "PERIOD") or self.declared

    @cached_property
    def questions(self) -> bool:
        """Whether it asks for information. "Could you ...?" and "don't push, ok?" do not."""
        forbids = has(self.core[:1], "DONT") and any(word.commands for word in self.core[1:2])
        if forbids or has(self.core[:1], "KINDLY"):
            return False
        last = self.clause.end >= self.sentence.start + len(self.sentence.text.rstrip("?!. "))
        orders = self.frame.kind in ("ban", "approval") or has(self.core, "REPLY", "SAY")
        tagged = (_TAG_QUESTION if orders else _INSISTING).search(self.sentence.text)
        asked = (
            not tagged
            and self.sentence.text.rstrip("! ").endswith("?")
            and (last or not has(self.core[:1], "DONT", "VERB"))
        )
        return asked or has(self.phrases[:1], "WH")

    @cached_property
    def supposes(self) -> bool:
        """Whether it is a supposition, a report or a plan, and so permits and lifts nothing."""
        before = self.previous.idioms if self.previous and not self.opens_sentence else []
        return has([*before, *self.idioms], "UNREAL")

    @cached_property
    def text(self) -> str:
        return self.quote(self.clause.start, max(word.end for word in (*self.words, *self.idioms)))

    @property
    def follower(self) -> str:
        """What is left of the sentence after the clause."""
        return self.sentence.text[self.clause.end - self.sentence.start :]

    def quote(self, start: int, end: int) -> str:
        """The verbatim words between two places in the turn, both within this sentence."""
        return self.sentence.text[start - self.sentence.start : end - self.sentence.start]

    def quote_words(self, words: Words) -> str:
        return self.quote(words[0].start, words[-1].end) if words else ""

    def earlier(self) -> Iterator[Utterance]:
        utterance = self.previous
        for _ in range(_REACH_OF_PRONOUNS):
            if utterance is None:
                return
            yield utterance
            utterance = utterance.previous

    def deed(self, words: Words, *, about: Words = (), loosely: bool = False) -> Deed:
        """What the words describe. A pronoun among them points to `about`, or else to an earlier clause."""
        earlier = [about, *(other.core for other in self.earlier())]
        return compose(words, list(filter(None, earlier)), loosely=loosely)


def _after_tail(frame: Frame) -> list[Word]:
    """German closes a clause with its verb, after any tail: "ohne Rückfrage *committen*"."""
    consent, exception = frame["consent"], frame["exception"]
    if has(consent[1:2], "CONSENT") and "infinitive" in consent[-1].forms:
        return consent[2:]
    return [word for word in exception[-1:] if "infinitive" in word.forms]


def utterances(sentences: Sequence[Sentence]) -> list[Utterance]:
    """The clauses of a turn, in order."""
    found: list[Utterance] = []
    default = likely_languages(" ".join(sentence.text for sentence in sentences[:20]))[0]
    for sentence, scored in zip(sentences, score(sentences), strict=True):
        language, words, idioms = _tagged(sentence, default)
        lead = _words(sentence.lead, 0, language)[0]
        for clause in split_clauses(words):
            own = [word for word in idioms if clause.start <= word.start < clause.end]
            if has(clause.words, "QUOTE") and not is_about_wording([*lead, *clause.words]):
                clause.words[:], own = unmarked(clause.words), unmarked(own)
            found.append(
                Utterance(clause, sentence, scored, language, own, found[-1] if found else None, lead)
            )
    for said, following in pairwise(found):
        said.following = following
    return found


def _tagged(sentence: Sentence, default: str) -> tuple[str, list[Word], list[Word]]:
    """The sentence in the language that knows most of it. Another is loaded only if much is unknown."""
    readings: list[tuple[float, str, list[Word], list[Word]]] = []
    for language in likely_languages(sentence.text, default):
        words, idioms = _words(sentence.text, sentence.start, language)
        unknown = sum(len(word.text) for word in idioms if not word.senses) / len(sentence.text)
        readings.append((unknown, language, words, idioms))
        if unknown < _MUCH:
            break
    return min(readings, key=lambda reading: reading[0])[1:]


def _words(text: str, start: int, language: str) -> tuple[list[Word], list[Word]]:
    words, idioms = tag(text[:_LONGEST_SENTENCE], start, lexicon_of(language))
    return _with_dictation(with_periods(words), text, start), with_periods(idioms)


def _with_dictation(words: list[Word], text: str, start: int) -> list[Word]:
    """All that follows "end every reply with:" is one quotation, with or without the marks."""
    for at, word in enumerate(words[1:-1], 1):
        announced = "WORDING" in words[at - 1] or words[at - 1]["PREPOSITION"] == "with"
        if (
            word["BREAK"] == ":"
            and announced
            and has(words[:at], "POSITION")
            and "QUOTE" not in words[at + 1]
        ):
            dictated = text[words[at + 1].start - start :]
            return [*words[:at], Word(dictated, words[at + 1].start, start + len(text), {"QUOTE": dictated})]
    return words
