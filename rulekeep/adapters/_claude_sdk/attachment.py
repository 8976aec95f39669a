"""What rulekeep does at each event of the agents that one set of options starts. Everything here blocks."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from rulekeep.adapters._frameworks import Run, ToolCall, pauses
from rulekeep.adapters._frameworks.history import superseding
from rulekeep.adapters._frameworks.sessions import last_receipts
from rulekeep.adapters._hooks import events, impostors
from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.events import Outcome, Scene
from rulekeep.adapters._hooks.hosts.claude_code import DIALECT
from rulekeep.engine.calls import Decision, failure
from rulekeep.engine.causes import cause_of
from rulekeep.errors import RulekeepError, StoreError, UsageError
from rulekeep.grammar.model.prompts import TOOL_NAME

K = TypeVar("K")
V = TypeVar("V")
Payload = dict[str, Any]
SERVER = "rulekeep"
PROPOSE = f"mcp__{SERVER}__{TOOL_NAME}"

_log = logging.getLogger("rulekeep")
_MOST_REMEMBERED = 2000


@dataclass(slots=True)
class Attachment:
    find_run: Callable[[Payload, Scene], Run]
    answers: Mapping[str, bool]
    """To deferred calls, by their ids."""
    has_callback: bool
    """Whether the application answers permission requests while the agent waits."""
    parent: str | None
    """The conversation that this one is forked from."""
    calls: dict[str, tuple[Run, ToolCall, Decision]] = field(default_factory=dict)
    """Those that are under way, by their ids."""
    _told: dict[tuple[str, str], str] = field(default_factory=dict)
    """The rules as each agent has them in its context."""

    def answer(self, name: str, payload: Payload) -> dict[str, Any]:
        """It never raises: the SDK would take that for consent, or hide the cause."""
        hook = DIALECT.hooks[name]
        try:
            scene = DIALECT.scene(payload, Caller.this_process())
            outcome = self._outcome(self._run(payload, scene), scene, hook.read(payload), hook.informs)
        except Exception as error:
            _log.error("%s failed: %s", name, cause_of(error), exc_info=not isinstance(error, RulekeepError))
            if hook.gate:
                outcome = Outcome("deny", failure(error).reason)
            elif name == "UserPromptSubmit" and not isinstance(error, StoreError):
                outcome = Outcome("deny", f"rulekeep: {cause_of(error)}")
            else:
                outcome = Outcome(notice=f"rulekeep: {cause_of(error)}")
        output = DIALECT.write(name, payload, outcome)
        if outcome.verdict == "ask" and not self.has_callback:
            output["hookSpecificOutput"]["permissionDecision"] = "defer"
        return output

    def permitted(self, call_id: str, *, yes: bool, edited: Mapping[str, Any] | None) -> str:
        """Take the application's answer to a permission request. Returns why a yes does not count, or ""."""
        if call_id not in self.calls:
            return ""
        run, call, decision = self.calls[call_id]
        now = call if edited is None else replace(call, args=edited)
        if decision.verdict == "ask" or (yes and now != call):
            decision = run.decide(now, yes if decision.verdict == "ask" else None, edited=True)
        return decision.reason

    def _run(self, payload: Payload, scene: Scene) -> Run:
        run = self.find_run(payload, scene)
        if self.parent and run.id == scene.session != self.parent and (scene.session, "") not in self._told:
            parent = replace(run, id=self.parent).session()
            with suppress(UsageError):  # An earlier event has made it.
                parent.fork(run.id)
        return run

    def _outcome(self, run: Run, scene: Scene, event: events.Event | None, informs: bool) -> Outcome:
        outcome = Outcome()
        match event:
            case events.Calling():
                outcome = self._calling(run, scene, event)
            case events.Called():
                self._called(run, event)
            case events.Prompted():
                outcome = _prompted(run, event)
            case events.Replied():
                outcome = _replied(run, event)
            case events.Compacted():
                self._told.pop((scene.session, scene.agent), None)
                if run.outermost:
                    with run._warning("a compaction"):
                        run.session().record_compaction()
        return replace(outcome, context=self._news(run, scene)) if informs else outcome

    def _calling(self, run: Run, scene: Scene, event: events.Calling) -> Outcome:
        call, session = ToolCall(event.call_id, event.tool, event.args), run.session()
        impostors.expect(session, event.schedules)
        if run.proposes and call.tool == PROPOSE:
            decision = Decision()
        else:
            decision = run.decide(call, self.answers.get(call.id) if pauses.find(session, call.id) else None)
        # A subagent cannot be deferred: it would end without a word. It reports the held call instead.
        if decision.verdict == "deny" or (decision.approval and scene.agent and not self.has_callback):
            return Outcome("deny", decision.reason)
        _remember(self.calls, call.id, (run, call, decision))
        return Outcome(decision.verdict, decision.reason)

    def _called(self, run: Run, event: events.Called) -> None:
        self.calls.pop(event.call_id, None)
        run.record(event.call_id, ok=event.ok)
        for question, answer in event.answers:
            run.said(question)
            run.hear(answer)
            run.answered()

    def _news(self, run: Run, scene: Scene) -> str:
        """The system prompt is fixed, so rules go into the conversation: when they change, or were lost."""
        rules, key = run.instructions(), (scene.session, scene.agent)
        told = self._told.get(key)
        _remember(self._told, key, rules)
        return "" if rules == told else superseding(run, rules)


def _prompted(run: Run, prompt: events.Prompted) -> Outcome:
    is_typed = run.outermost and prompt.human
    with suppress(StoreError):  # `hear` reports it, and keeps the turn.
        is_typed = is_typed and not impostors.is_impostor(run.session(), prompt.text)
    if not is_typed:
        return Outcome()
    run.hear(prompt.text)
    with suppress(StoreError):
        return Outcome(notice="\n".join(last_receipts(run.session())))
    return Outcome()


def _replied(run: Run, reply: events.Replied) -> Outcome:
    impostors.expect(run.session(), reply.schedules)
    if reply.interim or not reply.text.strip():
        run.said(reply.text)
        run.answered()
        return Outcome()
    feedback = run.review(reply.text)
    return Outcome("deny", impostors.FEEDBACK + feedback) if feedback else Outcome()


def _remember(known: dict[K, V], key: K, value: V) -> None:
    known.pop(key, None)
    known[key] = value
    for old in list(known)[:-_MOST_REMEMBERED]:
        known.pop(old, None)
