"""The decision: which rules object to a call, which grants excuse it, and what it leaves behind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Literal, assert_never

from rulekeep.rules import policies as p
from rulekeep.rules.content import find_forbidden, lacks_required, mask
from rulekeep.rules.effects import Effect, includes
from rulekeep.rules.grants import Grant, target_of
from rulekeep.rules.index import Concern
from rulekeep.rules.matching import Match, match, match_gate
from rulekeep.rules.printer import print_action
from rulekeep.rules.rule import Moment, Rule

Verdict = Literal["allow", "ask", "deny"]
STRICTNESS: tuple[Verdict, ...] = ("allow", "ask", "deny")
EDIT = "edit"
"""The key of the mark that a change to a file leaves."""
_PERIODS = {"hour": timedelta(hours=1), "day": timedelta(days=1)}


@dataclass(frozen=True, slots=True)
class Mark:
    """The trace of an earlier call that a prerequisite or a limit needs to remember."""

    key: str
    turn: int
    time: datetime
    target: str = ""
    amount: Decimal = Decimal(0)
    ok: bool | None = None
    """Whether the call succeeded; None until its result is known."""
    call_id: str = ""


@dataclass(frozen=True, slots=True)
class Situation:
    """Everything beside the rules and the effects that a decision depends on."""

    now: Moment
    marks: Sequence[Mark] = ()
    """Oldest first."""
    grants: Sequence[Grant] = ()
    fingerprint: str = ""


@dataclass(frozen=True, slots=True)
class Objection:
    rule: Rule
    policy: p.Policy
    effect: Effect | None
    """None if it objects to a reply."""
    verdict: Verdict
    detail: str = ""


@dataclass(frozen=True)
class Ruling:
    objections: Sequence[Objection] = ()
    """Those that no grant excuses."""
    excused: Sequence[Objection] = ()
    grants: Sequence[Grant] = ()
    """The grants as they are once the call is let through."""

    @cached_property
    def verdict(self) -> Verdict:
        return max((o.verdict for o in self.objections), key=STRICTNESS.index, default="allow")


def decide(concerns: Iterable[Concern], situation: Situation) -> Ruling:
    """The strictest objection that no grant excuses wins. With none, the call is allowed."""
    objections = [
        Objection(rule, policy, effect, _verdict(rule, policy, found), detail)
        for rule, effects in concerns
        if rule.in_force
        for policy in rule.policies
        for effect, found, detail in _breaches(rule, policy, effects, situation)
        if found
    ]
    excused: list[Objection] = []
    grants = []
    for grant in situation.grants:
        covered = [o for o in objections if o.effect and _excuses(grant, o.rule, o.effect, situation)]
        rest = (
            grant.spend([o.effect for o in covered if o.effect], situation.fingerprint) if covered else None
        )
        grants.append(rest or grant)
        if rest:
            excused += covered
            gone = set(map(id, covered))
            objections = [o for o in objections if id(o) not in gone]
    return Ruling(objections, excused, grants)


def _excuses(grant: Grant, rule: Rule, effect: Effect, situation: Situation) -> bool:
    live = rule.id in grant.rules and grant.is_live(situation.now.time)
    return live and grant.covers(effect, situation.fingerprint)


def _verdict(rule: Rule, policy: p.Policy, found: Match) -> Verdict:
    return "ask" if p.only_asks(policy) or found is Match.MAYBE or not rule.sure else "deny"


def _breaches(
    rule: Rule, policy: p.Policy, effects: Sequence[Effect], situation: Situation
) -> Iterator[tuple[Effect, Match, str]]:
    match policy:
        case p.ActionApproval() | p.ActionDeny() | p.PathDeny():
            yield from ((effect, match_gate(policy, effect), "") for effect in effects)
        case p.Halt():
            yield from ((effect, Match.of(not includes("harmless", effect.name)), "") for effect in effects)
        case p.ContentDeny() | p.ContentRequire():
            yield from _content_breaches(policy, effects)
        case p.Prerequisite():
            yield from _unprepared(policy, effects, situation)
        case p.Limit():
            yield from _over_limit(rule, policy, effects, situation)
        case p.ReplyShape() | p.ReplyLength() | p.ReplyText() | p.ReplyLanguage() | p.ReplyFeature():
            pass
        case _:
            assert_never(policy)


def _content_breaches(
    policy: p.ContentDeny | p.ContentRequire, effects: Sequence[Effect]
) -> Iterator[tuple[Effect, Match, str]]:
    for effect in effects:
        if not (found := max((match(action, effect) for action in policy.actions), default=Match.NO)):
            continue
        if isinstance(policy, p.ContentDeny) and (what := find_forbidden(policy, effect.text)):
            yield effect, found, f"it contains {what}"
        elif "text" in effect.unknown and not includes("file.write", effect.name):
            yield effect, Match.MAYBE, "its text cannot be seen"
        elif isinstance(policy, p.ContentRequire) and effect.text and lacks_required(policy, effect.text):
            yield effect, found, f"its text must be {policy.position} {' or '.join(map(repr, policy.texts))}"


def _unprepared(
    policy: p.Prerequisite, effects: Sequence[Effect], situation: Situation
) -> Iterator[tuple[Effect, Match, str]]:
    if policy.before is None:
        return
    needed = [effect for effect in effects if match(policy.needs, effect) is Match.YES]
    edits = [effect for effect in effects if _is_edit(effect) and effect.step not in {n.step for n in needed}]
    for effect in effects:
        if not (found := match(policy.before, effect)) or effect in needed:
            continue
        # Earlier commands of this very call count as history, if they must have succeeded by now.
        earlier = sorted(
            [(e.step, _mark(EDIT, e, situation.now)) for e in edits if e.step < effect.step]
            + [
                (e.step, replace(_mark(need_key(policy), e, situation.now), ok=True))
                for e in needed
                if e.step in effect.after
            ],
            key=lambda pair: pair[0],
        )
        marks = [*situation.marks, *(mark for _, mark in earlier)]
        if not is_prepared(policy, marks, situation.now, mask(target_of(effect))):
            yield effect, found, missing_step(policy)


def is_prepared(policy: p.Prerequisite, marks: Sequence[Mark], now: Moment, target: str = "") -> bool:
    """Whether the latest run of the needed step succeeded, and is fresh enough."""
    key = need_key(policy)
    for mark in reversed(marks):
        if mark.key == EDIT and policy.freshness == "since last edit":
            return False
        if mark.key != key or (policy.freshness == "each target" and mark.target != target):
            continue
        if mark.ok:
            return policy.freshness != "each turn" or mark.turn == now.turn
        if mark.ok is False and policy.freshness == "since last edit":
            return False
    return False


def missing_step(policy: p.Prerequisite) -> str:
    when = {"since last edit": " after the last edit", "each turn": " in this turn"}.get(policy.freshness, "")
    return f"`{print_action(policy.needs)}` must succeed first{when}"


def _over_limit(
    rule: Rule, policy: p.Limit, effects: Sequence[Effect], situation: Situation
) -> Iterator[tuple[Effect, Match, str]]:
    key, now = _limit_key(rule, policy), situation.now
    marks = [mark for mark in situation.marks if mark.key == key and _in_period(mark, policy.per, now)]
    used = sum(mark.amount if policy.total else 1 for mark in marks)
    counted = _counted(policy, effects)
    wanted = sum(_spent(effect) if policy.total else 1 for effect in counted)
    unpriced = policy.total and any(effect.amount is None for effect in counted)
    breach = Match.YES if used + wanted > policy.most else Match.MAYBE if unpriced else Match.NO
    for effect in counted:
        detail = f"{used} of {policy.most} per {policy.per} are used"
        yield effect, min(breach, match(policy.action, effect)), detail


def _counted(policy: p.Limit, effects: Sequence[Effect]) -> list[Effect]:
    """A count takes one effect of each command, so that a mail to three people is one mail."""
    matching = [effect for effect in effects if match(policy.action, effect)]
    return matching if policy.total else list({effect.step: effect for effect in matching}.values())


def _in_period(mark: Mark, period: p.Period, now: Moment) -> bool:
    if period == "turn":
        return mark.turn == now.turn
    return period == "session" or mark.time > now.time - _PERIODS[period]


def marks_left(rules: Sequence[Rule], effects: Sequence[Effect], now: Moment) -> list[Mark]:
    """What must be remembered of a call that is let through: nothing, unless a rule will ask."""
    policies = [(rule, policy) for rule in rules if rule.in_force for policy in rule.policies]
    needs = {need_key(policy): policy for _, policy in policies if isinstance(policy, p.Prerequisite)}
    marks = [
        (effect.step, 1, _mark(key, effect, now))
        for key, policy in needs.items()
        for effect in effects
        if effect.decisive and match(policy.needs, effect) is Match.YES
    ]
    if any(
        policy.freshness == "since last edit" for _, policy in policies if isinstance(policy, p.Prerequisite)
    ):
        # What the needed step itself writes, such as its log, does not make it stale.
        edits = {effect.step for effect in effects if _is_edit(effect)}
        marks += [(step, 0, Mark(EDIT, now.turn, now.time, ok=True)) for step in edits]
    for rule, policy in policies:
        if isinstance(policy, p.Limit):
            marks += [(e.step, 1, _mark(_limit_key(rule, policy), e, now)) for e in _counted(policy, effects)]
    return [mark for *_, mark in sorted(marks, key=lambda entry: entry[:2])]


def need_key(policy: p.Prerequisite) -> str:
    return print_action(policy.needs)


def _limit_key(rule: Rule, policy: p.Limit) -> str:
    return f"{rule.id} {policy.action.effect} {policy.per}{' total' * policy.total}"


def _is_edit(effect: Effect) -> bool:
    outside = effect.facts.get("path", ("",))[0].startswith("../")
    return includes("file.write", effect.name) and not outside


def _spent(effect: Effect) -> Decimal:
    """A negative amount makes no room under a limit."""
    return abs(effect.amount or Decimal(0))


def _mark(key: str, effect: Effect, now: Moment) -> Mark:
    return Mark(key, now.turn, now.time, mask(target_of(effect)), _spent(effect))
