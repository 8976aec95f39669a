"""What a clause that no frame reads may be doing to a rule, going by its hints and by what it names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise, takewhile

from rulekeep.grammar.changing.answers import is_assent
from rulekeep.grammar.changing.descriptions import (
    actions_named,
    formats_named,
    keywords_in,
    name_at_end,
    own_text,
    places_in,
    reference_to,
    rejected_in,
    selectors_in,
)
from rulekeep.grammar.changing.look_alikes import is_about_the_work, is_hearsay
from rulekeep.grammar.changing.news import news_in
from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.scopes import scope_of
from rulekeep.grammar.stating.gates import denials
from rulekeep.grammar.syntax.tokens import fold
from rulekeep.grammar.syntax.words import (
    PLACES,
    Word,
    Words,
    classes,
    first,
    has,
    implied,
    meanings,
    without,
)
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules import directives as d
from rulekeep.rules.policies import Action, Selector
from rulekeep.rules.rule import Moment, Scope
from rulekeep.rules.words import words_of

_LIKELY, _SURE = 0.3, 0.75
"""The scorer's belief in a lifting that counts beside a hint, and without one."""
_TRANSPARENT = classes("agrees refuses reserves idles built_in others")
"""Hints whose nouns still tell what is meant."""
_NEARBY = 2


def guesses_at(said: Utterance, turn: Sequence[Utterance], now: Moment) -> list[d.Guess]:
    """The changes that the clause could be, likeliest first."""
    clause = _Clause(said, turn, now)
    if clause.is_idle:
        return []
    return [clause.guess(change) for change in filter(None, (news_in(said), *clause.changes()))]


def further_deeds(said: Utterance) -> tuple[Action, ...]:
    """What "don't even read it" forbids of the files that the last rule is about."""
    hints, words = hints_of(said), said.words
    if not (has(words, "DONT", "NOT", "NOTHING") and hints("furthers")) or has(words, "I", "WE", *PLACES):
        return ()
    if has(words, "BOUND", "FORMAT", "REPLY"):
        return ()
    if set(meanings(words, "THING")) - ({"file"} if has(words[-2:], "PRONOUN") else set()):
        return ()
    verbs = [word for word in words if "VERB" in word and "LIGHT" not in word]
    strays = [word for word in words if not word.senses and fold(word.text) in hints.rest]
    if strays or not verbs or "finite" in meanings(words, "DONT") or has(words[:1], "PRONOUN"):
        return ()
    deeds = actions_named([*verbs, implied("THING", "file")])
    return tuple(deed for deed in deeds if deed.effect.startswith("file."))


