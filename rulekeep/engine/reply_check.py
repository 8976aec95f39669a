"""Checking an agent's final reply against the rules in force."""

from __future__ import annotations

from rulekeep.engine.calls import Decision
from rulekeep.engine.replies import reply_fault
from rulekeep.rules import policies as p
from rulekeep.rules.conversation import Desk
from rulekeep.rules.decide import Objection, is_prepared, missing_step
from rulekeep.rules.reasons import reason_for


def check_reply(desk: Desk, text: str) -> Decision:
    """Nobody can be asked about a reply, so a rule that rulekeep is unsure of does not stop one."""
    objections = [
        Objection(rule, policy, None, "deny", fault)
        for rule in desk.book.in_force()
        if rule.sure
        for policy in rule.policies
        if (fault := _fault(desk, policy, text))
    ]
    if not objections:
        return Decision()
    return Decision(
        "deny", reason_for(objections, "deny"), tuple(dict.fromkeys(o.rule.id for o in objections))
    )


def _fault(desk: Desk, policy: p.Policy, text: str) -> str | None:
    if isinstance(policy, p.Prerequisite) and policy.before is None:
        return None if is_prepared(policy, desk.marks, desk.book.now) else missing_step(policy)
    if isinstance(policy, p.OutputFormat) or (
        isinstance(policy, p.ContentDeny | p.ContentRequire) and policy.replies
    ):
        return reply_fault(policy, text)
    return None
