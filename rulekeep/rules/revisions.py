"""Rewriting a policy: narrower, wider, with an exception, with another number or another verdict.

Each function returns the policy unchanged if the change does not apply to it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import assert_never

from pydantic import ValidationError

from rulekeep.rules import directives as d
from rulekeep.rules import policies as p
from rulekeep.rules.effects import facts_of, includes
from rulekeep.rules.matching import covers, overlap, selectors_cover

_PLACES = ("path", "kind")
_LOOK_ALIKE = {("path", "branch"), ("branch", "path"), ("host", "path"), ("path", "host"), ("path", "table")}
"""What a name was taken for, and what it may be instead: `release/v2` can be a folder or a branch."""


def rewritten(policy: p.Policy, said: d.Rewriting) -> Sequence[p.Policy | None]:
    """What takes the policy's place. None stands for one that would stop nothing."""
    match said:
        case d.Narrow():
            return [narrow(policy, said.where, said.bound)]
        case d.Widen() if said.instead_of:
            return [retarget(policy, said.instead_of, said.where)]
        case d.Widen():
            return widen(policy, said.where, said.actions)
        case d.Generalise():
            return [generalise(policy, said.facts)]
        case d.Except():
            return [exclude(policy, said.where)]
        case d.Unexcept():
            return [reclaim(policy, said.where)]
        case d.Retune():
            return [retune(policy, said.number)]
        case d.Reweigh():
            return [reweigh(policy, ask=said.ask)]
        case _:
            assert_never(said)


def regate(gate: p.AnyGate, action: p.Action, unless: tuple[p.Action, ...]) -> p.AnyGate:
    """The gate with another action and exceptions, as whichever type then fits."""
    fitting = tuple(e for e in dict.fromkeys(unless) if p.fits_as_exception(e, action))
    if isinstance(gate, p.ActionApproval):
        return gate.but(action=action, unless=fitting)
    return p.deny(action, fitting, gate.instead)


def _with_actions(policy: p.Policy, change: Callable[[p.Action], p.Action]) -> p.Policy:
    match policy:
        case p.ActionApproval() | p.ActionDeny() | p.PathDeny():
            return regate(policy, change(policy.action), policy.unless)
        case p.Limit():
            return policy.but(action=change(policy.action))
        case p.ContentPolicy():
            return policy.but(actions=tuple(map(change, policy.actions)))
        case p.Prerequisite(before=p.Action() as before) if change(before) != policy.needs:
            return policy.but(before=change(before))
    return policy


def _fitted(action: p.Action, where: tuple[p.Selector, ...]) -> Iterator[p.Selector]:
    """The selectors as they apply to the action. A bare name takes the fact that the action selects by."""
    own = [s.fact for s in action.where if s.fact not in ("medium", "via")]
    known = facts_of(action.effect)
    guess = next(iter([*own, *(fact for fact in ("branch", "table", "path", "to") if fact in known)]), "name")
    guess = "path" if guess == "kind" else guess
    for selector in where:
        if selector.fact == "env" and "branch" in known and action.effect.startswith("git."):
            yield selector.but(fact="branch")
        elif selector.fact != "name" and selector.fact in known:
            yield selector
        elif selector.fact == "host" and "to" in known:
            yield p.Selector(fact="to", values=tuple(f"*@{host}" for host in selector.values))
        elif guess in known and (selector.fact == "name" or (selector.fact, guess) in _LOOK_ALIKE):
            with suppress(ValidationError):
                yield selector.but(fact=guess)


def _set(action: p.Action, selector: p.Selector) -> p.Action:
    others = (s for s in action.where if s.fact != selector.fact)
    return action.but(where=(*others, selector))


def aimed(action: p.Action, where: tuple[p.Selector, ...]) -> p.Action:
    """The action on the targets that `where` selects, in place of its own."""
    for selector in _fitted(action, where):
        action = _set(action, selector)
    return action


def narrow(policy: p.Policy, where: tuple[p.Selector, ...], bound: p.Bound | None = None) -> p.Policy | None:
    """The policy for only those of its targets that `where` selects, or None if they are all excepted."""

    def narrowed(action: p.Action) -> p.Action:
        for selector in _fitted(action, where):
            candidate = _set(action, selector)
            if not selectors_cover(action, candidate):
                candidate = _set(action, selector.but(values=_beneath(action, selector)))
            if selectors_cover(action, candidate):
                action = candidate
        return action.but(bound=bound) if bound and "amount" in facts_of(action.effect) else action

    if isinstance(policy, p.Gate) and any(covers(other, narrowed(policy.action)) for other in policy.unless):
        return None
    return _with_actions(policy, narrowed)


