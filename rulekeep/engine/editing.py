"""The part of a session that a person drives directly: reviewing rules, changing them, answering calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, TypeVar

from rulekeep.engine import outside, validation
from rulekeep.engine.calls import SELF_PROTECTION
from rulekeep.engine.project_rules import FILE_NAME
from rulekeep.engine.workspace import Workspace
from rulekeep.errors import NotFoundError, UsageError
from rulekeep.rules import answers, lifecycle, receipts
from rulekeep.rules.conversation import Desk
from rulekeep.rules.grants import StoppedCall
from rulekeep.rules.ledger import Event
from rulekeep.rules.receipts import Change
from rulekeep.rules.rule import Compiler, Draft, Rule, Scope, Status

T = TypeVar("T")
_STANDING: tuple[Status, ...] = ("active", "suspended")


class Editing:
    """These calls speak for the user. Never offer them to the agent as tools."""

    _workspace: Workspace
    _author: Compiler = "api"

    def _run(self, work: Callable[[Desk], T]) -> T:
        return self._workspace.run(work, by=self._author)

    def rules(self, *, all: bool = False) -> list[Rule]:
        """The rules in force; with `all`, also suspended and ended ones, and remarks."""
        book = self._workspace.look().book
        return list(book) if all else book.in_force()

    def rule(self, rule_id: str) -> Rule:
        """The rule with this id, whatever its status."""
        return _find(self._workspace.look(), rule_id)

    def history(self, rule_id: str | None = None) -> list[Event]:
        """The events of one rule or of all, oldest first."""
        desk = self._workspace.look()
        ids = {rule.id for rule in desk.book} if rule_id is None else {_find(desk, rule_id).id}
        events = [event for event in (*desk.book.history(), *desk.book.events) if event.rule.id in ids]
        return events if rule_id else sorted(events, key=lambda event: event.source.time)

    def add(self, rule: str) -> Rule:
        """Add a rule written in the rule language, such as `deny file.read path "secrets/**"`."""
        text = validation.text("rule", rule)
        return self._run(lambda desk: lifecycle.state(desk.book, _parsed(text, desk)))

    def edit(self, rule_id: str, rule: str) -> Rule:
        """Give a rule other policies, and another scope if one is written. Its id and words stay."""
        text = validation.text("rule", rule)

        def edit(desk: Desk) -> Rule:
            old = _changeable(desk, rule_id, "edit")
            if old.tier == "remark":
                raise UsageError(f"{old.id} is a remark, not a rule; confirm it first")
            return lifecycle.rewrite(desk.book, old, _parsed(text, desk))

        return self._run(edit)

    def revoke(self, rule_id: str) -> Rule:
        return self._run(lambda desk: lifecycle.lift(desk.book, _changeable(desk, rule_id, "revoke")))

    def suspend(self, rule_id: str) -> Rule:
        """Stop enforcing and rendering a rule until it is resumed."""
        return self._run(
            lambda desk: lifecycle.suspend(
                desk.book, _changeable(desk, rule_id, "suspend", ("active",)), Scope()
            )
        )

    def resume(self, rule_id: str) -> Rule:
        """Bring back a rule that is suspended or has ended."""
        inactive: tuple[Status, ...] = ("suspended", "revoked", "superseded", "expired")
        return self._run(
            lambda desk: lifecycle.resume(desk.book, _changeable(desk, rule_id, "resume", inactive))
        )

    def confirm(self, rule_id: str) -> Rule:
        """Let a rule that rulekeep was unsure of deny, or make a remark a rule."""
        return self._run(lambda desk: lifecycle.confirm(desk.book, _changeable(desk, rule_id, "confirm")))

    def keep(self, rule_id: str, reach: Literal["project", "owner"] = "project") -> Rule:
        """Keep a rule for the owner's later sessions, in this project or in all. It gets a new id."""
        validation.choice("reach", reach, ("project", "owner"))
        return self._run(
            lambda desk: lifecycle.keep(desk.book, _changeable(desk, rule_id, "keep", ("active",)), reach)
        )

    def undo(self) -> list[Change]:
        """Take back the last turn or command that changed rules. Again takes back the one before."""

        def undo(desk: Desk) -> list[Change]:
            if not lifecycle.undo(desk.book):
                raise UsageError("there is no change to undo; `rulekeep log` shows the history")
            return receipts.changes(desk.book.events, (), "en")

        return self._run(undo)

    def stopped(self) -> list[StoppedCall]:
        """The calls that were held or denied, oldest first."""
        return list(self._workspace.look().stopped.values())

    def pending(self) -> list[StoppedCall]:
        """The held calls that wait for an answer, oldest first. Those of lifted rules no longer do."""
        desk = self._workspace.look()
        return [call for call in desk.stopped.values() if _is_waiting(desk, call)]

    def approve(self, approval: str) -> StoppedCall:
        """Let exactly this held call run once, within the hour and before the user's next instruction."""
        return self._run(lambda desk: answers.approve(desk, _held(desk, approval, ("pending", "rejected"))))

    def reject(self, approval: str) -> StoppedCall:
        """Deny this held call until the user's next turn."""
        return self._run(lambda desk: answers.reject(desk, _held(desk, approval, ("pending", "approved"))))


def _find(desk: Desk, rule_id: str) -> Rule:
    if validation.text("rule_id", rule_id).upper() == SELF_PROTECTION.id:
        return SELF_PROTECTION
    if rule := desk.book.get(rule_id) or outside.standing_in(rule_id):
        return rule
    known = ", ".join(rule.id for rule in desk.book.standing()[:20])
    remedy = f"this session has {known}" if known else "this session has no rules"
    raise NotFoundError(f'there is no rule "{rule_id}"; {remedy}')


def _parsed(text: str, desk: Desk) -> Draft:
    from rulekeep.grammar.language import parse_rule  # Listing and checking need no parser.

    return parse_rule(text, desk.book.now)


def _changeable(desk: Desk, rule_id: str, verb: str, statuses: tuple[Status, ...] = _STANDING) -> Rule:
    rule = _find(desk, rule_id)
    if rule is SELF_PROTECTION:
        raise UsageError(f"{rule.id} is how rulekeep protects itself; it ends when no other rule is in force")
    if outside.standing_in(rule.id):
        raise UsageError(f"{rule.id} stands for the operator's outside policy; change it there")
    if rule.is_operators:
        raise UsageError(f"{rule.id} is locked by the operator; change it in the rules file")
    if rule.locked:
        raise UsageError(f"{rule.id} is one of the project's rules; change it in {FILE_NAME}")
    if rule.status not in statuses:
        remedy = (
            "there is nothing to do"
            if rule.status == "active" or verb in ("revoke", "suspend")
            else "resume it first"
        )
        raise UsageError(f"cannot {verb} {rule.id}, which is {rule.status}; {remedy}")
    return rule


def _is_waiting(desk: Desk, call: StoppedCall) -> bool:
    rules = map(desk.book.get, call.rules)
    return call.status == "pending" and any(rule is None or rule.in_force for rule in rules)


def _held(desk: Desk, approval: str, statuses: tuple[str, ...]) -> StoppedCall:
    call = desk.stopped.get(validation.text("approval", approval).lower())
    if call is None:
        raise NotFoundError(f'there is no held call "{approval}"; `rulekeep pending` lists them')
    if call.status == "denied":
        raise UsageError(
            f"{call.id} was denied, not held; to allow it, change or revoke {', '.join(call.rules)}"
        )
    if call.status not in statuses:
        raise UsageError(f"{call.id} is already {call.status}; `rulekeep pending` lists the calls that wait")
    return call
