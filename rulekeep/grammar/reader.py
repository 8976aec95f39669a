"""Read one turn of the user's into directives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice

from pydantic import ValidationError

from rulekeep.grammar.changing.answers import Reply, is_assent
from rulekeep.grammar.changing.changes import amendment_of
from rulekeep.grammar.changing.corrections import correction_in
from rulekeep.grammar.changing.guesses import further_deeds, guesses_at
from rulekeep.grammar.changing.likes import like_of
from rulekeep.grammar.changing.look_alikes import is_hearsay
from rulekeep.grammar.changing.permissions import (
    condition_of,
    for_this_errand,
    no_longer_than,
    permit_of,
    permits,
    standing_leave,
)
from rulekeep.grammar.changing.questions import Question, question_in
from rulekeep.grammar.changing.requests import is_aside, request_of
from rulekeep.grammar.changing.reservations import doubt_about, is_withheld, means_no_rule
from rulekeep.grammar.context import Context
from rulekeep.grammar.hints import hints_of
from rulekeep.grammar.scorer import REMINDER
from rulekeep.grammar.segment import Sentence, segment
from rulekeep.grammar.spoken import language_of
from rulekeep.grammar.stating.adoption import accepted, as_standing
from rulekeep.grammar.stating.drafts import Sketch
from rulekeep.grammar.stating.gates import Statement
from rulekeep.grammar.stating.interruptions import interruption_of
from rulekeep.grammar.stating.riders import rider_of
from rulekeep.grammar.stating.statements import statement_of
from rulekeep.grammar.stating.sweeping import is_overstated
from rulekeep.grammar.stating.tiers import only_looks_like_a_rule, ranked, reminders
from rulekeep.grammar.syntax.words import GLUE, Word, has, without
from rulekeep.grammar.texts.facts import facts_in
from rulekeep.grammar.texts.replies import polite_text_rule
from rulekeep.grammar.texts.stance import introduces
from rulekeep.grammar.utterance import Utterance, utterances
from rulekeep.rules import directives as d
from rulekeep.rules.grants import is_pinned
from rulekeep.rules.policies import Halt
from rulekeep.rules.rule import Draft, Span

__all__ = ["read", "read_sentences"]

_MOST_SENTENCES, _MOST_CHARACTERS = 200, 16_000
"""A turn of the user's own beyond this size is a paste, whatever it looks like."""
_ENDS = 15
"""How many sentences are read before and after such a paste."""
_MOST_GUESSED = 16
"""How many clauses into a turn a change is guessed at."""
_SURELY_A_RULE = 0.9
_NEARBY = 3
"""How many rules or sentences back a clause may reach."""
_Placed = list[tuple[Utterance, d.Directive]]


def read(text: str, context: Context) -> d.Reading:
    """What the turn says about rules, in the order said. It never sees the rules in force."""
    return read_sentences(segment(text), context)


def read_sentences(sentences: list[Sentence], context: Context) -> d.Reading:
    """`read`, for a turn that is already segmented."""
    clauses = utterances(_ends(sentences))
    return _Turn(clauses, context).reading()


def _ends(sentences: list[Sentence]) -> list[Sentence]:
    if len(sentences) <= _MOST_SENTENCES and sum(len(one.text) for one in sentences) <= _MOST_CHARACTERS:
        return sentences
    return sentences[:_ENDS] + sentences[_ENDS:][-_ENDS:]