def _beneath(action: p.Action, selector: p.Selector) -> tuple[str, ...]:
    """After a rule on `src/`, "only billing" means `src/**/billing`."""
    if selector.fact != "path" or not action.values("path"):
        return selector.values
    folders = [path.removesuffix("**").rstrip("/") for path in action.values("path") if not _is_file(path)]
    pairs = ((f, name) for f in folders for name in selector.values if _top(name) != _top(f))
    beneath = (f"{folder}/**/{name.removeprefix('**/')}" for folder, name in pairs)
    return tuple(beneath) or selector.values


def _top(path: str) -> str:
    """Paths with the same top folder stand side by side: `api/v1` is not beneath `api/v2`."""
    return path.partition("/")[0]


def _is_file(path: str) -> bool:
    return "." in path.rpartition("/")[2][1:]


def widen(policy: p.Policy, where: tuple[p.Selector, ...], actions: tuple[p.Action, ...]) -> list[p.Policy]:
    """The policy extended to more targets, followed by its like for each further action."""

    def extended(action: p.Action) -> p.Action:
        for selector in _fitted(action, where):
            if known := action.values(selector.fact):
                action = _set(action, selector.but(values=tuple(dict.fromkeys(known + selector.values))))
        return action

    def moved(action: p.Action) -> p.Action:
        """A path cannot join a `kind` selector, nor a kind a `path`: that takes a second policy."""
        places = [s for s in _fitted(action, where) if s.fact in _PLACES and not action.values(s.fact)]
        if not (places and action.names_files):
            return action
        return action.but(where=(*(s for s in action.where if s.fact not in _PLACES), places[0]))

    widened = [_with_actions(policy, extended), _with_actions(policy, moved)]
    likes = [_with_actions(policy, _becoming(other)) for other in actions]
    return list(dict.fromkeys([widened[0], *(new for new in widened[1:] + likes if new != policy)]))


def generalise(policy: p.Policy, facts: tuple[str, ...]) -> p.Policy:
    """The policy for every value of these facts."""
    return _with_actions(policy, lambda a: a.but(where=tuple(s for s in a.where if s.fact not in facts)))


def retarget(policy: p.Policy, old: tuple[p.Selector, ...], new: tuple[p.Selector, ...]) -> p.Policy:
    """The policy on the `new` targets, if the `old` ones are exactly its own."""

    def retargeted(action: p.Action) -> p.Action:
        own = any(_fitted(action, old)) and equivalent(aimed(action, old), action)
        return aimed(action, new) if own else action

    return _with_actions(policy, retargeted)


def _becoming(other: p.Action) -> Callable[[p.Action], p.Action]:
    """ "That goes for merging too" keeps the rule's targets unless it names its own."""

    def become(action: p.Action) -> p.Action:
        inherited = tuple(s for s in action.where if s.fact in facts_of(other.effect))
        return other if other.where else other.but(where=inherited)

    return become


def exclude(policy: p.Policy, where: tuple[p.Selector, ...]) -> p.Policy | None:
    """The policy without the targets that `where` selects, or None if it has no others."""
    if not isinstance(policy, p.AnyGate):
        return policy
    selectors = {selector.fact: selector for selector in _fitted(policy.action, where)}
    if not selectors:
        return policy
    return carve(policy, p.Action(effect=policy.action.effect, where=tuple(selectors.values())))


def reclaim(policy: p.Policy, where: tuple[p.Selector, ...]) -> p.Policy:
    """The policy without its exceptions for the targets that `where` selects."""
    if not isinstance(policy, p.AnyGate):
        return policy
    kept = tuple(exception for exception in policy.unless if not overlap(aimed(exception, where), exception))
    return regate(policy, policy.action, kept)


