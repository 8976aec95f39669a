"""Vetting a quote and a policy. `rules.proposals` then holds the result against the rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rulekeep.errors import UsageError
from rulekeep.grammar.language import parse_rule
from rulekeep.grammar.model.quotes import locate
from rulekeep.rules import policies as p
from rulekeep.rules.content import HIDDEN, mask
from rulekeep.rules.conversation import Turn
from rulekeep.rules.printer import quote as quoted
from rulekeep.rules.proposals import Proposal
from rulekeep.rules.rule import Draft, Moment
from rulekeep.rules.words import bare

_LONGEST_POLICY = 400


def vet(quote: str, policy: str | None, turns: Sequence[Turn], now: Moment) -> Proposal:
    """The rule that the quote and the policy make. Each refusal says how to mend the proposal."""
    turn, spans = locate(quote, turns)
    quote = mask(quote)
    if any(words in bare(quote) or bare(quote) in words for words in turn.loosening):
        raise UsageError("those words permit something or lift a rule; quote only words that restrict you")
    if policy is None or not policy.strip():
        return Proposal(quote, turn, Draft(spans=spans, category="preference"))
    draft = _parse(policy, now).but(spans=spans, sure=False)
    for text in _repeated_texts(draft):
        if text.casefold() not in draft.words.casefold():
            raise UsageError(
                f"{quoted(text)} would be repeated as the user's wish, but the quoted sentence does not "
                "hold it; leave it out, or name the step by its effect, such as test.run"
            )
    return Proposal(quote, turn, draft)


def _parse(policy: str, now: Moment) -> Draft:
    if len(policy) > _LONGEST_POLICY:
        raise UsageError(f"the policy exceeds {_LONGEST_POLICY} characters; propose one rule at a time")
    if HIDDEN in mask(policy):
        raise UsageError("the policy holds a secret; name its class instead, as in deny secrets in calls")
    draft = parse_rule(policy, now)
    if draft.words != draft.policy:
        raise UsageError(
            'the rule\'s words are the quote; drop "because", and for a reminder give no policy at all'
        )
    if draft.scope.reach != "session":
        raise UsageError(f'only the user keeps a rule for later sessions; drop "for {draft.scope.reach}"')
    if p.Halt() in draft.policies:
        # Any instruction ends a halt, and would take the quoted reminder with it.
        raise UsageError('a halt cannot be proposed; for a pause, write deny change until "go-ahead"')
    return draft


def _repeated_texts(draft: Draft) -> Iterator[str]:
    """The free texts that a receipt or the reason for a stop would tell someone to act on."""
    yield draft.scope.condition
    for policy in draft.policies:
        match policy:
            case p.ActionDeny() | p.PathDeny():
                yield policy.instead
            case p.ContentRequire() | p.ReplyText():
                yield from policy.texts
            case p.Prerequisite():
                free = (
                    selector for selector in policy.needs.where if selector.fact not in ("kind", "medium")
                )
                yield from (value.strip("*/") for selector in free for value in selector.values)
