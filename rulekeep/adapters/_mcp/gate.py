"""Deciding one proxied call, and wording the question about it. Everything here blocks."""

from __future__ import annotations

import shlex
from contextlib import suppress
from dataclasses import dataclass, replace

from rulekeep.adapters._frameworks import Run, ToolCall
from rulekeep.adapters._mcp.target import Target
from rulekeep.engine.analysis.world import Call
from rulekeep.engine.calls import Decision, failure
from rulekeep.engine.records import arguments_of, fingerprint_of
from rulekeep.errors import RulekeepError, UsageError
from rulekeep.rules.grants import LIFETIME, StoppedCall
from rulekeep.rules.printable import printable
from rulekeep.rules.render import inert, quotation


@dataclass(frozen=True, slots=True)
class Ruling:
    call: ToolCall
    run: Run | None
    decision: Decision
    held: StoppedCall | None = None
    """The call's entry in the session, if the user's yes would let it run."""
    question: str = ""

    def unanswered(self) -> Ruling:
        """Still held, but not to be asked about again."""
        return replace(self, question="")

    @property
    def reason(self) -> str:
        if not (self.held and self.run):
            return self.decision.reason
        command = f"rulekeep approve {self.held.id} --session {shlex.quote(self.run.id)}"
        return f"{self.decision.reason} The user can approve it by running: {command}"


class Gate:
    """It never raises: what cannot be checked is denied."""

    def __init__(self, target: Target) -> None:
        self._target = target

    def rule(self, call: ToolCall) -> Ruling:
        try:
            run = self._target.run()
            return self._ruling(call, run, run.decide(call))
        except Exception as error:
            return Ruling(call, None, failure(error))

    def answer(self, asked: Ruling, call: ToolCall, *, yes: bool) -> Ruling:
        """The answer goes to the session that asked, and counts only for the call that was shown."""
        assert asked.run
        try:
            if yes and asked.held and asked.held.status == "rejected" and call == asked.call:
                with suppress(UsageError):
                    asked.run.session().approve(asked.held.id)
            decision = asked.run.decide(call, yes)
            return self._ruling(call, asked.run, decision) if yes else Ruling(call, asked.run, decision)
        except RulekeepError as error:
            return Ruling(call, None, failure(error))

    def _ruling(self, call: ToolCall, run: Run, decision: Decision) -> Ruling:
        if decision.verdict == "allow" or decision.error:
            return Ruling(call, run, decision)
        desk = run.session()._workspace.look()
        plain = Call(call.tool, call.args)
        held = desk.stopped.get(decision.approval or "")
        # A refusal lasts until the user's next turn. Where nobody reports turns, that would be for ever.
        if not (held or any(desk.book.now.time - turn.time < LIFETIME for turn in desk.conversation.recent)):
            fingerprint = fingerprint_of(plain, self._target.folder)
            last = next((c for c in reversed(desk.stopped.values()) if c.fingerprint == fingerprint), None)
            held = last if last and last.status == "rejected" else None
        if held is None:
            return Ruling(call, run, decision)
        rules = [rule for rule_id in decision.rules if (rule := desk.book.get(rule_id))]
        lines = [
            f"Allow this call of {inert(call.tool, 100)}?",
            *([f"Rule {rule.id}: {quotation(rule)}" for rule in rules] or [decision.reason]),
            "",
            *(f"{name}: {value}".replace("\n", "\n    ") for name, value in arguments_of(plain).items()),
        ]
        return Ruling(call, run, decision, held, printable("\n".join(lines).rstrip()))
