"""What "you can X" does to the rules: lift one, make an exception, pause one, or grant X once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from rulekeep.rules import lifecycle
from rulekeep.rules import policies as p
from rulekeep.rules.conversation import Desk
from rulekeep.rules.directives import Permit
from rulekeep.rules.effects import facts_of, includes
from rulekeep.rules.grants import is_pinned, names_target
from rulekeep.rules.matching import covers, overlap, selectors_cover
from rulekeep.rules.references import candidates, keyword_share
from rulekeep.rules.revisions import carve, displaces
from rulekeep.rules.rule import Rule, Scope
from rulekeep.rules.words import occurs, words_of

_ONE_IN_SPEECH = (
    {"change", "file.write", "file.modify"},
    {"package.install", "package.add", "package.change"},
    {"net.request", "net.login"},
    {"db.write", "db.access"},
    {"message.send", "message.access"},
    {"payment", "payment.purchase"},
)
"""Effects that people do not tell apart when they take a rule back."""


class Fit(IntEnum):
    """How well a permission answers a policy."""

    NONE = 0
    PART = 1
    """It permits a part of what the policy stops."""
    LOOSE = 2
    """It says less than the rule did, but seems to mean it."""
    EXACT = 3


@dataclass(frozen=True, slots=True)
class _Hit:
    rule: Rule
    policy: p.Policy | None
    """None if the permission answers the rule's words as a whole."""
    fit: Fit
    action: p.Action | None = None


def permit(desk: Desk, said: Permit, only: Rule | None = None) -> bool:
    """Apply the permission to the rules that it answers, or `only` to one. Returns whether it met any."""
    book = desk.book
    rules = (
        [only] if only else [rule for rule in book.in_force() + book.remarks() if not book.has_changed(rule)]
    )
    hits = [hit for meant in said.what.policies for hit in _hits(desk, said, meant, rules)]
    if only and not any(isinstance(policy, p.Gate) for policy in only.policies):
        hits = [_Hit(only, None, Fit.LOOSE)]
    hits = hits or list(_hits_by_words(desk, said, rules))
    for hit in hits:
        rule = book.get(hit.rule.id)
        assert rule is not None
        if rule.status == "active":
            _apply(desk, said, rule, hit)
    remarks = [
        r for r in book.remarks() if not book.has_changed(r) and keyword_share(said.what.keywords, r) >= 0.5
    ]
    for remark in remarks if said.lasting is not False else ():
        lifecycle.lift(book, remark, said.words)
    return bool(hits or remarks)


def _hits(desk: Desk, said: Permit, meant: p.Policy, rules: list[Rule]) -> list[_Hit]:
    """An exact fit is lifted alone: "you can push to main" leaves "ask before pushing" as it is."""
    action = meant.action if isinstance(meant, p.Gate) else None
    hits = [
        _Hit(rule, policy, fit, action)
        for rule in rules
        for policy in rule.policies
        if not (said.asking and isinstance(policy, p.Gate) and not _asks(rule, policy))
        if (fit := _fit(desk, said, meant, rule, policy))
    ]
    best = max((hit.fit for hit in hits), default=Fit.NONE)
    chosen = [hit for hit in hits if hit.fit is best]
    if best is Fit.LOOSE and len({hit.rule.id for hit in chosen}) > 1:
        desk.tell("ambiguous", said.words, dict.fromkeys(hit.rule for hit in chosen))
        return []
    if said.lasting is False or said.asking:
        chosen += [hit for hit in hits if hit.fit is Fit.PART and hit not in chosen]
    return chosen


def _asks(rule: Rule, policy: p.Policy) -> bool:
    return p.only_asks(policy) or not rule.sure


def _fit(desk: Desk, said: Permit, meant: p.Policy, rule: Rule, policy: p.Policy) -> Fit:
    match meant, policy:
        case p.Gate(), p.Gate():
            return _gate_fit(desk, said, meant, rule, policy)
        case p.ContentDeny(), p.ContentDeny():
            same_text = any(occurs(a, words_of(b)) or a == b for a in meant.texts for b in policy.texts)
            return Fit.EXACT if same_text or (meant.content and meant.content == policy.content) else Fit.NONE
        case p.Prerequisite(), p.Prerequisite():
            befores = meant.before is None or policy.before is None or overlap(meant.before, policy.before)
            return Fit.EXACT if befores and _is_step(meant.needs, policy.needs) else Fit.NONE
    return Fit.EXACT if displaces(meant, policy) else Fit.NONE


