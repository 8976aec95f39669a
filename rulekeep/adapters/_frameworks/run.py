"""One agent's run in one session: the events that every framework has, in rulekeep's terms."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from rulekeep.adapters._api import Session
from rulekeep.adapters._frameworks import pauses
from rulekeep.adapters._frameworks.pauses import ToolCall
from rulekeep.adapters._frameworks.sessions import Sessions, Turn, close_turn, digest
from rulekeep.engine.calls import Decision, failure
from rulekeep.engine.causes import cause_of
from rulekeep.errors import RulekeepError, StoreError

_log = logging.getLogger("rulekeep")
_enclosing: ContextVar[Run | None] = ContextVar("rulekeep_run", default=None)
_COMPACTION = "compaction"


def enclosing_run() -> Run | None:
    """The run whose tool is executing here. An agent that starts now is its subagent."""
    return _enclosing.get()


@dataclass(frozen=True, slots=True)
class Run:
    """While the store fails, calls are denied and the rest only warns, so that the user can still talk."""

    sessions: Sessions
    id: str
    owner: str | None
    agent: str
    outermost: bool
    """Whether a person writes its prompts and reads its replies."""
    retries: int
    proposes: bool
    effects: Mapping[str, tuple[str, ...]]
    """What the application has declared that its tools do."""

    def session(self) -> Session:
        return self.sessions.reuse(self.id, self.owner)

    def hear(self, text: str, turn_id: str = "") -> None:
        """Read a prompt once. The same `turn_id` is a retry, and so are words that await their answer."""
        if self.outermost and text.strip():
            with self._warning("the user's turn"):
                self.sessions.hear(self.id, self.owner, Turn(text, turn_id))

    def has_heard(self) -> bool:
        """Whether the session has had a turn of the user's. If the store cannot say, it may have."""
        with self._warning("a look at the session"):
            return self.session()._workspace.look().conversation.turn > 0
        return True

    def instructions(self) -> str:
        """What follows the static system text, or "". It stays the same while the rules do."""
        try:
            session = self.session()
            invitation = session.invitation() if self.proposes and self.outermost else ""
            return "\n".join(filter(None, (session.render(), invitation)))
        except StoreError as error:
            _log.warning("session %s: the rules could not be read: %s", self.id, error)
            return f"rulekeep cannot read the user's rules, so tool calls are stopped. Tell the user: {error}"

    def decide(self, call: ToolCall, answer: bool | None = None, *, edited: bool = False) -> Decision:
        """Decide a call that is about to run. It never raises: what cannot be checked is denied.

        After `ask`, pause and come back with the same call id. `answer` is what the framework brought back,
        and None leaves it to the store. `edited` says that whoever answered also wrote these arguments.
        """
        try:
            session = self.session()
            call = replace(call, effects=self.effects.get(call.tool, call.effects))
            decision = pauses.decide(session, call, self.agent, answer, edited=edited)
            if decision.approval:
                close_turn(session)
            return decision
        except Exception as error:
            unforeseen = not isinstance(error, RulekeepError)
            cause = cause_of(error)
            _log.error(
                "session %s: %s could not be checked: %s", self.id, call.tool, cause, exc_info=unforeseen
            )
            return failure(error)

    def question(self, decision: Decision) -> dict[str, Any]:
        """What a pause tells the application, as plain data."""
        return {
            "session": self.id,
            "approval": decision.approval,
            "rules": list(decision.rules),
            "reason": decision.reason,
        }

    def has_asked(self, call_id: str) -> bool:
        """Whether a pause was rulekeep's, and not the tool's own. If the store cannot say, it may be."""
        with self._warning("a look at a pause"):
            return pauses.find(self.session(), call_id) is not None
        return True

    def refused(self, call_id: str) -> None:
        """The framework has ended a paused call without coming back to rulekeep."""
        with self._warning("a refusal"):
            pauses.refuse(self.session(), call_id)

    def suspend(self, call_id: str) -> None:
        """The tool has paused for a question of its own, so the answer that let it start will come again."""
        with self._warning("a tool's pause"):
            pauses.set_waiting(self.session(), call_id, waiting=True)

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Put around a tool, so that any agent that it starts is bound by this session and cannot loosen."""
        outer = _enclosing.get()
        self.enter()
        try:
            yield
        finally:
            _enclosing.set(outer)

    def enter(self) -> None:
        """`calling`, for the rest of a task that ends with the tool."""
        _enclosing.set(self)

    def record(self, call_id: str, *, ok: bool) -> None:
        with self._warning("a call's result"):
            self.session().record_result(call_id, ok=ok)

    def said(self, text: str) -> None:
        """Note what the agent told the user on the way, such as beside a tool call."""
        if self.outermost and text.strip():
            with self._warning("the agent's message"):
                self.session().observe_assistant(text)

    def review(self, reply: str, *, can_retry: bool = True) -> str:
        """Check a final reply. Returns the feedback to have it written again with, or "" to let it stand."""
        if self.outermost:
            with self._warning("the reply"):
                session = self.session()
                decision = session.check_reply(reply, retries=self.retries if can_retry else 0)
                if decision.retry:
                    return decision.reason
                close_turn(session)
        return ""

    def review_output(self, output: object, *, can_retry: bool = True) -> str:
        """`review`, for an output that may be data."""
        if isinstance(output, str):
            return self.review(output, can_retry=can_retry)
        self.answered()
        return ""

    def answered(self) -> None:
        """End a turn whose reply is data, which no rule on replies is about."""
        if self.outermost:
            with self._warning("the end of the turn"):
                close_turn(self.session())

    def compacted(self, marker: str) -> None:
        """Note a compaction, unless the last one had this marker: its id, or the text of its summary."""
        if self.outermost:
            with self._warning("a compaction"):
                session, seen = self.session(), digest(marker)
                if session._update_memo(_COMPACTION, lambda _: seen) != seen:
                    session.record_compaction()

    def propose(self, quote: str, policy: str | None = None) -> str:
        try:
            return self.session().propose_tool.function(quote, policy)
        except StoreError as error:
            return f"Not recorded: {error}"

    @contextmanager
    def _warning(self, about: str) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            _log.warning("session %s: the store could not take %s: %s", self.id, about, error)
