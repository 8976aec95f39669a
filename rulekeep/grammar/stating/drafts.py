"""Give a rule its words, scope and category, and fold the clauses of a turn that make one rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rulekeep.grammar.changing.descriptions import keywords_in
from rulekeep.grammar.scopes import scope_of
from rulekeep.grammar.stating.gates import Statement, fitting
from rulekeep.grammar.syntax.words import classes, first, has, meanings
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules import policies as p
from rulekeep.rules.directives import Permit, Reference, State
from rulekeep.rules.matching import covers
from rulekeep.rules.rule import Category, Compiler, Draft, Moment, Scope, Span

_ALL_WORK = {p.deny(p.Action(effect="change")), p.deny(p.Action(effect="file.write"))}

_GOVERNING = classes("DONT BEFORE HANDS_OFF BANNED IF PERIOD WITHOUT")
"""A list's lead is part of each rule beneath it, unless it only says "Rules:" and holds none of these."""


@dataclass(eq=False)
class Sketch:
    """A rule while the rest of its turn may still add to it."""

    said: Utterance
    statement: Statement
    policies: list[p.Policy] = field(default_factory=list)
    clauses: list[Utterance] = field(default_factory=list)
    """The clauses whose words it keeps."""
    replaces: Reference | None = None
    rank: float | None = None
    compiler: Compiler = "grammar"

    @classmethod
    def of(cls, said: Utterance, statement: Statement) -> Sketch:
        needed = [other for other in said.earlier() if statement.antecedent in other.words]
        revises = has(said.marks, "REVISED") or (
            said.frame.kind == "approval" and has(said.core[:2], "ONLY") and has(said.core[:2], "ASK")
        )
        replaces = Reference(policies=tuple(statement.policies)) if revises and statement else None
        leading = said.previous.words if said.previous and not said.opens_sentence else []
        words = said.words if has(said.words, "INSTEAD_OF") else leading
        if said.frame.kind == "order" and (rejected := first(words, "INSTEAD_OF")):
            keywords = keywords_in([word for word in words if word.start > rejected.start])
            replaces = Reference(keywords=keywords) if keywords else replaces
        return cls(said, statement, list(statement.policies), [*needed, said], replaces)

    def holds_work(self) -> bool:
        """Whether it denies something until the user's go-ahead."""
        return self.statement.hold and any(not isinstance(one, p.ActionApproval) for one in self.policies)

    def absorbs(self, later: Sketch) -> bool:
        """Take in a later clause that says the same again, or how to go about it: "never send; ask first"."""
        mine, theirs = self.policies, later.policies
        if not (mine and theirs):
            return False
        if self.statement.hold and later.statement.hold and {*mine, *theirs} <= _ALL_WORK:
            self.policies = list({*mine, *theirs} - {p.deny(p.Action(effect="change"))} or mine)
        elif all(any(_supersedes(new, old) for old in mine) for new in theirs):
            self.policies = [
                *theirs,
                *(old for old in mine if not any(_supersedes(new, old) for new in theirs)),
            ]
        elif not all(any(old == new or _supersedes(old, new) for old in mine) for new in theirs):
            return False
        self.clauses += later.clauses
        return True

    def qualified_by(self, said: Utterance, permit: Permit) -> bool:
        """Take in a permission of the same turn that is an exception to this rule, or sets it off."""
        permitted = [policy.action for policy in permit.what.policies if isinstance(policy, p.Gate)]
        taken = False
        for at, policy in enumerate(self.policies):
            if not isinstance(policy, p.Gate):
                continue
            inside = [action for action in permitted if covers(policy.action, action)]
            if unless := fitting(inside, policy.action):
                self.policies[at] = policy.but(unless=(*policy.unless, *unless))
            elif inside:
                self.replaces = permit.what
            around = any(covers(action, policy.action) for action in permitted)
            if around and not permit.asking and self._adjoins(said):
                self.replaces = permit.what  # "Pushing is fine, but never to main"
            taken |= bool(inside) or around
        contrast = not has(said.marks, "NOW", "AGAIN", "STANDING", "ONCE", "REVISED") and not permit.asking
        if taken or (contrast and not any(action.where for action in permitted) and self._adjoins(said)):
            self.clauses.append(said)
            return True
        return False

    def _adjoins(self, said: Utterance) -> bool:
        return any(said.previous is clause or clause.previous is said for clause in self.clauses)

    def state(self, now: Moment, *, asks: bool, offer: str = "") -> State:
        scope = scope_of(self.said.marks, now, asks=asks)
        if has(self.said.marks, "ONCE") and self.said.frame.kind == "ban" and scope == Scope():
            scope = scope.but(last_turn=now.turn)
        if self.statement.hold:
            scope = scope.but(ends="go-ahead")
        spans = [Span(text=offer, speaker="agent")] if offer else []
        draft = Draft(
            spans=(*spans, *(Span(text=text) for text in _passages(self.clauses))),
            category=self._category(),
            policies=tuple(dict.fromkeys(self.policies)),
            scope=scope.but(condition=self.statement.condition),
            sure=self.statement.sure,
            rank=self.rank,
        )
        return State(draft, self.replaces, self.compiler)

    def _category(self) -> Category:
        words = self.said.words
        for policy in self.policies[:1]:
            if isinstance(policy, p.ContentDeny) and (
                has(words, "PRIVATE", "SECRET", "PHONE") or policy.actions
            ):
                return "information"
            if isinstance(policy, p.ActionApproval | p.Prerequisite):
                return "process"
            if isinstance(policy, p.Gate | p.Limit | p.Halt):
                reads = isinstance(policy, p.Gate) and policy.action.effect in ("file.read", "secret.print")
                return "information" if reads else "action"
            return "output"
        if has(words, "PRIVATE") or "share" in meanings(words, "INCLUDE")[:1]:
            return "information"
        if has(words, "REPLY", "SAY", "FORMAT", "LANGUAGE"):
            return "output"
        if has(words, "BEFORE", "AFTER", "FIRST", "ASK", "IF", "UNTIL"):
            return "process"
        return "action" if self.said.frame.kind in ("ban", "refusal", "reserved") else "preference"