class _Turn:
    """The clauses of a turn, and what each turns out to be."""

    def __init__(self, clauses: list[Utterance], context: Context) -> None:
        self._clauses = clauses
        self._context = context
        self._told = [fact for said in clauses for fact in facts_in(said)]
        self._facts = {**context.facts, **{fact.name: fact.value for fact in self._told}}
        self._leads = {said.sentence.lead for said in clauses if said.sentence.lead.endswith(":")}
        self._rules: list[Sketch] = []
        self._remarks: list[Sketch] = []
        self._changes: dict[Utterance, d.Directive] = {}
        self._requests: dict[Utterance, d.Request] = {}
        self._ridden: set[Utterance] = set()

    def reading(self) -> d.Reading:
        for said in filter(_has_substance, self._clauses):
            # Words that compose to an impossible policy, such as a blank path, have not compiled.
            with suppress(ValidationError):
                self._interpret(said)
        self._fold_permissions()
        for _, sentence in groupby(self._clauses, key=lambda said: said.sentence):
            self._keep_uncompiled(list(sentence))
        promoted = self._promote()
        self._respect_holds()
        answers = self._answers()
        asks = bool(self._requests) or any(s.questions or hints_of(s)("inquires") for s in self._clauses)
        placed: _Placed = [*self._changes.items(), *self._requests.items()]
        placed += [(one.said, one.state(self._context.now, asks=asks)) for one in self._rules + self._remarks]
        placed.sort(key=lambda pair: pair[0].clause.start)
        ended = [d.TaskEnd()] if any(map(_ends_task, self._clauses)) else []
        compiled = {rule.said for rule in self._rules if rule.policies}
        placed += self._guesses(answers, compiled)
        placed = [pair for pair in placed if not means_no_rule(*pair, self._context.agent_said)]
        agreeing = (said for said in self._clauses if hints_of(said)("agrees", "goes") or is_assent(said))
        answered = [(opening, answer) for opening in islice(agreeing, 1) for answer in answers]
        withheld = [one for said, one in (*answered, *placed) if is_withheld(said, one, compiled)]
        answers = [answer for answer in answers if answer not in withheld]
        placed = [(said, one) for said, one in placed if one not in withheld]
        found = [*answers, *(one for _, one in placed), *self._correction(placed, answers)]
        leave = [self._clauses[0] for one in answers if d.loosens(one)]
        leave += [said for said, one in placed if d.loosens(one)]
        directives = (*self._told, *promoted, *ended, *found)
        return d.Reading(directives, language_of(self._clauses), tuple(withheld), doubt_about(leave))

    def _correction(self, placed: _Placed, answers: Sequence[d.Directive]) -> Iterator[d.Guess]:
        with suppress(ValidationError):
            if correction := correction_in(self._clauses, self._context.user_said):
                own = [directive for said, directive in placed if said in correction.clauses]
                yield correction.guess([*own, *(() if any(map(is_assent, self._clauses)) else answers)])

    def _guesses(
        self, answers: Sequence[d.Directive], compiled: set[Utterance]
    ) -> Iterator[tuple[Utterance, d.Guess]]:
        """Any clause that states no policy may be a change that no frame reads, or that one misreads."""
        answered = any(isinstance(one, d.Answer) for one in answers)
        answering = answered and "?" in self._context.agent_said
        for said in self._clauses[:_MOST_GUESSED]:
            if said in compiled or not said.core:
                continue
            # "Yes, post it after all" is the answer, and no lasting leave.
            errand = answered and said in self._requests and not said.standing
            with suppress(ValidationError):
                for guess in guesses_at(said, self._clauses, self._context.now):
                    in_answer = answering and not guess.named and _is_part_of_answer(guess.change)
                    if not (in_answer or (errand and isinstance(guess.change, d.Permit))):
                        yield said, no_longer_than(guess, self._changes.get(said))

    def _interpret(self, said: Utterance) -> None:
        now = self._context.now
        if said.core and (rider := rider_of(said, self._facts)):
            self._add(Sketch.of(*rider))
            self._ridden.add(said)
        like = like_of(said, self._context.user_said)
        if amendment := like or amendment_of(said, now, after_rule=self._follows_rule):
            self._changes[said] = amendment
        elif not said.core:
            return
        elif said not in self._ridden and (statement := self._statement(said)):
            self._add(Sketch.of(said, statement))
        elif permits(said) and (statement := condition_of(said)):
            self._add(
                replace(Sketch.of(said, statement), replaces=d.Reference(policies=tuple(statement.policies)))
            )
        elif permits(said) and (permit := permit_of(said, now)):
            self._changes[said] = replace(permit, otherwise=standing_leave(said, permit))
        elif request := request_of(said):
            self._requests[said] = request

    def _statement(self, said: Utterance) -> Statement:
        if interruption := interruption_of(said, self._clauses):
            return interruption
        hints = hints_of(said)
        if said.questions:
            return polite_text_rule(said, self._facts)
        needless = any("needless" in opening for opening in hints.by_word[:1])
        if needless or (hints("exceptional") and hints("permits") and not hints("negated")):
            return Statement()
        placeless = not any(has(other.words, "PATH") for other in said.earlier())
        rewrites = (
            has(said.words, "PRONOUN")
            and hints("softens", "widens")
            and not has(said.core[:1], "DONT", "YOU")
        )
        if ((further_deeds(said) and placeless) or rewrites) and self._follows_rule():
            return Statement()
        stated = statement_of(said, self._facts)
        source = next((other for other in said.earlier() if stated.antecedent in other.words), None)
        about_others = source is not None and is_hearsay(source) and not has(source.words, "YOU")
        mistaken = about_others or is_overstated(said, stated) or only_looks_like_a_rule(said, stated)
        return Statement() if mistaken else stated

    def _add(self, sketch: Sketch) -> None:
        """ "The rest is still off limits", said beside a permission, is no new rule."""
        reaffirms = has(sketch.said.marks, "STILL") and self._changes
        around = hints_of(sketch.said, *sketch.said.earlier())
        if around("narrows") and not (around("stays") or self._rules):
            sketch.replaces = d.Reference(policies=tuple(sketch.policies))
        if not (reaffirms or any(earlier.absorbs(sketch) for earlier in self._rules[-_NEARBY:])):
            self._rules.append(sketch)

    def _follows_rule(self) -> bool:
        """Whether this turn or the last one was about a rule."""
        if self._rules:
            return True
        previous = read(self._context.user_said, Context(self._context.now)).directives
        return any(not isinstance(one, d.Request | d.Answer | d.GoAhead | d.Guess) for one in previous)

    def _fold_permissions(self) -> None:
        """Drop the permissions that only qualify a rule of this turn, or repeat the one before."""
        last: d.Permit | None = None
        for said, permit in list(self._changes.items()):
            if not isinstance(permit, d.Permit):
                continue
            echoes = last is not None and permit.asking and permit.what == d.Reference()
            if echoes or any(rule.qualified_by(said, permit) for rule in self._rules):
                del self._changes[said]
            elif said.previous and (errand := self._requests.get(said.previous)):
                self._changes[said] = for_this_errand(permit, said, errand)
            last = permit

    def _keep_uncompiled(self, sentence: list[Utterance]) -> None:
        """Reminders and remarks, and the reasons and alternatives that belong with a rule."""
        lifts = any(said in self._changes or has(said.words, "STILL") for said in sentence)
        introduces = sentence[0].sentence.text in self._leads
        only_promotes = _promotes(sentence) and len(hints_of(*sentence).rest) <= _NEARBY
        if (self._changes and lifts) or only_promotes or introduces or self._follows_up(sentence):
            return
        found = [one for one in reminders(sentence, self._free(sentence)) if not is_aside(one.said)]
        for reminder in found:
            self._requests.pop(reminder.said, None)
        self._rules += found
        self._attach(sentence)
        if free := self._free(sentence):
            whole = free == list(filter(_has_substance, sentence))
            sketch = ranked(free, whole=whole, beside_policy=any(rule.policies for rule in self._rules))
            if sketch:
                self._keep_ranked(sketch)

    def _keep_ranked(self, sketch: Sketch) -> None:
        """What the scorer alone calls a rule is no request, unless it plainly asks for one action."""
        if sketch.rank is None and any(_is_errand(said, self._requests.get(said)) for said in sketch.clauses):
            sketch.rank = REMINDER
        if sketch.rank is not None:
            self._remarks.append(sketch)
            return
        self._rules.append(sketch)
        for said in sketch.clauses:
            self._requests.pop(said, None)

    def _free(self, sentence: Sequence[Utterance]) -> list[Utterance]:
        """The clauses that nothing accounts for. "Instead of never, ..." only leads into a change."""
        own = (said for said in sentence if _has_substance(said) and said not in self._ridden)
        unclaimed = (said for said in own if self._rule_with(said) is None and not self._leads_in(said))
        return [said for said in unclaimed if hints_of(said).rest or not hints_of(said)("softens")]

    def _leads_in(self, said: Utterance) -> bool:
        """ "*Give me a say:* ask before you push" is no rule beside the one that it introduces."""
        following = said.following
        if following is None or following.opens_sentence:
            return False
        if rule := self._rule_with(following):
            return bool(rule.policies) and (introduces(said) or has(said.core[:1], "INSTEAD_OF"))
        return has([following.clause.joint or Word("")], "OR") and self._leads_in(following)

    def _rule_with(self, said: Utterance | None) -> Sketch | None:
        return next((rule for rule in reversed(self._rules) if said in rule.clauses), None)

    def _follows_up(self, sentence: list[Utterance]) -> bool:
        """A sentence that says what to do instead, or only insists, goes with the rule before it."""
        rule = self._rule_with(sentence[0].previous)
        if rule is None or any(map(self._rule_with, sentence)):
            return False
        insists = all(len(said.core) < 2 and not said.lead and not is_assent(said) for said in sentence)
        fallback = (
            bool(sentence[0].frame["opening"]) and has(sentence[0].act, "PRONOUN") and bool(rule.policies)
        )
        insists |= Halt() in rule.policies and all(has(said.words, "ELSE") for said in sentence)
        if follows := insists or fallback or any(has(said.words, "INSTEAD") for said in sentence):
            rule.clauses += sentence
        return follows

    def _attach(self, sentence: list[Utterance]) -> None:
        """Give each rule the rest of its sentence, short of any request for something else."""
        owner: Sketch | None = None
        waiting: list[Utterance] = []
        for said in sentence:
            unrelated = said in self._requests and not (owner and _is_alternative(said))
            if own := self._rule_with(said):
                own.clauses += waiting
                owner, waiting = own, []
            elif unrelated or is_assent(said) or said.questions or _gives_lasting_leave(said):
                owner, waiting = None, []
            else:
                (owner.clauses if owner else waiting).append(said)

    def _promote(self) -> list[d.State]:
        """ "Make that a rule" means this turn's likeliest remark, or else a last turn that left nothing."""
        if self._rules or not _promotes(self._clauses):
            return []
        if self._remarks:
            best = max(self._remarks, key=lambda remark: remark.rank or 0)
            self._remarks.remove(best)
            self._rules.append(replace(best, rank=None))
            return []
        if len(self._clauses) > _NEARBY:
            return []
        sentences = segment(self._context.user_said)[-_NEARBY:]
        if compiled := list(as_standing(utterances(sentences), self._facts, self._context.now)):
            return compiled
        spans = tuple(Span(text=sentence.text) for sentence in sentences)
        missed = any(map(_has_substance, utterances(sentences))) and not self._follows_rule()
        return [d.State(Draft(spans=spans, category="preference"))] if missed else []

    def _respect_holds(self) -> None:
        """A request does not end a hold that the same turn keeps or sets, unless it follows a bare "stop"."""
        if any(hints_of(said)("only") and hints_of(said)("defers") for said in self._clauses):
            self._requests = {said: replace(one, only=True) for said, one in self._requests.items()}
        for rule in filter(Sketch.holds_work, self._rules):
            halts = Halt() in rule.policies
            self._requests = {
                said: request if halts else replace(request, actions=())
                for said, request in self._requests.items()
                if not halts or (rule.said.frame.kind == "halt" and request.actions)
            }

    def _answers(self) -> Sequence[d.Directive]:
        question = question_in(self._context.agent_said) if self._context.agent_said else Question()
        alone = not (self._rules or self._changes)
        found = Reply(self._clauses, self._requests, question, alone=alone).directives()
        answers = [one for one in found if isinstance(one, d.Answer)]
        now = self._context.now
        if answers and (offered := list(accepted(question, answers[0], self._clauses, self._facts, now))):
            self._rules = [rule for rule in self._rules if rule.compiler != "scorer"]
            return offered if answers[0].yes else []
        if answers and question.text:
            self._fold_into_answer()
        return answers if any(map(Sketch.holds_work, self._rules)) else found

    def _fold_into_answer(self) -> None:
        """The "you can send it" after a yes permits no more than the yes does."""
        self._changes = {
            said: change
            for said, change in self._changes.items()
            if hints_of(said)("rule") or not _is_part_of_answer(change)
        }


