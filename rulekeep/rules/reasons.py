"""What a stopped agent is told: the rule, the user's words, and what to do next."""

from __future__ import annotations

from collections.abc import Sequence

from rulekeep.rules import policies as p
from rulekeep.rules.content import mask
from rulekeep.rules.decide import Objection, Verdict
from rulekeep.rules.effects import EFFECTS
from rulekeep.rules.grants import target_of
from rulekeep.rules.printable import printable
from rulekeep.rules.render import inert, quotation

_MOST_RULES = 5


def reason_for(objections: Sequence[Objection], verdict: Verdict) -> str:
    """The grounds, then the way on."""
    return f"{grounds_for(objections, verdict)} {_way_on(_deciding(objections, verdict)[0])}"


def grounds_for(objections: Sequence[Objection], verdict: Verdict) -> str:
    """One sentence for each rule that decided. They suit the user as well as the agent."""
    deciding = _deciding(objections, verdict)
    sentences = [_sentence(objection) for objection in deciding[:_MOST_RULES]]
    if len(deciding) > _MOST_RULES:
        sentences.append(f"{len(deciding) - _MOST_RULES} more rules object too.")
    return printable(" ".join(sentences))


def _deciding(objections: Sequence[Objection], verdict: Verdict) -> list[Objection]:
    return list({o.rule.id: o for o in reversed(objections) if o.verdict == verdict}.values())[::-1]


def _sentence(objection: Objection) -> str:
    rule, effect = objection.rule, objection.effect
    said = f"Rule {rule.id} says: {quotation(rule)}"
    if said.endswith('"') and said[-2].isalnum():  # A clause from the middle of a sentence.
        said += "."
    if effect is None:
        return f"{said} The reply breaks it: {objection.detail}."
    if isinstance(objection.policy, p.Halt):
        return f"{said} All work is halted."
    target = inert(mask(target_of(effect)), 120)
    certain = effect.certain and not (effect.unknown and not p.only_asks(objection.policy))
    doing = f"This call {'would' if certain else 'might'} {EFFECTS[effect.name]}"
    detail = f", and {objection.detail}" if objection.detail else ""
    return f"{said} {doing} ({target}){detail}." if target else f"{said} {doing}{detail}."


def _way_on(objection: Objection) -> str:
    policy = objection.policy
    if objection.effect is None:
        return "Write the reply again so that it follows the rules."
    if isinstance(policy, p.Halt):
        return "Run nothing more, and wait for the user."
    if isinstance(policy, p.Prerequisite):
        return "Run that step first, on its own or joined with &&, and then try again."
    if objection.verdict == "ask":
        return "Show the user what you want to do, and wait for their approval before you try again."
    if isinstance(policy, p.ContentPolicy):
        return "Change the text and try again."
    if isinstance(policy, p.ActionDeny | p.PathDeny) and policy.instead:
        return f"Use {printable(policy.instead)} instead."
    if objection.rule.is_hold:
        return "Say what you would do, and wait for the user's go-ahead."
    return "Do not try another way to the same end. Carry on without it, or tell the user what you need."
