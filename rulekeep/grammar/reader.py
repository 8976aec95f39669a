"""Read one turn of the user's into directives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from rulekeep.grammar.answers import Reply, is_assent, request_of
from rulekeep.grammar.changes import amendment_of
from rulekeep.grammar.content import facts_in
from rulekeep.grammar.context import Context
from rulekeep.grammar.drafts import Sketch
from rulekeep.grammar.questions import Question, question_in
from rulekeep.grammar.permissions import condition_of, permit_of, permits
from rulekeep.grammar.segment import Sentence, segment
from rulekeep.grammar.statements import statement_of
from rulekeep.grammar.tiers import uncompiled
from rulekeep.grammar.utterance import Utterance, utterances
from rulekeep.grammar.words import GLUE, has
from rulekeep.rules.directives import (
    Answer,
    Directive,
    GoAhead,
    Permit,
    Reading,
    Reference,
    Request,
    State,
    TaskEnd,
)
from rulekeep.rules.policies import Gate, Halt

__all__ = ["read"]

_MOST_CHARACTERS = 12_000
"""How much is read from each end of a turn. What lies between is pasted, whatever it looks like."""


def read(text: str, context: Context) -> Reading:
    """What the turn says about rules, in the order said. It never sees the rules in force."""
    clauses = utterances(_ends(segment(text)))
    languages = Counter(said.language for said in clauses for _ in said.words)
    return Reading(
        tuple(_Turn(clauses, context).directives()), max(languages, key=languages.__getitem__, default="en")
    )


def _ends(sentences: list[Sentence]) -> list[Sentence]:
    if not sentences:
        return []
    head, tail = sentences[0].start + _MOST_CHARACTERS, sentences[-1].start - _MOST_CHARACTERS
    return [sentence for sentence in sentences if sentence.start < head or sentence.start > tail]


@dataclass
class _Turn:
    """The clauses of a turn, and what each has turned out to be."""

    clauses: list[Utterance]
    context: Context
    facts: dict[str, str] = field(default_factory=dict)
    sketches: list[Sketch] = field(default_factory=list)
    changes: dict[Utterance, Directive] = field(default_factory=dict)
    requests: dict[Utterance, Request] = field(default_factory=dict)

    def directives(self) -> list[Directive]:
        told = [fact for said in self.clauses for fact in facts_in(said)]
        self.facts = {**self.context.facts, **{fact.name: fact.value for fact in told}}
        for said in self.clauses:
            if said.phrases and not (is_assent(said) or _only_ends_task(said)):
                self._interpret(said)
        self._fold_permissions()
        self._keep_uncompiled()
        self._respect_holds()
        answers = self._answers()
        asks = bool(self.requests) or any(said.questions for said in self.clauses)
        placed: list[tuple[Utterance, Directive]] = [*self.changes.items(), *self.requests.items()]
        placed += [(sketch.said, sketch.state(self.context.now, asks=asks)) for sketch in self.sketches]
        placed.sort(key=lambda pair: pair[0].clause.start)
        ended = any(has(said.idioms, "TASK_END") and not said.questions for said in self.clauses)
        return [*told, *[TaskEnd()] * ended, *answers, *(directive for _, directive in placed)]

    def _interpret(self, said: Utterance) -> None:
        now = self.context.now
        if amendment := amendment_of(said, now, after_rule=self._follows_rule):
            self.changes[said] = amendment
        elif said.questions:
            return
        elif statement := statement_of(said, self.facts):
            self._add(Sketch.of(said, statement))
        elif permits(said) and (statement := condition_of(said)):
            lifted = Reference(policies=tuple(statement.policies))
            self._add(replace(Sketch.of(said, statement), replaces=lifted))
        elif permits(said) and (permit := permit_of(said, now)):
            self.changes[said] = permit
        elif request := request_of(said):
            self.requests[said] = request

    def _add(self, sketch: Sketch) -> None:
        if has(sketch.said.marks, "STILL") and self.changes:
            return
        if not any(earlier.absorbs(sketch) for earlier in self.sketches[-3:]):
            self.sketches.append(sketch)

    def _follows_rule(self) -> bool:
        """Whether this turn or the last one stated a rule."""
        if self.sketches:
            return True
        previous = (
            read(self.context.user_said, Context(self.context.now)) if self.context.user_said else Reading()
        )
        return any(not isinstance(one, Request | Answer | GoAhead) for one in previous.directives)

    def _fold_permissions(self) -> None:
        for said, permit in list(self.changes.items()):
            if not isinstance(permit, Permit):
                continue
            echoes = (
                permit.asking
                and permit.what == Reference()
                and isinstance(self.changes.get(said.previous), Permit)
            )  # type: ignore[arg-type]
            if echoes or any(sketch.qualified_by(said, permit) for sketch in self.sketches):
                del self.changes[said]
                self.lifting.add(said)

    @cached_property
    def lifting(self) -> set[Utterance]:
        return set(self.changes)

    def _keep_uncompiled(self) -> None:
        """Reminders and remarks, and the reasons and alternatives that belong with a rule."""
        for _, group in groupby(self.clauses, key=lambda said: id(said.sentence)):
            sentence = list(group)
            taken = {said for sketch in self.sketches for said in sketch.clauses}
            free = [
                said
                for said in sentence
                if said not in taken
                and said not in self.lifting
                and not is_assent(said)
                and not _only_ends_task(said)
            ]
            if self.lifting and (
                self.lifting.intersection(sentence) or any(has(said.words, "STILL") for said in sentence)
            ):
                continue
            if self._follows_up(sentence, free):
                continue
            found = list(
                uncompiled(sentence, free, beside_policy=any(sketch.policies for sketch in self.sketches))
            )
            self.sketches += [sketch for sketch in found if sketch.rank is None]
            self._attach(sentence)
            kept = {said for sketch in self.sketches for said in sketch.clauses}
            self.sketches += [
                sketch for sketch in found if sketch.rank is not None and not kept.issuperset(sketch.clauses)
            ]
        for sketch in self.sketches:
            if sketch.rank is None and sketch.compiler == "grammar":
                self.requests.pop(sketch.said, None)

    def _follows_up(self, sentence: list[Utterance], free: list[Utterance]) -> bool:
        """A sentence that says what to do instead, or only insists, goes with the rule before it."""
        before = next(
            (s for s in self.sketches if sentence[0].previous in s.clauses and s.rank is None), None
        )
        insists = all(len(said.core) < 2 for said in sentence)
        if before and free == sentence and (insists or any(has(said.words, "INSTEAD") for said in sentence)):
            before.clauses += sentence
            return True
        return False

    def _attach(self, sentence: list[Utterance]) -> None:
        """Give each rule the rest of its sentence, short of any request for something else."""
        owner: Sketch | None = None
        waiting: list[Utterance] = []
        for said in sentence:
            if own := next((s for s in self.sketches if said in s.clauses and s.rank is None), None):
                owner = own
                own.clauses += waiting
                waiting = []
            elif (
                said in self.requests
                and not (owner and _is_alternative(said))
                or is_assent(said)
                or said.questions
            ):
                owner, waiting = None, []
            elif owner:
                owner.clauses.append(said)
            else:
                waiting.append(said)

    def _respect_holds(self) -> None:
        """A request does not end a hold that the same turn puts in place."""
        for sketch in self.sketches:
            if not (sketch.statement.hold and sketch.policies):
                continue
            plain_stop = sketch.said.frame.kind == "halt"
            for said, request in list(self.requests.items()):
                if isinstance(sketch.policies[0], Halt) and not (plain_stop and request.actions):
                    del self.requests[said]
                elif isinstance(sketch.policies[0], Gate) and sketch.policies[0].kind != "action_approval":
                    self.requests[said] = replace(request, actions=())

    def _answers(self) -> Sequence[Directive]:
        answering = any(has(said.idioms, "YES", "NAY", "GO", "PRONOUN", "ONLY") for said in self.clauses)
        question = question_in(self.context.agent_said) if answering else Question()
        stating = [sketch for sketch in self.sketches if sketch.rank is None]
        found = Reply(self.clauses, self.requests, question, alone=not (stating or self.changes)).directives()
        if any(isinstance(one, Answer) for one in found) and (offered := self._offered_rule(question)):
            accepted = any(isinstance(one, Answer) and one.yes for one in found)
            return [offered] if accepted else []
        if any(
            sketch.statement.hold and not any(p.kind == "action_approval" for p in sketch.policies)
            for sketch in stating
        ):
            return [one for one in found if not isinstance(one, GoAhead)]
        return found

    def _offered_rule(self, question: Question) -> State | None:
        """The rule that the agent offered to keep, with the user's yes."""
        said = question.proposal
        if said is None or not (said.standing or said.frame.kind in ("ban", "approval")):
            return None
        sketch = Sketch(said, statement := statement_of(said, self.facts), list(statement.policies))
        sketch.clauses = [other for other in self.clauses if is_assent(other)] or self.clauses[:1]
        return sketch.state(self.context.now, asks=False, offer=question.text)


def _is_alternative(said: Utterance) -> bool:
    """Whether an instruction after a rule says how to keep it: "..., use the ORM"."""
    joint = said.clause.joint
    return has(said.words, "INSTEAD") or (
        joint is not None
        and "JOINT" not in joint
        and "AND" not in joint
        and said.score.rule > said.score.task
    )


def _only_ends_task(said: Utterance) -> bool:
    return all(word.among(("TASK_END", *GLUE)) for word in said.idioms)
