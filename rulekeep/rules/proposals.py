"""Admitting a rule that an agent or a model found in the user's words. It can only tighten."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rulekeep.errors import UsageError
from rulekeep.rules import lifecycle
from rulekeep.rules.content import mask
from rulekeep.rules.conversation import Desk, Turn
from rulekeep.rules.ledger import Book, Event
from rulekeep.rules.matching import overlap
from rulekeep.rules.policies import Policy, bound_actions
from rulekeep.rules.rule import Draft, Rule, Scope
from rulekeep.rules.words import bare

MOST_PER_TURN = 12
"""Without a bound, proposals could crowd the user's other rules out of the prompt."""
PROPOSERS = ("proposal", "model")
_STRONG_REMARK = 0.4
_LOOSENING = ("revoked", "superseded", "expired", "suspended", "narrowed", "excepted", "edited", "undone")
_LEAVE_IT = "only the user can bring it back, so do not propose it again"


@dataclass(frozen=True, slots=True)
class Proposal:
    """A rule whose quote and policy have been vetted."""

    quote: str
    turn: Turn
    draft: Draft
    """Its words are the whole sentences that the quote stands in."""

    def quotes(self, rule: Rule) -> bool:
        """Whether the rule was made from the quoted words."""
        spans = [bare(mask(span.text)) for span in rule.spans if not span.amends]
        quote, passage, words = bare(self.quote), bare(self.draft.words), " ".join(spans)
        same_place = any(span in passage or passage in span for span in spans)
        return bool(words) and (f" {words} " in f" {quote} " or (quote in words and same_place))


def admit(desk: Desk, proposal: Proposal) -> Rule:
    """Add the rule, or give its policies to the reminder that has its words. Returns the rule that holds."""
    book, draft = desk.book, proposal.draft
    twins = [rule for rule in book.in_force() if proposal.quotes(rule)]
    if known := next((rule for rule in twins if _leaves_nothing_to_add(rule, draft)), None):
        return known
    remarks = [remark for remark in book.remarks() if proposal.quotes(remark)]
    _refuse_revival(desk, proposal, noticed=bool(twins or remarks))
    _refuse_flood(desk)
    # A kept or locked reminder reaches beyond this session, so it is left as it is.
    if own := next((rule for rule in twins if rule.scope.reach == "session" and not rule.locked), None):
        policies = tuple(dict.fromkeys(own.policies + draft.policies))
        return book.record("compiled", own.but(policies=policies, sure=False), proposal.quote)
    return _add(book, proposal, remarks)


def worth_proposing(book: Book) -> list[Rule]:
    """The reminders and strong remarks of the current turn that no agent or model has seen to."""
    reminders = [rule for rule in book.in_force() if not rule.policies and rule.scope.reach == "session"]
    remarks = [remark for remark in book.remarks() if (remark.rank or 0) >= _STRONG_REMARK]
    return [
        rule
        for rule in reminders + remarks
        if rule.source.turn == book.now.turn and rule.source.compiler in ("grammar", "scorer")
    ]


def _leaves_nothing_to_add(rule: Rule, draft: Draft) -> bool:
    """What the grammar compiled or the user confirmed is not second-guessed."""
    return set(draft.policies) <= set(rule.policies) or (bool(rule.policies) and rule.sure)


def _add(book: Book, proposal: Proposal, remarks: list[Rule]) -> Rule:
    draft = proposal.draft
    if any(words in bare(draft.words) for words in proposal.turn.loosening):
        raise UsageError("that sentence also permits something, so it cannot stand as a rule; leave it")
    if remarks and draft.scope == Scope():
        draft = draft.but(scope=remarks[0].scope.but(reach="session"))
    rule = lifecycle.state(book, draft, replaces=None)
    if not rule.in_force:
        raise UsageError(f"the user has paused that rule ({rule.id}); {_LEAVE_IT}")
    for remark in remarks:
        if remark in book.remarks() and bare(mask(remark.words)) in bare(rule.words):
            book.record("superseded", remark.but(status="superseded"))
    return rule


def _refuse_revival(desk: Desk, proposal: Proposal, *, noticed: bool) -> None:
    """What was lifted stays lifted, unless the user has visibly said it again since.

    `noticed` is set if the grammar or the scorer took the quoted words for a rule or a remark.
    """
    for before, event in _losses(desk):
        same_words = proposal.quotes(before)
        # A hold on all work that has run its course says nothing against a lasting rule on a part of it.
        ran_out = event.kind == "expired"
        same_policy = any(
            new == old or (not ran_out and _collide(new, old))
            for new in proposal.draft.policies
            for old in before.policies
        )
        said_again = not _follows(event, proposal.turn, desk.book) and (same_words or noticed or ran_out)
        if (same_words or same_policy) and not said_again:
            raise UsageError(f"that would bring back {before.id}, which was {event.kind}; {_LEAVE_IT}")


def _losses(desk: Desk) -> Iterator[tuple[Rule, Event]]:
    """Each rule as it was before an event took something from it, unless it is back in force."""
    book = desk.book
    in_force = {(rule.words, rule.policies) for rule in book.in_force()}
    latest: dict[str, Rule] = {}
    for event in (*book.history(), *book.events):
        before, latest[event.rule.id] = latest.get(event.rule.id), event.rule
        if before is None or event.kind not in _LOOSENING or book.get(before.id) is None:
            continue
        promoted = before.tier == "remark" and event.kind == "superseded"
        if not (promoted or (before.words, before.policies) in in_force):
            yield before, event


def _collide(one: Policy, other: Policy) -> bool:
    return any(overlap(a, b) for a in bound_actions(one) for b in bound_actions(other))


def _follows(event: Event, turn: Turn, book: Book) -> bool:
    """Whether the event came after the turn, rather than before it or from it."""
    if event.session != book.session and event.source.time > turn.time:
        return True
    by_hand = event.source.compiler in ("api", "cli")
    return event.source.time >= turn.time and event.source.turn + by_hand > turn.number


def _refuse_flood(desk: Desk) -> None:
    book = desk.book
    own = (e for e in (*book.history(), *book.events) if e.session == book.session and e.is_chosen)
    if sum(e.source.turn == book.now.turn and e.source.compiler in PROPOSERS for e in own) >= MOST_PER_TURN:
        raise UsageError(f"{MOST_PER_TURN} rules were proposed in this turn already; propose no more")
