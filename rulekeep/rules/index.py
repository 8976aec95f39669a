"""Rules filed by effect, and under it by program, path or other fact, so that a call meets only its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rulekeep.rules import policies as p
from rulekeep.rules.effects import EFFECTS, Effect, lineage
from rulekeep.rules.patterns import command_words, globs_in, patterns_of_kind, words_in
from rulekeep.rules.rule import Rule
from rulekeep.rules.sieve import PathPatterns, Sieve

_FACTS_WITH_FEW_VALUES = frozenset({"env", "medium", "method", "remote", "service", "verb", "via"})
_EDITS = p.Action(effect="file.write")


class Concern(NamedTuple):
    """A rule, and those effects of a call that it has to see."""

    rule: Rule
    effects: Sequence[Effect]


class RuleIndex:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = tuple(rules)
        shelves = defaultdict[str, _Shelf](_Shelf)
        for place, rule in enumerate(self.rules):
            for policy in rule.policies:
                for action in _noticed_by(policy):
                    shelves[action.effect].add(action, place)
        self._shelves = {
            name: [shelves[wide] for wide in lineage(name) if wide in shelves] for name in EFFECTS
        }
        self.unnoticed = frozenset(name for name, own in self._shelves.items() if not own)
        """The effects that concern none of the rules."""

    @cached_property
    def paths(self) -> PathPatterns:
        """What call analysis must look for beneath a folder that a call names."""
        policies = (policy for rule in self.rules for policy in rule.policies)
        return PathPatterns(path for policy in policies for path in p.watched_paths(policy))

    def concerns(self, effects: Sequence[Effect]) -> list[Concern]:
        """Every rule that may object to the call or need to remember it, in the rules' order."""
        met: dict[int, list[Effect]] = {}
        for effect in effects:
            if effect.name in self.unnoticed:
                continue
            places: set[int] = set()
            for shelf in self._shelves[effect.name]:
                places.update(shelf.find(effect))
            for place in places:
                met.setdefault(place, []).append(effect)
        if not met:
            return []
        return [
            Concern(self.rules[place], effects if _weighs_the_whole_call(self.rules[place]) else met[place])
            for place in sorted(met)
        ]


def _noticed_by(policy: p.Policy) -> Iterator[p.Action]:
    """The actions that the policy may stop, or has to remember."""
    yield from p.bound_actions(policy)
    if isinstance(policy, p.Halt):
        yield from (p.Action(effect=name) for name in EFFECTS if "harmless" not in lineage(name))
    elif isinstance(policy, p.Prerequisite):
        yield policy.needs
        if policy.freshness == "since last edit":
            yield _EDITS


def _weighs_the_whole_call(rule: Rule) -> bool:
    return any(isinstance(policy, p.Prerequisite) for policy in rule.policies)


class _Shelf:
    """The places of the rules on one effect. All selectors of an action must hold, so one can file it."""

    def __init__(self) -> None:
        self._unselective: list[int] = []
        self._by_fact = defaultdict[str, list[int]](list)
        self._sieves = defaultdict[str, Sieve[int]](Sieve)

    def add(self, action: p.Action, place: int) -> None:
        if not action.where:
            self._unselective.append(place)
            return
        selector = min(action.where, key=lambda selector: selector.fact in _FACTS_WITH_FEW_VALUES)
        fact, patterns = selector.fact, selector.values
        if fact == "kind":
            fact, patterns = "path", tuple(path for kind in patterns for path in patterns_of_kind(kind))
        self._by_fact[fact].append(place)
        for pattern in patterns:
            self._sieves[fact].add(globs_in(fact, pattern), place)

    def find(self, effect: Effect) -> list[int]:
        found = list(self._unselective)
        for fact, sieve in self._sieves.items():
            if fact in effect.unknown:
                found += self._by_fact[fact]
            elif fact == "command" and effect.command:
                found += sieve.sift(command_words(effect.command))
            elif fact in effect.facts:
                found += sieve.sift(words_in(fact, effect.facts[fact]))
        return found