def _supersedes(one: p.Policy, other: p.Policy) -> bool:
    """Whether, said in one breath, the first policy is the fuller wording of the second."""
    match one, other:
        case p.ContentDeny(), p.ContentDeny():
            same = (one.texts, one.content) == (other.texts, other.content)
            return same and one.replies >= other.replies and set(one.actions) > set(other.actions)
        case p.ActionApproval(), p.ActionDeny() | p.PathDeny():
            return one.action.effect == other.action.effect and _targets(one) == _targets(other)
        case p.PathDeny(), p.PathDeny():
            return (
                one != other
                and not one.unless
                and _targets(one) == _targets(other)
                and covers(one.action, other.action)
            )
        case p.ActionDeny(instead=instead), p.ActionDeny(instead="") if instead:
            # The further commands of a ban on pip, such as pip3, are only its other spellings.
            named = other.action.values("command")[:1]
            return covers(one.action, p.Action.of("run", command=named) if named else other.action)
    return False


def _targets(gate: p.Gate) -> list[p.Selector]:
    return [selector for selector in gate.action.where if selector.fact != "medium"]


def _passages(clauses: Sequence[Utterance]) -> Iterator[str]:
    """The verbatim words of the clauses, with neighbours in one sentence as one passage."""
    ordered = sorted(dict.fromkeys(clauses), key=lambda said: said.clause.start)
    lead = ordered[0].lead
    if lead and (has(lead, *_GOVERNING) or not has(lead, "RULE", "STANDING")):
        yield ordered[0].sentence.lead
    runs: list[list[Utterance]] = []
    for said in ordered:
        if runs and said.previous is runs[-1][-1] and not said.opens_sentence:
            runs[-1].append(said)
        else:
            runs.append([said])
    for run in runs:
        sentence = run[0].sentence
        start = sentence.start if run[0].opens_sentence else run[0].clause.start
        remainder = sentence.text[run[-1].clause.end - sentence.start :]
        closing = len(remainder) if not any(character.isalnum() for character in remainder) else 0
        yield run[0].quote(start, run[-1].clause.end + closing)
