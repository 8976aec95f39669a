"""Checking one call at a desk: deciding, spending grants and limits, and logging a stop."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from rulekeep.engine.analysis.world import Call
from rulekeep.engine.causes import cause_of
from rulekeep.engine.records import arguments_of, fingerprint_of, summary_of
from rulekeep.rules.conversation import Desk
from rulekeep.rules.decide import EDIT, Mark, Objection, Ruling, Situation, Verdict, decide, marks_left
from rulekeep.rules.effects import Effect
from rulekeep.rules.grants import StoppedCall, pin
from rulekeep.rules.index import Concern
from rulekeep.rules.patterns import glob_matches
from rulekeep.rules.policies import Action, ActionApproval, Limit
from rulekeep.rules.reasons import reason_for
from rulekeep.rules.render import inert
from rulekeep.rules.rule import Rule, Source, Span
from rulekeep.rules.value import value

MOST_STOPPED = 500
"""How many stopped calls a session's log keeps."""
_MOST_ACTIONS = 50
_PASSED = "passed"
"""The key of the mark that lets a repeated check of one call count once."""

SELF_PROTECTION = Rule(
    id="L0",
    spans=(Span(text="Only the user changes rulekeep's rules, store and hooks.", speaker="operator"),),
    policies=(ActionApproval(action=Action(effect="rulekeep.change")),),
    source=Source(turn=0, time=datetime.fromtimestamp(0, UTC), compiler="file"),
)


@dataclass(frozen=True, slots=True)
class Decision:
    """The answer to a call or a reply."""

    verdict: Verdict = "allow"
    reason: str = ""
    """For the agent: the rule, the user's words, and what to do next."""
    rules: tuple[str, ...] = ()
    """The ids of the rules that stopped it."""
    approval: str | None = None
    """With `ask`, the id to approve or reject."""
    effects: tuple[Effect, ...] = ()
    """What the call would do. `check` skips working that out while no rule is in force."""
    error: str = ""
    """Set if the call is denied because the store or the analysis failed."""
    retry: bool = False
    """With a denied reply: whether to have it written again, or to give up and show it."""
    _objections: Sequence[Objection] = field(default=(), repr=False, compare=False)
    """Which policy matched which effect, for the CLI to show."""


@value
class Attempt:
    """A call that is about to be made, analysed."""

    call: Call
    effects: tuple[Effect, ...]
    cwd: Path
    call_id: str = ""
    agent: str = ""
    watching: bool = False
    """Whether it will run whatever the verdict."""


def failure(error: Exception) -> Decision:
    """The denial of a call that could not be checked."""
    cause = cause_of(error)
    reason = f"rulekeep could not check this call, so it is stopped. Tell the user: {cause}"
    return Decision("deny", reason, error=cause)


def check_call(
    desk: Desk, attempt: Attempt, concerns: Sequence[Concern], exempt_tools: Sequence[str]
) -> Decision:
    """Decide, and leave on the desk what the decision spends or must remember."""
    if _is_exempt(attempt, exempt_tools):
        concerns = [concern for concern in concerns if concern.rule.is_operators]
    rules = [concern.rule for concern in concerns]
    fingerprint = fingerprint_of(attempt.call, attempt.cwd)
    stopped = next((c for c in reversed(desk.stopped.values()) if c.fingerprint == fingerprint), None)
    passed = [m for m in desk.marks if (m.key, m.call_id) == (f"{_PASSED} {fingerprint}", attempt.call_id)]
    waived = {rule_id for mark in passed for rule_id in mark.target.split()}
    now = desk.book.now
    situation = Situation(now, desk.marks, desk.grants, fingerprint)
    ruling = decide([concern for concern in concerns if concern.rule.id not in waived], situation)

    if ruling.verdict == "allow":
        _let_through(desk, attempt, ruling, rules, fingerprint, repeated=bool(passed))
        return Decision(effects=attempt.effects)
    ids = tuple(dict.fromkeys(o.rule.id for o in ruling.objections if o.verdict == ruling.verdict))
    reason = reason_for(ruling.objections, ruling.verdict)
    decision = Decision(ruling.verdict, reason, ids, effects=attempt.effects, _objections=ruling.objections)
    if attempt.watching:
        desk.marks += [replace(m, call_id=attempt.call_id) for m in marks_left(rules, attempt.effects, now)]
        _log_stop(desk, attempt, ruling, fingerprint, stopped)
        return decision
    if stopped and stopped.status == "rejected" and stopped.turn == now.turn:
        refusal = f"The user refused this call ({', '.join(ids)}). Do not try it again in any form."
        return replace(decision, verdict="deny", reason=refusal)
    logged = _log_stop(desk, attempt, ruling, fingerprint, stopped)
    desk.conversation = desk.conversation.but(focus=ids)
    return replace(decision, approval=logged.id if ruling.verdict == "ask" else None)


