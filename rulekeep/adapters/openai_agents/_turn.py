"""What one call of the runner knows. The SDK's callbacks find it in a context variable."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from rulekeep.adapters._frameworks import Run, ToolCall
from rulekeep.engine.calls import Decision

current: ContextVar[Turn | None] = ContextVar("rulekeep_turn", default=None)


@dataclass(frozen=True, slots=True)
class Turn:
    run: Run
    prompts: list[str]
    """What the user wrote, until it has been heard."""
    asked: set[str]
    """The ids of the calls that wait for the user, or were waiting when this run was resumed."""
    warn: Callable[[Iterable[str]], None]
    _decided: dict[str, tuple[ToolCall, Decision]] = field(default_factory=dict)

    @contextmanager
    def active(self) -> Iterator[None]:
        token = current.set(self)
        try:
            yield
        finally:
            current.reset(token)

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Put around a tool: an agent that it runs is a subagent, with whichever runner."""
        subagent = replace(self.run, agent="subagent", outermost=False)
        with self.run.calling(), replace(self, run=subagent).active():
            yield

    async def hear(self) -> None:
        while self.prompts:
            await asyncio.to_thread(self.run.hear, self.prompts.pop(0))

    async def must_ask(self, call: ToolCall, *, anyway: bool) -> bool:
        """Whether to pause. `anyway` is the application's own wish, which a denial overrides."""
        if call.id in self.asked:
            return True
        decision = await asyncio.to_thread(self.run.decide, call)
        if decision.verdict == "ask" or (anyway and decision.verdict == "allow"):
            self.asked.add(call.id)
            return True
        self._decided[call.id] = call, decision
        return False

    async def refusal_of(self, call: ToolCall) -> str:
        """Why a call that the SDK is about to run may not, or "". One that was paused has been approved."""
        approved = call.id in self.asked or None
        self.asked.discard(call.id)
        decided, decision = self._decided.pop(call.id, (None, Decision()))
        if decided != call:
            decision = await asyncio.to_thread(self.run.decide, call, approved)
        return "" if decision.verdict == "allow" else decision.reason