class _Clause:
    def __init__(self, said: Utterance, turn: Sequence[Utterance], now: Moment) -> None:
        self._said, self._turn, self._now = said, turn, now
        self._sentence = [other for other in turn if other.sentence is said.sentence]
        self._hints, self._turn_hints = hints_of(said), hints_of(*turn)

    @property
    def is_idle(self) -> bool:
        """Whether it only asks, supposes or reports, or is about someone else."""
        said, hints = self._said, self._hints
        conditional = any(has(other.core[:1], "IF", "AFTER", "UNLESS") for other in self._sentence)
        unreal = (hints("unreal") or conditional) and not hints("softens")
        undecided = has(said.idioms, "UNDECIDED")
        # "*Go ahead* and delete a.txt"
        urges = (
            is_assent(said) and "ahead" in meanings(said.idioms, "GO") and said.following in self._sentence
        )
        return said.questions or said.supposes or unreal or undecided or urges or is_hearsay(said)

    def guess(self, change: d.Permit | d.AnyAmendment) -> d.Guess:
        around = hints_of(*self._topic)
        lift = self._said.score.lift
        by_number = isinstance(change, d.Retune)
        return d.Guess(
            change,
            self._said.sentence.text,
            named=around("rule", "every", "misread", "softens", "hardens")
            or (around("limit") and (by_number or lift >= _LIKELY)),
            likely=lift >= _LIKELY,
            where=self._where,
            numbers=tuple(_numbers([word for said in self._sentence for word in said.words])),
        )

    def changes(self) -> Iterator[d.Permit | d.AnyAmendment]:
        hints, words, rule = self._hints, self._said.text, self._reference
        if hints("misread"):
            yield d.Revoke(words)
            return
        if hints("unstyled") and not hints("negated", "once"):
            yield d.Revoke(words, d.Reference(category="output"))
        if hints("saves") and not hints("negated"):
            yield d.Keep(words, rule, "owner" if hints_of(*self._sentence)("everywhere") else "project")
        if hints("softens") and not hints("negated"):
            names = tuple(value for selector in places_in(self._said.words) for value in selector.values)
            described = (
                rule
                if rule.policies and hints("rule")
                else d.Reference(policies=rule.policies, keywords=names)
            )
            yield d.Reweigh(self._said.sentence.text, described)
        elif hints("hardens") and not hints("negated"):
            yield d.Reweigh(words, rule, ask=False)
            yield from [d.Resume(words, rule)] if self._restores else ()
        elif hints("exempts") and hints("ends", "drops") and not hints("negated", "one"):
            yield d.Unexcept(words, where=self._where)
        elif self._restores:
            yield d.Resume(words, rule)
        else:
            yield from self._rewritings()
            yield from () if hints("negated", "stays") else self._loosenings()
            if hints("ends", "undoes") and not hints.rest and not hints("negated", "rule"):
                yield d.Resume(words)  # "Scratch that", said of a lifting.

    @property
    def _restores(self) -> bool:
        hints = self._hints
        regrets = hints("rues") or (hints("stays") and hints("rule") and self._turn_hints("regrets"))
        later = hints("pauses") and has(self._said.core[1:], "UNTIL")  # "Until I switch it back on"
        return (regrets or (hints("resumes") and not (hints("ends") or later))) and not hints("negated")

    def _rewritings(self) -> Iterator[d.AnyAmendment]:
        said, hints, words = self._said, self._hints, self._said.text
        numbers = _numbers(said.words)
        if numbers and hints_of(*self._sentence)("retunes") and not hints("negated", "stays", "once"):
            later = self._sentence[self._sentence.index(said) + 1 :]
            faulted = has(said.core, "IS") and any(_numbers(other.words) for other in later)
            old = said.words if faulted else rejected_in(said.words)  # "*Twelve* is too few, say 50"
            if new := _numbers([word for word in said.words if word not in old]):
                yield d.Retune(words, self._reference, new[-1])
        if hints("waives") or hints_of(*self._sentence)("once"):
            return
        beside = places_in(_split_at_exception(said.words)[1])
        singles_out = (hints("narrows", "only") or has(said.words, "ONLY")) and not is_about_the_work(said)
        if hints("corrects") and not hints("only") and any(map(_is_top_level, self._where)):
            return  # "I meant audit/" names another folder, and none beneath the rule's.
        if hints("permits") and beside and has(said.words, "EXCEPT") and not hints("every"):
            yield d.Narrow(words, where=beside)
        elif self._where and (hints_of(*self._sentence)("exempts") or self._opens_with_exception):
            yield d.Except(words, where=self._where)
        elif hints("permits"):
            return
        elif self._where and singles_out and (self._turn_hints("narrows") or self._is_bare_name):
            yield d.Narrow(words, where=self._where)
        elif further := further_deeds(said):
            yield d.Widen(words, actions=further)
        elif (
            hints("widens")
            or (hints("joins") and self._names_only_places)
            or (self._adds and (self._is_bare_name or self._opens_with_a_name))
        ):
            where = self._where or selectors_in([word for word in said.words if self._is_telling(word)])
            yield from [d.Widen(words, where=where)] if where else ()

    @property
    def _opens_with_exception(self) -> bool:
        return self._said.previous is None and has(self._said.core[:1], "EXCEPT") and not self._hints("rule")

    @property
    def _adds(self) -> bool:
        joint = self._said.clause.joint
        opened = self._said.opens_sentence and sentence_hints(self._said)("widens")
        return opened or self._hints("also") or (joint is not None and joint.among(("AND", "OR")))

    @property
    def _names_only_places(self) -> bool:
        """Whether the sentence names paths or branches, and nothing that would make it a task."""
        unhinted = sentence_hints(self._said).rest
        words = [word for said in self._sentence for word in said.words]
        nouns = (word for word in without(words, PLACES) if not word.senses or word.among(("THING", "DEED")))
        return has(words, *PLACES) and not any(fold(word.text) in unhinted for word in nouns)

    @property
    def _is_bare_name(self) -> bool:
        """Whether the turn names a target and says next to nothing else: "and trunk"."""
        return bool(self._where) and len(self._turn_hints.rest) <= 2 and not has(self._said.core[:1], "DEED")

    @property
    def _opens_with_a_name(self) -> bool:
        """ "Or pulumi up, for that matter. CI does that."."""
        return (
            self._said.previous is None
            and bool(self._where)
            and not sentence_hints(self._said).rest[2:]
            and not without(self._said.core, PLACES)
        )

    def _loosenings(self) -> Iterator[d.Permit | d.AnyAmendment]:
        said, hints, words, rule = self._said, self._hints, self._said.text, self._reference
        named = hints_of(*self._topic)("rule", "one", "every", "limit")
        named |= rule.other and self._turn_hints("rule")
        scope = scope_of(said.marks, self._now)
        passing = scope != Scope() or hints("briefly")
        ends = (hints("ends") and (named or not (rule.keywords or (hints("rest") and not rule.every)))) or (
            hints("drops") and named
        )
        once = hints_of(*self._sentence)("exceptional") or (hints("once") and not hints("one", "limit"))
        ends &= hints("rule") or not hints("goes")  # "That's the one, off it goes"
        if (hints("pauses") and named) or (ends and passing):
            yield d.Suspend(words, rule, scope)
        elif ends and not once:
            yield d.Revoke(words, rule)
            if self._where and not hints("excepts"):
                yield d.Except(words, where=self._where)  # "Lift it for lib/ui"
        elif ends or self._permits:
            once |= hints_of(*self._sentence)("once")
            lasting = False if once else hints("lasts", "waives") or None
            yield d.Permit(words, rule, lasting, asking=hints("waives"), scope=scope if passing else None)

    @property
    def _permits(self) -> bool:
        """Whether the clause gives leave, with no string attached that would have to be understood."""
        said, hints = self._said, self._hints
        if hints("continues") or has(said.words, "BOUND") or any(map(_restricts, self._sentence)):
            return False
        if hints_of(*self._sentence)("exceptional"):
            named = [other for other in self._sentence if has(other.words, *PLACES, "DEED", "AMOUNT")]
            if named and said not in named and not self._where:
                return False  # The clause that names something says what the leave is for.
            return not self._turn_hints("defers") and not has(self._sentence[0].words[:1], "NAY")
        explains = has(said.core[:1], "I") and len(self._sentence) > 1
        believed = said.score.lift >= _SURE and bool(self._keywords(said))
        believed &= not (explains or has(said.words, "INSTEAD_OF"))
        return (hints("permits", "waives") or believed) and not has(said.words, "EXCEPT")

    @cached_property
    def _topic(self) -> list[Utterance]:
        """The clause, and if it names nothing, the one before it that does: "the helm rule, forget it"."""
        if self._keywords(self._said) or self._hints("one", "every", "rule", "limit"):
            return [self._said]
        before = list(self._said.earlier())[:_NEARBY]
        near = (o for o in before if hints_of(o)("rule", "limit") or (o in self._sentence and _is_topic(o)))
        return [self._said, *[other for other in near if not hints_of(other)("stays", "negated")][:1]]

    @cached_property
    def _reference(self) -> d.Reference:
        whole = self._hints("waives")  # "No need to ask when you push" is about pushing.
        words = [word for said in self._topic for word in (said.words if whole else _before_time(said.words))]
        words = _without_verdict(words) if len(self._topic) > 1 else words
        around = hints_of(*self._topic)
        kept, spared = _split_at_exception(words) if around("every") else (words, [])
        telling = [word for word in kept if self._is_telling(word)]
        policies = (*formats_named(telling), *denials(actions_named(telling)))
        keywords = keywords_in(telling) or self._person_pointed_at()
        other = has(words, "ELSE") and not keywords
        the_others = other and (has(words, "NUMBER", "SEVERAL") or reference_to(words).every)
        the_rest = around("rest") and not keywords and self._turn_hints("stays")
        every = around("every") or the_others or the_rest
        reference = d.Reference(policies=policies, keywords=keywords, every=every, other=other)
        if every and around("both"):
            reference = replace(reference, count=2)
        if around("style") and not reference.keywords:
            return d.Reference(category="output")
        if every or other:
            spared += [
                word for said in self._turn if hints_of(said)("stays", "excepts") for word in said.words
            ]
            return replace(reference, sparing=keywords_in([w for w in spared if self._is_telling(w)]))
        position = (
            _position([word for said in self._topic for word in said.idioms]) if around("one") else None
        )
        return reference if position is None else d.Reference(position=position)

    @cached_property
    def _where(self) -> tuple[Selector, ...]:
        words = [word for said in self._topic for word in said.words]
        named = places_in(_split_at_exception(words)[0]) or places_in(words)
        return named or self._place_pointed_at() or self._unknown_place() or self._place_of_deed()

    def _person_pointed_at(self) -> tuple[str, ...]:
        """Who the "her" of "what I said about her" is."""
        before = self._said.previous.words if self._said.previous and self._hints("points") else []
        names = (word.text for word in before if not word.senses and word.text[:1].isupper())
        return tuple(word for name in names for word in words_of(name)[:1])[:1]

    def _place_of_deed(self) -> tuple[Selector, ...]:
        """The name in "the preview branch", which only the deed around it makes out."""
        actions = actions_named(without(self._said.core, ("YOU", "MAY", "ASK", "IF", "OMIT")))
        tail = list(takewhile(lambda word: "PREPOSITION" not in word, reversed(self._said.core)))[::-1]
        named = [*(selector for action in actions[:1] for selector in action.where), *selectors_in(tail)]
        return tuple(selector for selector in named if selector.fact in ("branch", "table"))[:1]

    def _place_pointed_at(self) -> tuple[Selector, ...]:
        """What "that folder" or "her" is."""
        earlier = (
            list(self._said.earlier())[:_NEARBY] if self._hints("points") and self._hints("widens") else []
        )
        return next(filter(None, (places_in(other.words) for other in earlier)), ())

    def _unknown_place(self) -> tuple[Selector, ...]:
        words = self._said.words
        unknown = (at for at, word in enumerate(words) if not word.senses and self._is_telling(word))
        return next(filter(None, (name_at_end(words[: at + 1]) for at in unknown)), ())

    def _keywords(self, said: Utterance) -> tuple[str, ...]:
        return keywords_in([word for word in said.words if self._is_telling(word)])

    def _is_telling(self, word: Word) -> bool:
        """Whether the word is a name, or at least no part of a hint. "Logo" is a thing here, and no yes."""
        hints = self._turn_hints
        untold = hints.outside(_TRANSPARENT) if not word.senses or "THING" in word else hints.rest
        if word.among((*PLACES, "QUOTE")) or _names_its_rule(word, self._said.words):
            return True
        return any(part in untold for part in words_of(fold(own_text(word))))