def _ends_task(said: Utterance) -> bool:
    hints = hints_of(said)
    hinted = hints("task_ends") and not hints("negated", "unreal", "yet") and not said.supposes
    return not said.questions and (hinted or has(said.idioms, "TASK_END"))


def _gives_lasting_leave(said: Utterance) -> bool:
    hints = hints_of(said)
    return hints("permits", "ends") and hints("lasts", "rule") and not hints("negated")


def _is_part_of_answer(change: d.Directive) -> bool:
    """Whether it only words a yes: "you can send it", "except b.txt"."""
    if isinstance(change, d.Except | d.Narrow | d.Widen):
        return change.rule == d.Reference()
    return isinstance(change, d.Permit) and change.lasting is None and not change.scope


def _is_errand(said: Utterance, request: d.Request | None) -> bool:
    """Whether the clause asks for one action on a named target, here and now."""
    general = said.standing or hints_of(said)("negated", "lasts", "unreal", "yet")
    general = general or said.score.rule >= _SURELY_A_RULE
    return request is not None and (is_aside(said) or not general) and any(map(is_pinned, request.actions))


def _promotes(clauses: Sequence[Utterance]) -> bool:
    return any(has(said.idioms, "PROMOTE") for said in clauses) or hints_of(*clauses)("promotes")


def _has_substance(said: Utterance) -> bool:
    """Whether a clause is more than a yes, a no or "next task"."""
    return bool(without(said.phrases, (*GLUE, "TASK_END"))) and not is_assent(said)


def _is_alternative(said: Utterance) -> bool:
    """Whether an instruction after a rule says how to keep it: "..., use the ORM"."""
    joint = said.clause.joint
    follows_on = joint is not None and not joint.among(("JOINT", "AND"))
    return has(said.words, "INSTEAD") or (follows_on and said.score.rule > said.score.task)