def _is_step(meant: p.Action, needed: p.Action) -> bool:
    """Whether the waived step is the needed one. "The tests" are `pytest`, and "linting" is `make lint`."""
    kind = meant.effect.partition(".")[0]
    by_kind = not meant.where and any(kind in command for command in needed.values("command"))
    return by_kind or overlap(meant, needed)


def _gate_fit(desk: Desk, said: Permit, meant: p.Gate, rule: Rule, gate: p.Gate) -> Fit:
    allowed, stopped = meant.action, gate.action
    if stopped.values("channel") and all(selector.fact == "medium" for selector in allowed.where):
        allowed = allowed.but(where=())  # To post is all that one does in a channel.
    whole_effect = _speaks_of(allowed, stopped)
    if whole_effect and selectors_cover(allowed, stopped) and selectors_cover(stopped, allowed):
        return Fit.EXACT
    if whole_effect and selectors_cover(allowed, stopped):
        return Fit.LOOSE if allowed.where or allowed.bound or _means(desk, said, rule) else Fit.NONE
    if not overlap(allowed, stopped) or not (whole_effect or includes(stopped.effect, allowed.effect)):
        return Fit.NONE
    # The rule's medium or service goes without saying, but its targets must include the permitted ones.
    targets = stopped.but(where=tuple(s for s in stopped.where if s.fact not in ("medium", "service")))
    if selectors_cover(targets, allowed) or (allowed.bound and stopped.bound):
        return Fit.PART
    return Fit.PART if allowed.where and _means(desk, said, rule) else Fit.NONE


def _speaks_of(allowed: p.Action, stopped: p.Action) -> bool:
    """Whether permitting the one effect permits the other. "You can push" is no leave to force-push."""
    effects = {allowed.effect, stopped.effect}
    if len(effects) == 1 or any(effects <= group for group in _ONE_IN_SPEECH):
        return True
    wide = allowed.effect == "delete" or (allowed.names_files and allowed.effect != "file.write")
    same_files = allowed.names_files and stopped.names_files
    return (wide or same_files) and includes(allowed.effect, stopped.effect)


def _means(desk: Desk, said: Permit, rule: Rule) -> bool:
    """Whether a permission that leaves out the rule's target can only be about that rule."""
    if said.asking or _names_target(said, rule):
        return True
    nothing_foreign = not said.what.keywords or keyword_share(said.what.keywords, rule) == 1
    return nothing_foreign and (desk.has_stopped(rule) or said.lasting is True)


def _names_target(said: Permit, rule: Rule) -> bool:
    actions = (action for policy in rule.policies for action in p.bound_actions(policy))
    targets = words_of(" ".join(value for a in actions for s in a.where for value in s.values))
    return any(occurs(keyword, targets) for keyword in said.what.keywords)


def _hits_by_words(desk: Desk, said: Permit, rules: list[Rule]) -> Iterator[_Hit]:
    """With no policy to go by, a permission lifts the one rule whose words it repeats."""
    if any(notice.kind == "ambiguous" and notice.words == said.words for notice in desk.notices):
        return
    eligible = [rule for rule in rules if rule.tier != "remark" and _words_may_lift(desk, said, rule)]
    found = candidates(said.what, eligible, desk.conversation.focus)
    if len(found) > 1 and not said.what.every:
        desk.tell("ambiguous", said.words, found)
    else:
        yield from (_Hit(rule, None, Fit.LOOSE) for rule in found)


def _words_may_lift(desk: Desk, said: Permit, rule: Rule) -> bool:
    allowed = [action for meant in said.what.policies for action in p.bound_actions(meant)]
    gates = [policy for policy in rule.policies if isinstance(policy, p.Gate)]
    if said.asking and gates and not any(_asks(rule, gate) for gate in gates):
        return False
    if not said.what.keywords:
        return not said.what.policies and (desk.has_stopped(rule) or said.lasting is True or said.what.every)
    share = keyword_share(said.what.keywords, rule)
    if not gates:
        ordered = any(isinstance(policy, p.Prerequisite) for policy in rule.policies)
        return share >= 0.5 and not (allowed and ordered) and not any(a.where and share < 1 for a in allowed)
    if not allowed and len({gate.action.effect for gate in gates}) > 1:
        return False  # "Reading them is fine" may be about one half of "don't read or edit them".
    if allowed:
        # Only a rule on a named program is left: "you can log in" after "no ssh".
        return _names_target(said, rule) and all(
            g.action.effect == "run" and not a.where for g in gates for a in allowed
        )
    return share == 1 or (share > 0.5 and (said.lasting is True or said.asking))