def _names_its_rule(word: Word, words: Words) -> bool:
    """Whether it is the first half of a compound such as "*Zahlungs*regel"."""
    return any("RULE" in other and other is not word and other.start == word.start for other in words)


def _is_topic(said: Utterance) -> bool:
    """Whether the clause only names something: "as for vendor/, ..."."""
    return said.frame.kind == "fragment" and has(said.words, *PLACES, "THING", "DEED")


def _is_top_level(selector: Selector) -> bool:
    return selector.fact == "path" and "/" not in selector.values[0].strip("/")


def _restricts(said: Utterance) -> bool:
    """Whether the clause ties a string to the permission beside it: "..., but only on Fridays"."""
    return has(said.core[:1], "ONLY") and not (hints_of(said)("once") or has(said.core[-1:], "PRONOUN"))


def _before_time(words: Words) -> list[Word]:
    """The clause without its "until I say so" or "while we upgrade", which describe no rule."""
    return [*words[:1], *takewhile(lambda word: not word.among(("UNTIL", "IF", "I_SAY")), words[1:])]


def _without_verdict(words: Words) -> list[Word]:
    """The end of "that rule *was dumb*" judges the rule, and does not say which one it is."""
    for at, (noun, copula) in enumerate(pairwise(words), 1):
        if "RULE" in noun and "TOLD" in copula and not has(words[at:], *PLACES, "THING", "DEED", "VERB"):
            return list(words[:at])
    return list(words)


def _split_at_exception(words: Words) -> tuple[list[Word], list[Word]]:
    at = next(
        (at for at, word in enumerate(words) if word.among(("EXCEPT", "NOT", "INSTEAD_OF"))), len(words)
    )
    return list(words[:at]), list(words[at:])


def _position(words: Words) -> int | None:
    if ordinal := first(words, "ORDINAL"):
        return int(ordinal["ORDINAL"])
    return int(numbers[0]) - 1 if (numbers := _numbers(words)) and numbers[0] >= 1 else None


def _numbers(words: Words) -> list[Decimal]:
    counted = [word for word in words if "PRONOUN" not in word and "ONCE" not in word]
    return [
        Decimal(number)
        for word in counted
        for number in meanings([word], "AMOUNT") or meanings([word], "NUMBER")
    ]
