"""Checking an agent's final reply against the rules in force."""

from __future__ import annotations

from dataclasses import replace

from rulekeep.engine.calls import Decision
from rulekeep.engine.listening import hear_agent
from rulekeep.rules import policies as p
from rulekeep.rules.conversation import Desk
from rulekeep.rules.decide import Objection, is_prepared, missing_step
from rulekeep.rules.reasons import reason_for

RETRIES = 2


def settle_reply(desk: Desk, text: str, retries: int) -> Decision:
    """Decide, and count a rejection. The user sees a reply that is not written again, and may answer it."""
    decision = check_reply(desk, text)
    rejected = desk.conversation.rejected_replies
    if decision.verdict != "allow" and rejected < retries:
        desk.conversation = desk.conversation.but(rejected_replies=rejected + 1)
        return replace(decision, retry=True)
    hear_agent(desk, text)
    return decision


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
        from rulekeep.engine.replies import reply_fault  # Most sessions have no rule on replies.

        return reply_fault(policy, text)
    return None