def _apply(desk: Desk, said: Permit, rule: Rule, hit: _Hit) -> None:
    book = desk.book
    policies = [hit.policy] if hit.policy else rule.policies
    actions = [action for policy in policies for action in p.bound_actions(policy)]
    if hit.action and hit.fit is Fit.PART:
        actions = [hit.action]
    actions = _stopped_actions(desk, said, rule, actions) or actions
    asks = bool(policies) and all(map(p.only_asks, policies))
    answers_call = asks and not said.asking and desk.has_stopped(rule)
    once = said.lasting is False or (said.lasting is None and answers_call and not rule.is_hold)
    for_one_item = rule.is_hold and hit.fit is Fit.PART and not said.lasting

    if rule.locked and not (once and (asks or (actions and not rule.is_operators))):
        desk.tell("locked", said.words, [rule])
    elif (once or for_one_item) and actions:
        named = len(hit.action.values("path")) if hit.action else 0
        desk.grant(said.words, [rule], actions, uses=max(said.uses, named) if once else None)
    elif once:
        lifecycle.suspend(book, rule, Scope(last_turn=book.now.turn), said.words)
    elif hit.fit is Fit.PART and hit.action and isinstance(hit.policy, p.AnyGate):
        _make_exception(desk, said, rule, hit.policy, hit.action)
    elif rest := [policy for policy in rule.policies if hit.policy and not _falls_with(policy, hit.policy)]:
        _loosen(desk, said, rule, rest)
    elif said.scope:
        lifecycle.suspend(book, rule, said.scope, said.words)
    else:
        lifecycle.lift(book, rule, said.words, "expired" if rule.is_hold else "revoked")


def _stopped_actions(desk: Desk, said: Permit, rule: Rule, permitted: list[p.Action]) -> list[p.Action]:
    """Those of the call that the rule has just stopped, if the words name nothing or that call's target."""
    held = [call.actions for call in desk.open_calls() if rule.id in call.rules]
    if not said.what.keywords:
        return list(held[-1]) if held else []
    if said.uses > 1 or any(map(is_pinned, permitted)):
        return []
    return [action for actions in held for action in actions if names_target(said.words, action)]


def _falls_with(policy: p.Policy, lifted: p.Policy) -> bool:
    """A lifted policy takes with it those of its rule that only spell out a part of it."""
    if isinstance(policy, p.Gate) and isinstance(lifted, p.Gate):
        return covers(lifted.action, policy.action)
    return policy == lifted


def _make_exception(desk: Desk, said: Permit, rule: Rule, gate: p.AnyGate, allowed: p.Action) -> None:
    current = next((q for q in rule.policies if isinstance(q, p.AnyGate) and q.action == gate.action), None)
    if current is None:
        return
    if _speaks_of(allowed, gate.action):
        known = facts_of(gate.action.effect)
        if all(selector.fact in known for selector in allowed.where):
            allowed = allowed.but(effect=gate.action.effect)
    carved = carve(current, allowed)
    policies = [carved if policy == current else policy for policy in rule.policies]
    if rest := [policy for policy in policies if policy is not None]:
        if tuple(rest) != rule.policies:
            _loosen(desk, said, rule, rest)
    else:
        lifecycle.lift(desk.book, rule, said.words)


def _loosen(desk: Desk, said: Permit, rule: Rule, policies: list[p.Policy]) -> None:
    """For a limited time, the looser rule stands in for the suspended one and then expires."""
    if said.scope is None:
        lifecycle.revise(desk.book, rule, "excepted", policies, said.words)
        return
    lifecycle.suspend(desk.book, rule, said.scope, said.words)
    stand_in = desk.book.create(rule.but(scope=said.scope))
    lifecycle.revise(desk.book, stand_in, "excepted", policies, said.words)