def carve(gate: p.AnyGate, allowed: p.Action) -> p.AnyGate | None:
    """The gate that lets `allowed` through, or None if it would then stop nothing."""
    action = gate.action
    if covers(allowed, action):
        return None
    if any(covers(exception, allowed) for exception in gate.unless):
        return gate
    if includes(allowed.effect, action.effect):
        for selector in action.where:
            rest = tuple(v for v in selector.values if v not in allowed.values(selector.fact))
            gone = tuple(v for v in selector.values if v not in rest)
            if rest and gone and covers(allowed, _set(action, selector.but(values=gone))):
                return regate(gate, _set(action, selector.but(values=rest)), gate.unless)
    return regate(gate, action, (*gate.unless, allowed))


def retune(policy: p.Policy, number: Decimal) -> p.Policy:
    """The policy with another count, length or amount."""

    def rebound(action: p.Action) -> p.Action:
        return action.but(bound=action.bound.but(amount=number)) if action.bound else action

    match policy:
        case p.Limit():
            return policy.but(most=int(number))
        case p.ReplyLength() if number >= 1:
            return policy.but(count=int(number))
        case p.ActionApproval() | p.ActionDeny() | p.PathDeny():
            return regate(policy, rebound(policy.action), tuple(map(rebound, policy.unless)))
    return policy


def reweigh(policy: p.Policy, *, ask: bool) -> p.Policy:
    """The policy asking instead of denying, or the reverse."""
    match policy:
        case p.ActionDeny() | p.PathDeny() if ask:
            return p.ActionApproval(action=policy.action, unless=policy.unless)
        case p.ActionApproval() if not ask:
            return p.deny(policy.action, policy.unless)
        case p.ContentDeny() if policy.actions:
            return policy.but(ask=ask)
    return policy


def rephrases(new: p.Policy, old: p.Policy) -> bool:
    """`displaces`, as people talk: the same rule said again with another amount or other exceptions."""
    if not (isinstance(new, p.Gate) and isinstance(old, p.Gate)):
        return displaces(new, old)
    same_verdict = p.only_asks(new) == p.only_asks(old)
    retuned = same_verdict and new.action.bound is not None and old.action.bound is not None
    action = new.action.but(bound=old.action.bound) if retuned else new.action
    return displaces(new, old) or (same_verdict and equivalent(action, old.action))


def displaces(new: p.Policy, old: p.Policy) -> bool:
    """Whether `new` has the same effect and selectors as `old`, or reverses it."""
    match new, old:
        case p.Gate(), p.Gate():
            same = equivalent(new.action, old.action) and set(new.unless) <= set(old.unless)
            return same or _prefers(new, old)
        case p.Limit(), p.Limit():
            return equivalent(new.action, old.action) and (new.per, new.total) == (old.per, old.total)
        case p.Prerequisite(), p.Prerequisite():
            return (new.needs, new.before) == (old.needs, old.before)
        case p.ContentRequire(), p.ContentRequire():
            return new.position != "containing" and new.but(texts=old.texts) == old
        case _:
            return new == old or _contradicts(new, old) or _contradicts(old, new)


def equivalent(one: p.Action, other: p.Action) -> bool:
    return covers(one, other) and covers(other, one)


def _prefers(new: p.Policy, old: p.Policy) -> bool:
    """ "Use npm, not yarn" reverses "never use npm"."""
    if not (isinstance(new, p.ActionDeny) and isinstance(old, p.ActionDeny)):
        return False
    banned = old.action.values("command")
    bans_the_way_out = bool(old.instead) and old.instead in new.action.values("command")
    return bans_the_way_out or (new.instead in banned and (len(banned) == 1 or bool(old.instead)))


def _contradicts(one: p.Policy, other: p.Policy) -> bool:
    """Whether two output formats take the same place, so that only the later can be meant."""
    match one, other:
        case p.ReplyLanguage(), p.ReplyLanguage():
            return True
        case p.ReplyShape(), p.ReplyShape():
            return one.shape.endswith("case") == other.shape.endswith("case")
        case p.ReplyLength(), p.ReplyLength():
            overlap = one.bound == other.bound or "exactly" in (one.bound, other.bound)
            crossed = (one.bound, other.bound) == ("min", "max") and one.count > other.count
            return (one.unit, one.per) == (other.unit, other.per) and (overlap or crossed)
        case p.ReplyText(position="starts" | "ends"), p.ReplyText():
            return one.position == other.position
        case p.ReplyFeature(), p.ReplyFeature():
            return one.feature == other.feature
        case p.ReplyShape(), p.ReplyFeature(wanted=False):
            return other.feature.startswith(one.shape) and other.feature != "code comments"
    return False