def _is_exempt(attempt: Attempt, exempt_tools: Sequence[str]) -> bool:
    names = {
        attempt.call.tool,
        *(n for e in attempt.effects if e.name == "tool" for n in e.facts.get("name", ())),
    }
    return any(glob_matches(pattern, name) for pattern in exempt_tools for name in names)


def _let_through(
    desk: Desk, attempt: Attempt, ruling: Ruling, rules: Sequence[Rule], fingerprint: str, *, repeated: bool
) -> None:
    now = desk.book.now
    if ruling.excused:
        desk.grants = [grant for grant in ruling.grants if grant.is_live(now.time)]
    marks = [] if repeated else marks_left(rules, attempt.effects, now)
    limits = [r.id for r in rules if any(isinstance(policy, Limit) for policy in r.policies)]
    spent = {o.rule.id for o in ruling.excused} | {
        i for i in limits for m in marks if m.key.startswith(f"{i} ")
    }
    if spent and attempt.call_id:
        marks.append(Mark(f"{_PASSED} {fingerprint}", now.turn, now.time, " ".join(sorted(spent))))
    for mark in marks:
        if not (mark.key == EDIT and desk.marks and desk.marks[-1].key == EDIT):
            desk.marks.append(replace(mark, call_id=attempt.call_id))


def record_result(desk: Desk, call_id: str, *, ok: bool) -> None:
    """The call has run, so the same id and arguments are from now on another call."""
    desk.marks = [
        replace(mark, ok=ok) if mark.call_id == call_id and mark.ok is None else mark
        for mark in desk.marks
        if not (mark.call_id == call_id and mark.key.startswith(f"{_PASSED} "))
    ]


def _log_stop(
    desk: Desk, attempt: Attempt, ruling: Ruling, fingerprint: str, earlier: StoppedCall | None
) -> StoppedCall:
    """A call that is stopped again keeps its entry, unless the user has answered that one."""
    if earlier and earlier.status in ("pending", "denied", "watched"):
        call_id = earlier.id
    else:
        desk.conversation = desk.conversation.but(stops=desk.conversation.stops + 1)
        call_id = f"a{desk.conversation.stops}"
    objections = [*ruling.objections, *ruling.excused]
    held = ruling.verdict == "ask" and not attempt.watching
    desk.stopped[call_id] = StoppedCall(
        id=call_id,
        tool=inert(attempt.call.tool, 100),
        summary=summary_of(attempt.call),
        arguments=arguments_of(attempt.call) if held else {},
        status="pending" if held else "watched" if attempt.watching else "denied",
        rules=tuple(dict.fromkeys(objection.rule.id for objection in objections)),
        actions=tuple(dict.fromkeys(pin(o.effect) for o in objections[:_MOST_ACTIONS] if o.effect)),
        fingerprint=fingerprint,
        agent=attempt.agent,
        turn=desk.book.now.turn,
        time=desk.book.now.time,
    )
    if len(desk.stopped) > MOST_STOPPED:
        del desk.stopped[min(desk.stopped.values(), key=lambda call: call.status == "pending").id]
    return desk.stopped[call_id]
