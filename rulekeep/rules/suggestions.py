"""A lifting that only a model found. It changes nothing until the user says yes to it."""

from __future__ import annotations

from collections.abc import Mapping

from rulekeep.rules import lifecycle
from rulekeep.rules.conversation import Desk
from rulekeep.rules.ledger import Book
from rulekeep.rules.receipts import says_yes
from rulekeep.rules.rule import Rule
from rulekeep.rules.words import bare


def suggest(desk: Desk, liftings: Mapping[str, str]) -> None:
    """Ask the user whether to lift these rules. `liftings` has each one's id, and the words to go by."""
    if rules := _liftable(desk, liftings):
        desk.conversation = desk.conversation.but(suggested={rule.id: liftings[rule.id] for rule in rules})
        desk.tell("suggested", rules=rules)


def answer(desk: Desk, text: str, *, agent_asked: bool) -> bool:
    """Let the user's next turn settle the question. Returns whether the turn was spent on that.

    A yes that could be for the agent's question, or for a call that another rule holds, lifts nothing.
    """
    suggested = desk.conversation.suggested
    desk.conversation = desk.conversation.but(suggested={})
    rules = _liftable(desk, suggested)
    if not (rules and says_yes(text)):
        return False
    held = {rule_id for call in desk.open_calls() if call.status == "pending" for rule_id in call.rules}
    if agent_asked or held - suggested.keys():
        desk.tell("unconfirmed", text, rules)
        return False
    for rule in rules:
        lifecycle.lift(desk.book, rule, f"{suggested[rule.id]} {text}")
        for misread in _made_from(desk.book, suggested[rule.id]):
            lifecycle.lift(desk.book, misread, text)
    return True


def _made_from(book: Book, lifting: str) -> list[Rule]:
    """The reminders and remarks that the grammar made of a lifting which it did not understand."""
    last_turn = (rule for rule in book.in_force() + book.remarks() if rule.source.turn == book.now.turn - 1)
    return [r for r in last_turn if not (r.policies or r.locked) and bare(r.words) in bare(lifting)]


def _liftable(desk: Desk, liftings: Mapping[str, str]) -> list[Rule]:
    return [rule for rule in desk.book.in_force() if rule.id in liftings and not rule.locked]
