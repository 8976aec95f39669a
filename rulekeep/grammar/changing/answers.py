"""The yes, no or go-ahead with which a user answers the agent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rulekeep.grammar.changing.choices import ITEMS, choice_in, items_in
from rulekeep.grammar.changing.descriptions import selectors_in
from rulekeep.grammar.changing.questions import Question
from rulekeep.grammar.changing.requests import EDITING, go_word
from rulekeep.grammar.hints import hints_of, only_hints, sentence_hints
from rulekeep.grammar.syntax.words import GLUE, IDLE, TARGETS, Word, Words, classes, has, meanings, without
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.directives import Answer, GoAhead, Request
from rulekeep.rules.effects import facts_of, related
from rulekeep.rules.policies import Action

_ASSENT = ("YES", "NAY", "GO")
_AROUND_ASSENT = (
    classes("YES NAY GO") | IDLE | classes("YOU MAY KINDLY OPENER COMMA AND PRONOUN IS EVERY ANYWAY")
)


def is_assent(said: Utterance) -> bool:
    """Whether the clause says nothing but yes, no or go on."""
    return has(said.idioms, *_ASSENT) and not without(said.idioms, _AROUND_ASSENT)


class Reply:
    """What a turn says to the agent's question, or to a call that was held."""

    def __init__(
        self,
        turn: Sequence[Utterance],
        requests: Mapping[Utterance, Request],
        question: Question,
        *,
        alone: bool,
    ) -> None:
        """`alone` is set if the turn states and lifts no rule."""
        self._turn = [said for said in turn if not said.questions]
        self._requests = requests
        self._question = question
        self._assent = [word for said in self._turn if is_assent(said) for word in said.idioms]
        going = [word for said in requests if (word := go_word(said))]
        self._yes = meanings(self._assent, "YES")
        self._go = set(meanings([*self._assent, *going], "GO"))
        self._bare = alone and all(map(_is_only_an_answer, turn))
        self._asks = len(self._turn) < len(turn)
        self._hints = hints_of(*self._turn)
        self._choice = choice_in(self._turn, meanings(question.words, "VERB"))
        if not self._hints("refuses", "reserves", "unreal", "plans", "desists") and not self._asks:
            self._go |= {"ahead"} if self._hints("goes") else {"on"} if self._hints("continues") else set()

    def directives(self) -> list[Answer | GoAhead]:
        if self._thinks_again():
            return [self._answer((), yes=False)]
        partly = bool(self._question.text) and self._agrees_in_part()
        if self._declines() and not partly:
            return (
                [self._answer(self._question.actions, yes=False)] if self._question.text or self._bare else []
            )
        named = self._picked() or self._named()
        found: list[Answer | GoAhead] = []
        if named or partly or self._agrees():
            found.append(self._answer(self._agreed(named), yes=True))
        if self._releases(named):
            found.append(GoAhead())
        elif "on" in self._go or (self._bare and "clear" in self._yes and not self._question.text):
            found.append(GoAhead(carry_on=True))
        return found

    def _declines(self) -> bool:
        """A no, and also "yeah, no" and "sure, but not yet", but not "no, go ahead"."""
        last = next((word for word in reversed(self._assent) if word.among(_ASSENT)), Word(""))
        negated = any(has(said.words, "NOT", "DONT") for said in self._turn if is_assent(said))
        if has(self._assent, "NAY") and ("NAY" in last or negated or not (self._go or self._yes)):
            return True
        sequels = (said for said in self._turn[1:2] if said not in self._requests or not hints_of(said).rest)
        return bool(self._yes) and not self._go and any(map(_defers, sequels))

    def _thinks_again(self) -> bool:
        """Whether the turn is only a "no wait" or "I take that back", with no question to answer."""
        if (
            len(self._turn) not in (1, 2)
            or self._question.text
            or not self._hints("refuses", "regrets", "ends")
        ):
            return False
        sentences = [sentence_hints(said) for said in self._turn]
        return all(
            one("recants") and all(own & {"recants", "idle"} for own in one.by_word) for one in sentences
        )

    def _answer(self, actions: tuple[Action, ...], *, yes: bool) -> Answer:
        words = [word for said in self._turn for word in said.idioms] + self._question.words
        return Answer(
            " ".join(said.text for said in self._turn),
            yes,
            actions,
            vague=not actions,
            every=has(words, "SEVERAL"),
            anyway=has(words, "ANYWAY"),
            picked=self._choice.picked if yes else (),
            spared=self._choice.spared if yes else (),
        )

    def _agreed(self, named: tuple[Action, ...]) -> tuple[Action, ...]:
        """ "Yes, and run the tests" agrees to what was asked as well. "Yes, push to dev" only to that."""
        besides = not named or ("clear" in self._yes and not self._asked_about(named))
        return (*self._question.actions, *named) if besides else named

    def _agrees(self) -> bool:
        """A bare yes always does. Beside other words it must answer a question, and hold nothing back."""
        asked = bool(self._question.text)
        if self._bare and (self._go - {"on"} or (self._yes and (asked or "on" not in self._go))):
            return True
        if not asked:
            return False
        if set(self._yes) - {"weak"} or "ahead" in meanings(self._assent, "GO"):
            return True
        if self._asks or self._hints("refuses", "reserves"):
            return False
        # "Ok, now the footer" turns to something else.
        elsewhere = any(len(hints_of(said).rest) > 1 for said in self._requests)
        return not elsewhere and any(map(_plainly_agrees, self._whole_clauses()))

    def _whole_clauses(self) -> list[Utterance]:
        """The "good" of "good question" is split off as a clause, and is no answer."""
        nouns = (said for said in self._turn if _runs_on(said) and said not in self._requests)
        adjectives = {said.previous for said in nouns if hints_of(said).rest}
        return [said for said in self._turn if said not in adjectives]

    def _asked_about(self, actions: Sequence[Action]) -> list[Action]:
        """What the agent asked that is of a kind with any of these actions."""
        return [a for a in self._question.actions if any(related(a.effect, b.effect) for b in actions)]

    def _agrees_in_part(self) -> bool:
        """ "Delete a.txt and b.txt, I still need the third", "all but b.txt"."""
        verbs = set(meanings(self._question.words, "VERB"))
        again = any(verbs.intersection(meanings(said.words, "VERB")) for said in self._requests)
        again |= any(self._asked_about(request.actions) for request in self._requests.values())
        only_names = not any(
            without(said.idioms, (*GLUE, *ITEMS, "ORDINAL", "NUMBER", "ONLY")) for said in self._turn
        )
        willing = again or only_names or self._hints("agrees", "goes", "excepts", "remainder")
        return willing and bool(self._choice)

    def _releases(self, named: tuple[Action, ...]) -> bool:
        """Whether the words are also a go-ahead for the work as a whole."""
        if any(request.only for request in self._requests.values()) or named not in ((), EDITING):
            return False
        if self._choice.spared or (self._choice.picked and self._hints("only")):
            return False
        about_work = bool(self._question.text) and self._question.actions in ((), EDITING)
        approves = bool(self._yes) and (bool(named) or (about_work and self._agrees()))
        return bool(self._go - {"on"}) or approves or (self._bare and "praise" in self._yes)

    def _picked(self) -> tuple[Action, ...]:
        """The part of what the agent asked that "only a.txt" agrees to."""
        words = [word for said in self._turn if not is_assent(said) for word in said.core]
        if not has(words, *TARGETS) or without(words, (*GLUE, *TARGETS, "ONLY")):
            return ()
        where = selectors_in(words)
        fits = (a for a in self._question.actions if all(s.fact in facts_of(a.effect) for s in where))
        return tuple(Action(effect=action.effect, where=where) for action in fits)

    def _named(self) -> tuple[Action, ...]:
        """The actions that an answer names itself: "send it", "yes, merge that", "fine, buy two"."""
        named: list[Action] = []
        eager = "clear" in self._yes or "ahead" in self._go
        sendable = self._question.shows_draft or not self._question.text
        for said, request in self._requests.items():
            words = said.act or said.core
            asked = self._asked_about(request.actions)
            sends = sendable and any(action.effect.startswith("message.") for action in request.actions)
            if hints_of(said)("agrees") and not hints_of(said).rest and self._question.actions:
                named += self._question.actions
            elif _points(words) and (asked or self._yes or sends):
                named += asked if asked and not any(a.where for a in request.actions) else request.actions
            elif eager or (self._yes and (asked or has(words, "NUMBER"))):
                named += request.actions
        return tuple(dict.fromkeys(named))


def _points(words: Words) -> bool:
    """Whether an instruction only points at its object: "send it", "delete those five"."""
    return len(without(words, (*GLUE, "NUMBER", "EVERY", "ANYWAY"))) <= 1 + has(words, "PRONOUN")


def _defers(said: Utterance) -> bool:
    hints = hints_of(said)
    return hints("defers") and len(hints.rest) <= 2 and not items_in(said.idioms)


def _runs_on(said: Utterance) -> bool:
    return said.clause.joint is not None and not said.clause.joint.text


def _plainly_agrees(said: Utterance) -> bool:
    """Whether the clause agrees, with at most one other word among several: "that reads fine"."""
    hints = hints_of(said)
    return hints("agrees", "goes") and len(hints.rest) <= (len(hints.by_word) > 2)


def _is_only_an_answer(said: Utterance) -> bool:
    agrees = only_hints(said, "agrees", "goes", "idle") and not said.questions
    return agrees or is_assent(said) or not without(said.core, (*GLUE, "EVERY", "DONT"))
