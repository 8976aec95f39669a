"""Whether an action describes an effect, and whether one action covers another."""

from __future__ import annotations

import operator
from decimal import Decimal
from enum import IntEnum

from rulekeep.rules.effects import Effect, includes, related
from rulekeep.rules.patterns import command_matches, value_matches
from rulekeep.rules.policies import Action, Bound, Gate, Selector
from rulekeep.rules.sieve import is_of_kind

_COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Match(IntEnum):
    """Three-valued truth: `min` is "and", `max` is "or"."""

    NO = 0
    MAYBE = 1
    YES = 2

    @classmethod
    def of(cls, holds: bool) -> Match:
        return cls.YES if holds else cls.NO

    def negated(self) -> Match:
        return Match(Match.YES - self)


def match(action: Action, effect: Effect) -> Match:
    """Whether the call has an effect that the action describes."""
    return min(_describes(action, effect), Match.YES if effect.certain else Match.MAYBE)


def match_gate(gate: Gate, effect: Effect) -> Match:
    """Whether the effect is the gate's action and none of its exceptions."""
    if not (found := match(gate.action, effect)):
        return found
    excepted = max((_describes(exception, effect) for exception in gate.unless), default=Match.NO)
    return min(found, excepted.negated())


def _describes(action: Action, effect: Effect) -> Match:
    if not includes(action.effect, effect.name):
        return Match.NO
    selected = min((_selects(selector, effect) for selector in action.where), default=Match.YES)
    if action.bound is None:
        return selected
    if effect.amount is None:
        return min(selected, Match.MAYBE if "amount" in effect.unknown else Match.NO)
    return min(selected, Match.of(_within(action.bound, effect.amount)))


def _selects(selector: Selector, effect: Effect) -> Match:
    fact = "path" if selector.fact == "kind" else selector.fact
    spellings = effect.facts.get(fact, ())
    if selector.fact == "kind":
        found = any(is_of_kind(kind, spellings) for kind in selector.values)
    elif fact == "command" and effect.command:
        found = any(command_matches(pattern, effect.command) for pattern in selector.values)
    else:
        found = any(value_matches(fact, pattern, value) for pattern in selector.values for value in spellings)
    return Match.MAYBE if not found and fact in effect.unknown else Match.of(found)


def _within(bound: Bound, amount: Decimal) -> bool:
    return bool(_COMPARISONS[bound.comparison](amount, bound.amount))


def covers(wide: Action, narrow: Action) -> bool:
    """Whether, as far as the patterns show, everything `narrow` describes is also `wide`."""
    return includes(wide.effect, narrow.effect) and selectors_cover(wide, narrow)


def overlap(one: Action, other: Action) -> bool:
    """Whether the two may speak of the same effect: nothing that both say about it disagrees."""
    if not related(one.effect, other.effect):
        return False
    for ours, theirs in ((one, other), (other, one)):
        for selector in ours.where:
            if selector.fact == "kind" and theirs.values("path") and not _selector_covers(selector, theirs):
                return False
    return all(
        any(_meet(selector.fact, a, b) for a in selector.values for b in other.values(selector.fact))
        for selector in one.where
        if other.values(selector.fact)
    )


def _meet(fact: str, one: str, other: str) -> bool:
    if fact == "to" and ("@" in one) != ("@" in other):
        return one.partition("@")[0].casefold() == other.partition("@")[0].casefold()
    return pattern_covers(fact, one, other) or pattern_covers(fact, other, one)


def selectors_cover(wide: Action, narrow: Action) -> bool:
    """`covers`, leaving the effects' names aside."""
    return _bound_covers(wide.bound, narrow.bound) and all(_selector_covers(s, narrow) for s in wide.where)


def _selector_covers(wide: Selector, narrow: Action) -> bool:
    if wide.fact == "kind" and (paths := narrow.values("path")):
        return all(any(is_of_kind(kind, [path]) for kind in wide.values) for path in paths)
    values = narrow.values(wide.fact)
    return bool(values) and all(any(pattern_covers(wide.fact, w, v) for w in wide.values) for v in values)


def pattern_covers(fact: str, wide: str, narrow: str) -> bool:
    return wide == narrow or value_matches(fact, wide, narrow.removeprefix("**/"))


def _bound_covers(wide: Bound | None, narrow: Bound | None) -> bool:
    if wide is None or wide == narrow:
        return True
    return narrow is not None and wide.comparison[0] == narrow.comparison[0] and _within(wide, narrow.amount)
