"""Finding the rule that an amendment is for, stated or guessed, and making the change."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rulekeep.rules import directives as d
from rulekeep.rules import guesses, lifecycle, revisions
from rulekeep.rules.conversation import Desk
from rulekeep.rules.effects import related
from rulekeep.rules.ledger import EventKind
from rulekeep.rules.permits import permit
from rulekeep.rules.policies import Action, Gate, Policy, bound_actions
from rulekeep.rules.references import candidates, is_plural, keyword_share
from rulekeep.rules.rule import Rule

_EVENTS: Mapping[type, EventKind] = {
    d.Narrow: "narrowed",
    d.Widen: "widened",
    d.Generalise: "widened",
    d.Except: "excepted",
    d.Unexcept: "widened",
}


def attempt(desk: Desk, guess: d.Guess) -> bool:
    """Make the guessed change if it fits one rule. Returns whether the words were about a rule at all."""
    book, change = desk.book, guess.change
    keeps = isinstance(change, d.Keep)
    dealt_with = _dealt_with(desk, kept=keeps)
    if dealt_with and (keeps or guesses.repeats(guess, dealt_with)):
        return True
    for pool in [book.in_force()] if isinstance(change, d.Permit) else _pools(desk, change):
        untouched = [
            rule for rule in pool if rule not in dealt_with and (keeps or not book.has_changed(rule))
        ]
        if found := guesses.subjects(desk, guess, untouched):
            desk.notices[:] = [notice for notice in desk.notices if notice.kind != "unmatched"]
            _apply(desk, guess, found)
            return True
    return isinstance(change, d.Revoke) and guess.named and _drop_remarks(desk, change)


def _dealt_with(desk: Desk, *, kept: bool) -> list[Rule]:
    """The rules that this turn has amended or spoken of, and with `kept` those it stated for good."""
    ids = {rule.id for notice in desk.notices for rule in notice.rules}
    for event in desk.book.events:
        if event.is_chosen and (event.kind != "added" or (kept and event.rule.scope.reach != "session")):
            ids.add(event.rule.id)
    return [rule for rule in desk.book if rule.id in ids]


def _apply(desk: Desk, guess: d.Guess, rules: list[Rule]) -> None:
    change = guess.change
    if len(rules) > 1 and not (isinstance(change, d.Resume | d.Conclude) or is_plural(guess.reference)):
        desk.tell("ambiguous", change.words, rules)
        return
    for rule in rules:
        if not isinstance(change, d.Permit):
            amend(desk, change, rule)
        elif exact := guesses.permission(guess, rule):
            permit(desk, exact, only=rule)


def meant_by(desk: Desk, said: d.AnyAmendment) -> list[Rule]:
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
        case d.Revoke() if rest := _unmentioned(said.rule, rule):
            lifecycle.revise(book, rule, "narrowed", rest, said.words)
        case d.Revoke():
            lifecycle.lift(book, rule, said.words)
        case d.Suspend():
            lifecycle.suspend(book, rule, said.scope, said.words)
        case d.Resume():
            lifecycle.resume(book, rule, said.words)
        case d.Conclude():
            lifecycle.conclude(book, rule, said.words)
        case d.Keep():
            lifecycle.keep(book, rule, said.reach, said.words)
        case d.Confirm():
            lifecycle.confirm(book, rule, said.words)
        case _:
            _rewrite(desk, said, rule)


def _unmentioned(reference: d.Reference, rule: Rule) -> list[Policy]:
    """What is left of "don't commit or push" when "the rule about pushing" is dropped."""
    meant = [action for policy in reference.policies for action in bound_actions(policy)]
    dropped = [policy for policy in rule.policies if _is_about(policy, meant)]
    rest = [policy for policy in rule.policies if policy not in dropped]
    # "Don't read or edit it" is one rule about a file, which no verb takes apart.
    on_files = (
        any(isinstance(one, Gate) and one.action.names_files for one in side) for side in (dropped, rest)
    )
    return rest if dropped and not (reference.every or all(on_files)) else []


def _is_about(policy: Policy, meant: Sequence[Action]) -> bool:
    """A gate is about its own effect. A ban on secrets in commits is also about adding them."""
    if isinstance(policy, Gate):
        return any(related(policy.action.effect, one.effect) for one in meant)
    families = {action.effect.partition(".")[0] for action in bound_actions(policy)}
    return any(one.effect.partition(".")[0] in families for one in meant)


def _rewrite(desk: Desk, said: d.Rewriting, rule: Rule) -> None:
    """The words are always kept. If the policies could not follow them, the user is told."""
    policies = tuple(
        new for policy in rule.policies for new in revisions.rewritten(policy, said) if new is not None
    )
    if rule.policies and not policies:
        lifecycle.lift(desk.book, rule, said.words)
        return
    moves = isinstance(said, d.Widen) and said.instead_of
    kind = "edited" if moves else _EVENTS.get(type(said), "edited")
    revised = lifecycle.revise(desk.book, rule, kind, policies, said.words)
    if policies and policies == rule.policies:
        desk.tell("unchanged", said.words, [revised])
