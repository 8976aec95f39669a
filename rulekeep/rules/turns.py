"""Settling a user's turn: each directive is applied to the rules as they then stand."""

from __future__ import annotations

from collections.abc import Sequence

from rulekeep.rules import amendments, answers, lifecycle, revisions
from rulekeep.rules import directives as d
from rulekeep.rules.conversation import Desk
from rulekeep.rules.ledger import Book
from rulekeep.rules.permits import permit
from rulekeep.rules.proposals import PROPOSERS
from rulekeep.rules.references import candidates
from rulekeep.rules.rule import Draft

_REASON = 0.5
"""The rank of a remark that would have been a reminder."""
_CHANGE, _GUESS, _WORDS, _ANSWER, _REQUEST, _GO_AHEAD = range(6)
"""The order of settling. A guess only gets what the plain changes left, and decides whether its sentence
is a reminder. Answers and instructions meet the rules as the rest of the turn left them."""


def settle(desk: Desk, directives: Sequence[d.Directive]) -> None:
    directives = _after_correction(desk, directives)
    instructs = any(isinstance(said, d.Request | d.Answer | d.TaskEnd) for said in directives)
    if any(map(_ends_grants, directives)):
        desk.grants = []
    if any(isinstance(said, d.Confirm) for said in directives):
        directives = [said for said in directives if not _was_proposed(desk, said)]
    one_item = any(isinstance(said, d.Request) and said.only for said in directives)
    doubted = [said.sentence for said in directives if isinstance(said, d.Guess)]
    spent: list[str] = []
    for said in sorted(directives, key=lambda said: _stage(said, doubted)):
        if isinstance(said, d.Guess):
            if amendments.attempt(desk, said):
                spent.append(said.sentence)
        elif not (_is_wording_of(said, spent) or (one_item and isinstance(said, d.GoAhead))):
            _settle(desk, said)
    for said in directives:
        if isinstance(said, d.Permit) and said.otherwise and not _has_loosened(desk):
            lifecycle.state(desk.book, said.otherwise)
    if instructs:
        desk.conversation = desk.conversation.but(instructed=desk.book.now.turn)


def _after_correction(desk: Desk, directives: Sequence[d.Directive]) -> Sequence[d.Directive]:
    """Try the turn as a correction, if it may be one. Returns what is left to settle."""
    for said in directives:
        if isinstance(said, d.Guess) and said.displaces is not None:
            spent = said.displaces if amendments.attempt(desk, said) else ()
            return [other for other in directives if other is not said and other not in spent]
    return directives


def _ends_grants(said: d.Directive) -> bool:
    """An unused grant lapses at the next instruction, and "wait, don't" takes it back."""
    if isinstance(said, d.State):
        return said.draft.tier != "remark" and said.draft.category != "output"
    return isinstance(said, d.Request | d.TaskEnd) or (isinstance(said, d.Answer) and not said.yes)


def _was_proposed(desk: Desk, said: d.Directive) -> bool:
    """After a proposal, "make that a rule" confirms it. The grammar takes it for a turn that it missed."""
    if not isinstance(said, d.State) or said.draft.policies:
        return False
    proposed = (rule for rule in desk.book.in_force() if rule.source.compiler in PROPOSERS)
    return any(rule.spans[-1] in said.draft.spans for rule in proposed)


def _stage(said: d.Directive, doubted: Sequence[str]) -> int:
    stages = {d.Guess: _GUESS, d.Answer: _ANSWER, d.Request: _REQUEST, d.GoAhead: _GO_AHEAD}
    scored = isinstance(said, d.State) and said.compiler == "scorer"
    return _WORDS if scored or _is_wording_of(said, doubted) else stages.get(type(said), _CHANGE)


def _is_wording_of(said: d.Directive, sentences: Sequence[str]) -> bool:
    """Whether it is a reminder or a remark made of words from one of the sentences."""
    if not isinstance(said, d.State) or said.draft.policies:
        return False
    return any(span.text in one or one in span.text for span in said.draft.spans for one in sentences)


def _has_loosened(desk: Desk) -> bool:
    changed = any(
        event.kind not in ("added", "restated", "expired") and event.source.compiler != "clock"
        for event in desk.book.events
    )
    return changed or any(notice.kind in ("ambiguous", "locked", "granted") for notice in desk.notices)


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
            if not lifecycle.undo(desk.book):
                desk.tell("unmatched")
        case d.Recite():
            desk.tell("listed", rules=desk.book.in_force())
        case d.Fact():
            desk.conversation = desk.conversation.but(
                facts={**desk.conversation.facts, said.name: said.value}
            )
        case _:
            for rule in amendments.meant_by(desk, said):
                amendments.amend(desk, said, rule)


def _state(desk: Desk, said: d.State) -> None:
    book = desk.book
    if said.compiler == "scorer" and _has_loosened(desk):
        _note_reason(book, said.draft)
        return
    earlier = [rule for rule in book.standing() if not book.has_changed(rule)]
    new = lifecycle.state(book, said.draft, said.compiler, revisions.rephrases)
    if said.replaces is None or new in earlier or any(book.get(rule.id) != rule for rule in earlier):
        return
    found = candidates(said.replaces, earlier, desk.conversation.focus)
    # Words that did not compile cannot stand in for a rule that is enforced.
    if len(found) == 1 and not found[0].locked and (new.policies or not found[0].policies):
        lifecycle.lift(book, found[0], new.words, "superseded")


def _note_reason(book: Book, draft: Draft) -> None:
    """What only the scorer finds beside a change is mostly its reason: a remark at most."""
    lifted = [event.rule for event in book.events if event.kind in ("revoked", "suspended")]
    if not any(lifecycle.is_about(draft, rule) for rule in lifted):
        lifecycle.state(book, draft.but(rank=draft.rank or _REASON), "scorer")
