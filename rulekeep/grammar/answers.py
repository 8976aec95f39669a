"""Instructions, and the yes, no or go-ahead with which a user answers the agent."""

from __future__ import annotations

from dataclasses import dataclass, replace

from rulekeep.grammar.actions import Deed, compose
from rulekeep.grammar.clauses import Clause
from rulekeep.grammar.lexicon import language_of
from rulekeep.grammar.segment import segment
from rulekeep.grammar.statements import acted
from rulekeep.grammar.utterance import Utterance, utterances
from rulekeep.grammar.words import GLUE, IDLE, Word, Words, has, meanings, without
from rulekeep.rules.directives import Answer, Directive, GoAhead, Request, TaskEnd
from rulekeep.rules.effects import related
from rulekeep.rules.policies import Action

_ASSENT = ("YES", "NAY", "GO")
_AROUND_ASSENT = (*_ASSENT, *IDLE, "YOU", "MAY", "KINDLY", "OPENER", "COMMA", "AND", "BREAK", "PRONOUN", "IS")
_EDITING = (Action(effect="file.write"),)
_LAST_WORDS = 1200
"""How much of the agent's message is searched for its question."""
_LIKELY_TASK = 0.6


@dataclass(frozen=True, slots=True)
class Question:
    """What the agent last asked."""

    text: str = ""
    proposal: Utterance | None = None
    """What it offered or asked to do, worded as the user would order it."""
    actions: tuple[Action, ...] = ()


def question_in(agent_said: str, language: str) -> Question:
    sentences = segment(agent_said[-_LAST_WORDS:])[-4:]
    clauses = utterances(sentences, language_of(agent_said, language))
    asked = [said for said in clauses if said.sentence.text.rstrip("*_ ").endswith("?")]
    offers = (
        [said for said in asked if has(said.words, "OFFER")]
        or asked
        or [said for said in clauses if has(said.words, "OFFER")]
    )
    if not offers:
        return Question()
    sentence = offers[-1].sentence
    words = [
        word
        for said in clauses
        if said.sentence is sentence
        for word in ([said.clause.joint] if said.clause.joint else []) + said.words
    ]
    opener = max((at for at, word in enumerate(words) if "OFFER" in word), default=-1)
    ordered = [_as_addressee(word) for word in words[opener + 1 :] if "GO" not in word]
    proposal = Utterance(
        Clause(ordered),
        sentence,
        offers[-1].score,
        offers[-1].language,
        next(s for s in offers if s.sentence is sentence).previous,
    )
    actions = proposal.deed(proposal.core, loosely=True).actions
    return Question(sentence.text, proposal if opener >= 0 and proposal.core else None, actions)


def _as_addressee(word: Word) -> Word:
    """The agent's "I" is the user's "you"."""
    return replace(word, senses={"YOU": ""}) if "I" in word else word


def is_assent(said: Utterance) -> bool:
    """Whether the clause says nothing but yes, no or go on."""
    return has(said.words, *_ASSENT) and not without(said.words, _AROUND_ASSENT)


def request_of(said: Utterance) -> Request | None:
    frame = said.frame
    going = has(said.core[:3], "GO") and not has(said.core[:3], "DONT", "NOT")
    ordered = frame.kind in ("instruction", "duty", "only", "order") and not said.standing
    if said.questions or not (
        going or ordered or (said.score.task >= _LIKELY_TASK and frame.kind in ("", "fragment", "approval"))
    ):
        return None
    words = _after_go(said.core) if going else acted(said) or frame["need"]
    deed = said.deed(words, loosely=True) if (going or ordered) and not frame["opening"] else Deed()
    only = has(said.core, "ONLY") or any(word.text.lower() == "just" for word in said.words)
    actions = deed.actions or (_EDITING if "ahead" in meanings(said.core, "GO") else ())
    uses = deed.count if deed.count and deed.count <= 100 and not has(words, "ORDINAL") else 1
    return Request(said.text, actions, uses, only)


def _after_go(words: Words) -> list[Word]:
    at = next(at for at, word in enumerate(words) if "GO" in word)
    return without(words[at + 1 :], ("ONLY",))


def answers_in(
    turn: list[Utterance], requests: dict[Utterance, Request], question: Question, *, alone: bool
) -> list[Directive]:
    """What a turn says to the agent's question or held call. `alone` is set if it states and lifts nothing."""
    assent = [word for said in turn if is_assent(said) and not said.questions for word in said.words]
    opening = [word for said in turn[:1] for word in said.words[:1] if not said.questions]
    going = [word for said in requests for word in said.core[:3] if "GO" in word]
    text = " ".join(said.text for said in turn if is_assent(said) or said in requests)
    found: list[Directive] = [
        TaskEnd() for said in turn if has(said.words, "TASK_END") and not said.questions
    ][:1]
    if has(assent, "NAY") and not has(assent, "GO"):
        return (
            [*found, Answer(text, False, question.actions, not question.actions)]
            if question.text or not requests
            else found
        )
    yes = meanings([*assent, *opening], "YES")
    go = meanings([*assent, *going], "GO")
    bare = alone and all(is_assent(said) or not said.core for said in turn)
    named = _named(requests, question, eager="clear" in yes or "ahead" in go, willing=bool(yes))
    if named:
        found.append(Answer(text, True, named))
    elif (
        bare
        and (yes or set(go) - {"on"})
        or (question.text and (set(yes) - {"weak"} or "ahead" in go) and has(assent, *_ASSENT))
    ):
        found.append(Answer(text, True, question.actions, not question.actions))
    wholesale = not any(request.only for request in requests.values()) and named in ((), _EDITING)
    proceeding = question.text and question.actions in ((), _EDITING)
    if wholesale and (
        set(go) - {"on"} or (bare and "praise" in yes) or (proceeding and (bare and yes or "clear" in yes))
    ):
        found.append(GoAhead())
    elif "on" in go:
        found.append(GoAhead(carry_on=True))
    return found


def _named(
    requests: dict[Utterance, Request], question: Question, *, eager: bool, willing: bool
) -> tuple[Action, ...]:
    """The actions that an answer names itself: "send it", "yes, commit this one", "ok, make one call"."""
    named: list[Action] = []
    for said, request in requests.items():
        words = acted(said) or said.core
        pointing = has(words, "PRONOUN") and len(without(words, (*GLUE, "NUMBER", "EVERY"))) <= 2
        asked = [a for a in question.actions if any(related(a.effect, b.effect) for b in request.actions)]
        counted = has(words, "NUMBER") and not compose(words).antecedent
        if pointing and (asked or willing or not question.text):
            named += (
                asked if asked and not any(action.where for action in request.actions) else request.actions
            )
        elif eager or (willing and (counted or asked)):
            named += request.actions
    return tuple(dict.fromkeys(named))
