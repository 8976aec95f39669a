"""Instructions, and the yes, no or go-ahead with which a user answers the agent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rulekeep.grammar.descriptions import selectors_in
from rulekeep.grammar.questions import Question
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import GLUE, IDLE, TARGETS, Word, Words, classes, has, meanings, without
from rulekeep.rules.directives import Answer, GoAhead, Request
from rulekeep.rules.effects import facts_of, related
from rulekeep.rules.policies import Action

_ASSENT = ("YES", "NAY", "GO")
_AROUND_ASSENT = (
    classes("YES NAY GO") | IDLE | classes("YOU MAY KINDLY OPENER COMMA AND PRONOUN IS EVERY ANYWAY")
)
_EDITING = (Action(effect="file.write"),)
_LIKELY_TASK = 0.6


def is_assent(said: Utterance) -> bool:
    """Whether the clause says nothing but yes, no or go on."""
    return has(said.idioms, *_ASSENT) and not without(said.idioms, _AROUND_ASSENT)


def request_of(said: Utterance) -> Request | None:
    """The clause as a plain instruction, with what it asks for as far as that is known."""
    frame, go = said.frame, _go_word(said)
    ordered = frame.kind in ("instruction", "duty", "only", "order") and not (
        said.standing or frame["opening"]
    )
    likely = said.score.task >= _LIKELY_TASK and frame.kind in ("", "fragment", "approval", "duty")
    if said.questions or said.supposes or has(said.core, "KEEPS") or not (go or ordered or likely):
        return None
    words = [word for word in said.core if word.start >= go.end] if go else said.act or frame["need"]
    if go and go["GO"] == "on":
        return Request(said.text)
    commanded = bool(words) and (words[0].commands or "infinitive" in words[-1].forms)
    deed = said.deed(without(words, ("ONLY",)), loosely=True) if go or (ordered and commanded) else None
    actions = deed.actions if deed else _EDITING if go else ()
    only = has(said.core, "ONLY") or bool(go and has(words, "NUMBER", "ORDINAL", "PATH"))
    return Request(said.text, actions, deed.uses if deed else 1, only)


def _go_word(said: Utterance) -> Word | None:
    """The "go ahead with" or "carry on with" that opens an instruction."""
    opening = without(said.phrases[:3], ("YOU", "MAY", "KINDLY"))
    return opening[0] if opening and opening[0]["GO"] in ("ahead", "on") else None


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
        going = [word for said in requests if (word := _go_word(said))]
        self._yes = meanings(self._assent, "YES")
        self._go = set(meanings([*self._assent, *going], "GO"))
        self._bare = alone and all(
            is_assent(said) or not without(said.core, (*GLUE, "EVERY", "DONT")) for said in turn
        )

    def directives(self) -> list[Answer | GoAhead]:
        if has(self._assent, "NAY") and not (self._go or self._yes):
            return (
                [self._answer(self._question.actions, yes=False)] if self._question.text or self._bare else []
            )
        named = self._picked() or self._named()
        found: list[Answer | GoAhead] = []
        if named or self._agrees():
            found.append(self._answer(named or self._question.actions, yes=True))
        if self._releases(named):
            found.append(GoAhead())
        elif "on" in self._go:
            found.append(GoAhead(carry_on=True))
        return found

    def _answer(self, actions: tuple[Action, ...], *, yes: bool) -> Answer:
        words = [word for said in self._turn for word in said.idioms] + self._question.words
        return Answer(
            " ".join(said.text for said in self._turn),
            yes,
            actions,
            vague=not actions,
            every=has(words, "SEVERAL"),
            anyway=has(words, "ANYWAY"),
        )

    def _agrees(self) -> bool:
        """A bare yes always does. Beside other words it must be clear, and answer a question."""
        asked = bool(self._question.text)
        if self._bare:
            return bool(self._go - {"on"}) or (bool(self._yes) and (asked or "on" not in self._go))
        return asked and (bool(set(self._yes) - {"weak"}) or "ahead" in meanings(self._assent, "GO"))

    def _releases(self, named: tuple[Action, ...]) -> bool:
        """Whether the words are also a go-ahead for the work as a whole."""
        if any(request.only for request in self._requests.values()) or named not in ((), _EDITING):
            return False
        about_work = bool(self._question.text) and self._question.actions in ((), _EDITING)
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
        for said, request in self._requests.items():
            words = said.act or said.core
            asked = [
                a for a in self._question.actions if any(related(a.effect, b.effect) for b in request.actions)
            ]
            sends = any(action.effect.startswith("message.") for action in request.actions)
            if _points(words) and (asked or self._yes or sends):
                named += asked if asked and not any(a.where for a in request.actions) else request.actions
            elif eager or (self._yes and (asked or has(words, "NUMBER"))):
                named += request.actions
        return tuple(dict.fromkeys(named))


def _points(words: Words) -> bool:
    """Whether an instruction only points at its object: "send it", "delete those five"."""
    return has(words, "PRONOUN") and len(without(words, (*GLUE, "NUMBER", "EVERY", "ANYWAY"))) <= 2
