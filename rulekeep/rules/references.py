"""Which rule the user means by "that rule", "the one about main" or "r3"."""

from __future__ import annotations

from collections.abc import Sequence

from rulekeep.rules.directives import Reference
from rulekeep.rules.matching import covers
from rulekeep.rules.policies import bound_actions
from rulekeep.rules.revisions import displaces
from rulekeep.rules.rule import Rule
from rulekeep.rules.words import occurs, words_of


def candidates(reference: Reference, rules: Sequence[Rule], focus: Sequence[str]) -> list[Rule]:
    """The rules that fit the reference best. Unless it is plural, more than one means it is ambiguous.

    `focus` holds the ids of the rules that were last stated, changed or enforced.
    """
    if reference.ids:
        wanted = {rule_id.casefold() for rule_id in reference.ids}
        return [rule for rule in rules if rule.id.casefold() in wanted]
    rules = [rule for rule in rules if not keyword_share(reference.sparing, rule)]
    if reference.policies or reference.keywords:
        fits = [(_fit(reference, rule), rule) for rule in rules]
        best = max((fit for fit, _ in fits), default=0)
        rules = [rule for fit, rule in fits if fit and (fit == best or reference.every)]
    elif reference.position is None and not (reference.every or reference.other):
        return [rule for rule in rules if rule.id in focus] or list(rules)
    if reference.position is not None:
        return list(rules[reference.position :][:1]) if -len(rules) <= reference.position else []
    return list(rules)


def is_plural(reference: Reference) -> bool:
    return reference.every or bool(reference.ids)


def keyword_share(keywords: Sequence[str], rule: Rule) -> float:
    """The share of the keywords that the rule's words or policies hold."""
    said = words_of(f"{rule.words} {rule.policy}")
    return sum(occurs(keyword, said) for keyword in keywords) / len(keywords) if keywords else 0


def _fit(reference: Reference, rule: Rule) -> float:
    pairs = [(meant, policy) for meant in reference.policies for policy in rule.policies]
    share = keyword_share(reference.keywords, rule)
    if any(displaces(meant, policy) for meant, policy in pairs):
        return 3 + share
    actions = [(a, b) for meant, policy in pairs for a in bound_actions(meant) for b in bound_actions(policy)]
    if any(covers(meant, own) or covers(own, meant) for meant, own in actions):
        return 1 + share
    # "The rule about pushing to develop" is not the one about pushing to main, for all the shared words.
    differs = any(a.effect == b.effect and a.where and b.where for a, b in actions)
    return share if share > 1 / 3 and (share == 1 or not differs) else 0
