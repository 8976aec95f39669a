"""Settling a user's turn: each directive is applied to the rules as they then stand."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import assert_never

from rulekeep.rules import answers, guesses, lifecycle, revisions
from rulekeep.rules import directives as d
from rulekeep.rules.conversation import Desk
from rulekeep.rules.ledger import EventKind
from rulekeep.rules.permits import permit
from rulekeep.rules.policies import Policy
from rulekeep.rules.proposals import PROPOSERS
from rulekeep.rules.references import candidates, is_plural, keyword_share
from rulekeep.rules.rule import Rule

_CHANGE, _GUESS, _WORDS, _ANSWER, _REQUEST, _GO_AHEAD = range(6)
"""The order of settling. A guess only gets what the plain changes left, and decides whether its sentence
is a reminder. Answers and instructions meet the rules as the rest of the turn left them."""


def settle(desk: Desk, directives: Sequence[d.Directive]) -> None:
    instructs = any(isinstance(said, d.Request | d.Answer | d.TaskEnd) for said in directives)
    if any(isinstance(said, d.Request | d.TaskEnd) for said in directives):
        desk.grants = []
    if any(isinstance(said, d.Confirm) for said in directives):
        directives = [said for said in directives if not _was_proposed(desk, said)]
    one_item = any(isinstance(said, d.Request) and said.only for said in directives)
    doubted = [said.sentence for said in directives if isinstance(said, d.Guess)]
    spent: list[str] = []
    for said in sorted(directives, key=lambda said: _stage(said, doubted)):
        if isinstance(said, d.Guess):
            spent += [said.sentence] * _try(desk, said)
        elif not (_is_wording_of(said, spent) or (one_item and isinstance(said, d.GoAhead))):
            _settle(desk, said)
    for said in directives:
        if isinstance(said, d.Permit) and said.otherwise and not _has_loosened(desk):
            lifecycle.state(desk.book, said.otherwise)
    if instructs:
        desk.conversation = desk.conversation.but(instructed=desk.book.now.turn)


def _was_proposed(desk: Desk, said: d.Directive) -> bool:
    """After a proposal, "make that a rule" confirms it. The grammar takes it for a turn that it missed."""
    if not isinstance(said, d.State) or said.draft.policies:
        return False
    proposed = (rule for rule in desk.book.in_force() if rule.source.compiler in PROPOSERS)
    return any(rule.spans[-1] in said.draft.spans for rule in proposed)


def _stage(said: d.Directive, doubted: Sequence[str]) -> int:
    stages = {d.Guess: _GUESS, d.Answer: _ANSWER, d.Request: _REQUEST, d.GoAhead: _GO_AHEAD}
    return _WORDS if _is_wording_of(said, doubted) else stages.get(type(said), _CHANGE)


def _is_wording_of(said: d.Directive, sentences: Sequence[str]) -> bool:
    """Whether it is a reminder or a remark made of words from one of the sentences."""
    if not isinstance(said, d.State) or said.draft.policies:
        return False
    return any(span.text in one or one in span.text for span in said.draft.spans for one in sentences)


def _has_loosened(desk: Desk) -> bool:
    changed = any(event.kind != "added" and event.source.compiler != "clock" for event in desk.book.events)
    return changed or any(notice.kind in ("ambiguous", "locked", "granted") for notice in desk.notices)


def _try(desk: Desk, guess: d.Guess) -> bool:
    """Make the guessed change if it fits one rule. Returns whether the words were about a rule at all."""
    book, change = desk.book, guess.change
    answered = {rule.id for notice in desk.notices for rule in notice.rules}
    dealt_with = [r for r in book if r.tier != "remark" and (r.id in answered or _has_amended(desk, r))]
    dealt_with += [
        rule
        for rule in book.in_force()
        if isinstance(change, d.Keep) and book.has_changed(rule) and rule.scope.reach != "session"
    ]
    if dealt_with and guesses.repeats(guess, dealt_with):
        return True
    for pool in [book.in_force()] if isinstance(change, d.Permit) else _pools(desk, change):
        open_to_change = [
            rule
            for rule in pool
            if rule not in dealt_with and (isinstance(change, d.Keep) or not book.has_changed(rule))
        ]
        if found := guesses.subjects(desk, guess, open_to_change):
            desk.notices[:] = [notice for notice in desk.notices if notice.kind != "unmatched"]
            _apply_guess(desk, guess, found)
            return True
    if isinstance(change, d.Revoke) and guess.named:
        return _drop_remarks(desk, change)
    return False


def _has_amended(desk: Desk, rule: Rule) -> bool:
    return any(
        event.rule.id == rule.id and event.kind != "added" and event.is_chosen for event in desk.book.events
    )


def _apply_guess(desk: Desk, guess: d.Guess, rules: list[Rule]) -> None:
    change = guess.change
    if len(rules) > 1 and not (isinstance(change, d.Resume) or is_plural(guess.reference)):
        desk.tell("ambiguous", change.words, rules)
        return
    for rule in rules:
        if not isinstance(change, d.Permit):
            amend(desk, change, rule)
        elif exact := guesses.permission(guess, rule):
            permit(desk, exact, only=rule)


def _settle(desk: Desk, said: d.Plain) -> None:
    match said:
        case d.State():
            _state(desk, said)
        case d.Permit():
            permit(desk, said)
        case d.Request():
            answers.request(desk, said)
        case d.Answer():
            answers.answer(desk, said)
        case d.GoAhead():
            answers.go_ahead(desk, said)
        case d.TaskEnd():
            lifecycle.end_task(desk.book)
        case d.Undo():
            if not lifecycle.undo(desk.book, desk.history):
                desk.tell("unmatched")
        case d.Recite():
            desk.tell("listed", rules=desk.book.in_force())
        case d.Fact():
            desk.conversation = desk.conversation.but(
                facts={**desk.conversation.facts, said.name: said.value}
            )
        case _:
            for rule in _meant_by(desk, said):
                amend(desk, said, rule)


def _state(desk: Desk, said: d.State) -> None:
    book = desk.book
    earlier = [rule for rule in book.standing() if not book.has_changed(rule)]
    new = lifecycle.state(book, said.draft, said.compiler, revisions.rephrases)
    if said.replaces is None or any(book.get(rule.id) != rule for rule in earlier):
        return
    found = candidates(said.replaces, earlier, desk.conversation.focus)
    # Words that did not compile cannot stand in for a rule that is enforced.
    if len(found) == 1 and not found[0].locked and (new.policies or not found[0].policies):
        lifecycle.lift(book, found[0], new.words, "superseded")


def _meant_by(desk: Desk, said: d.AnyAmendment) -> list[Rule]:
    """The rules that the amendment is for. If that is unclear the user is told, and there are none."""
    book, reference = desk.book, said.rule
    stated_now = [rule.id for rule in book.in_force() if book.has_changed(rule)]
    focus = desk.conversation.focus
    if stated_now and not isinstance(said, d.Revoke | d.Suspend):
        focus = tuple(stated_now)
    if isinstance(said, d.Revoke):
        _drop_remarks(desk, said)
    # Right after a lifting, "that" is the lifted rule, and none of those that are left.
    gone = [
        rule
        for rule in book
        if rule.id in focus and rule.status == "revoked" and guesses.is_fresh(desk, rule)
    ]
    points_at_gone = isinstance(said, d.Revoke) and reference == d.Reference() and gone
    for pool in [] if points_at_gone else _pools(desk, said):
        if found := candidates(reference, pool, focus):
            if len(found) > 1 and not (is_plural(reference) or (isinstance(said, d.Keep) and stated_now)):
                desk.tell("ambiguous", said.words, found)
                return []
            return found
    if not isinstance(said, d.Confirm) and book.standing():
        desk.tell("unmatched", said.words)
    return []


def _pools(desk: Desk, said: d.AnyAmendment) -> list[list[Rule]]:
    """Where to look for the rule, in order."""
    book = desk.book
    match said:
        case d.Resume():
            lifted = [
                r for r in book if r.status in ("revoked", "superseded", "expired") and r.tier != "remark"
            ]
            latest = {rule.words: rule for rule in lifted if not rule.is_hold}
            return [[r for r in book.standing() if r.status == "suspended"], list(latest.values())]
        case d.Confirm():
            recent = [
                r for r in book.remarks() if said.rule != d.Reference() or r.source.turn >= book.now.turn - 1
            ]
            return [[rule for rule in book.standing() if not rule.sure], recent]
        case d.Retune():
            return [
                [
                    r
                    for r in book.standing()
                    if any(revisions.retune(p, said.number) != p for p in r.policies)
                ],
                book.standing(),
            ]
        case d.Revoke() | d.Suspend():
            return [[rule for rule in book.standing() if not book.has_changed(rule)]]
    return [book.standing()]


def _drop_remarks(desk: Desk, said: d.Revoke) -> bool:
    reference, book = said.rule, desk.book
    everything = reference.every and not reference.keywords
    meant = [
        remark
        for remark in book.remarks()
        if everything or remark.id in reference.ids or keyword_share(reference.keywords, remark) >= 0.5
        if not (book.has_changed(remark) or keyword_share(reference.sparing, remark))
    ]
    for remark in meant:
        lifecycle.lift(book, remark, said.words)
    return bool(meant)


def amend(desk: Desk, said: d.AnyAmendment, rule: Rule) -> None:
    book = desk.book
    if rule.locked:
        desk.tell("locked", said.words, [rule])
        return
    match said:
        case d.Revoke():
            lifecycle.lift(book, rule, said.words)
        case d.Suspend():
            lifecycle.suspend(book, rule, said.scope, said.words)
        case d.Resume():
            lifecycle.resume(book, rule, said.words)
        case d.Keep():
            lifecycle.keep(book, rule, said.reach, said.words)
        case d.Confirm():
            lifecycle.confirm(book, rule, said.words)
        case d.Narrow():
            _rewrite(desk, said, rule, "narrowed", lambda policy: [revisions.narrow(policy, said.where)])
        case d.Widen():
            _rewrite(
                desk, said, rule, "widened", lambda policy: revisions.widen(policy, said.where, said.actions)
            )
        case d.Except():
            _rewrite(desk, said, rule, "excepted", lambda policy: [revisions.exclude(policy, said.where)])
        case d.Unexcept():
            _rewrite(desk, said, rule, "widened", lambda policy: [revisions.reclaim(policy, said.where)])
        case d.Retune():
            _rewrite(desk, said, rule, "edited", lambda policy: [revisions.retune(policy, said.number)])
        case d.Reweigh():
            _rewrite(desk, said, rule, "edited", lambda policy: [revisions.reweigh(policy, ask=said.ask)])
        case _:
            assert_never(said)


def _rewrite(
    desk: Desk,
    said: d.Amendment,
    rule: Rule,
    kind: EventKind,
    change: Callable[[Policy], Sequence[Policy | None]],
) -> None:
    """The words are always kept. If the policies could not follow them, the user is told."""
    policies = tuple(new for policy in rule.policies for new in change(policy) if new is not None)
    if rule.policies and not policies:
        lifecycle.lift(desk.book, rule, said.words)
        return
    revised = lifecycle.revise(desk.book, rule, kind, policies, said.words)
    if policies and policies == rule.policies:
        desk.tell("unchanged", said.words, [revised])
