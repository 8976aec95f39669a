"""The session: everything that an adapter can ask of rulekeep."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, get_args

from rulekeep.engine import calls, listening, reply_check, settings, validation
from rulekeep.engine.analysis import analyse
from rulekeep.engine.analysis.world import Call, World
from rulekeep.engine.calls import Attempt, Decision
from rulekeep.engine.editing import Editing
from rulekeep.engine.locked import RulesFile
from rulekeep.engine.models.compiler import Choice, chosen
from rulekeep.engine.models.review import review
from rulekeep.engine.store.database import Database, Location, open_database
from rulekeep.engine.workspace import Clock, Workspace
from rulekeep.errors import RulekeepError
from rulekeep.grammar.model import prompts
from rulekeep.grammar.model.gate import vet
from rulekeep.rules import proposals, receipts
from rulekeep.rules.conversation import Desk
from rulekeep.rules.policies import watched_paths
from rulekeep.rules.receipts import Change
from rulekeep.rules.render import BUDGET, render

Origin = Literal["user", "subagent", "notification", "scheduled", "tool", "summary", "system", "rulekeep"]
Folder = str | os.PathLike[str] | None
_log = logging.getLogger("rulekeep")


class BaseSession(Editing):
    """One conversation's rules. Any number of threads and processes may open the same one."""

    def __init__(
        self,
        id: str,
        *,
        store: Location | Database = None,
        cwd: Folder = None,
        owner: str | None = None,
        rules_file: Folder = None,
        compiler: Choice = None,
        clock: Clock = datetime.now,
    ) -> None:
        self._compiler = chosen(compiler)
        self._cwd = None if cwd is None else validation.folder("cwd", cwd)
        id = validation.name("id", id)
        owner = None if owner is None else validation.name("owner", owner)
        locked = RulesFile(None if rules_file is None else validation.path("rules_file", rules_file))
        self._workspace = Workspace(
            open_database(store),
            id,
            owner=owner,
            folder=self._cwd or Path.cwd(),
            rules_file=locked,
            clock=validation.function("clock", clock),
        )

    @property
    def id(self) -> str:
        return self._workspace.identity.id

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    def observe(self, text: str, *, origin: Origin = "user") -> list[Change]:
        """Read a turn, and return what it changed. Text of any origin but `user` changes nothing."""
        text = validation.text("text", text)
        if validation.choice("origin", origin, get_args(Origin)) != "user":
            return []

        def settle(desk: Desk) -> tuple[Desk, str]:
            agent_said = desk.conversation.agent_said
            listening.hear_user(desk, text)
            return desk, agent_said

        # The grammar's result is stored first, so that it binds while a compiler model is still thinking.
        desk, agent_said = self._workspace.run(settle, by="grammar", new_turn=True)
        events, notices = review(self._compiler, self._workspace, desk, agent_said)
        return receipts.changes(desk.book.events + events, desk.notices + notices, desk.conversation.language)

    def propose(self, quote: str, policy: str | None = None) -> Change:
        """Record a rule that the agent found in the user's recent words. It can only tighten.

        A refusal is a `UsageError` that tells the agent how to mend its proposal.
        """
        quote = validation.text("quote", quote)
        policy = None if policy is None else validation.text("policy", policy)

        def propose(desk: Desk) -> Change:
            rule = proposals.admit(desk, vet(quote, policy, desk.conversation.recent, desk.book.now))
            events = [event for event in desk.book.events if event.is_chosen]
            if not events:
                desk.tell("known", quote, [rule])
            return receipts.changes(events, desk.notices, desk.conversation.language)[0]

        return self._workspace.run(propose, by="proposal")

    def invitation(self, *, command: bool = False) -> str:
        """A line that invites the agent to propose what the last turn left unchecked, or "".

        It names the tool or, with `command`, `rulekeep propose`.
        """
        unchecked = proposals.worth_proposing(self._workspace.look().book)
        return prompts.invitation(
            unchecked, command_for=self.id if validation.flag("command", command) else None
        )

    def observe_assistant(self, text: str) -> None:
        """Note what the agent said, so that the user's next "yes" can be understood."""
        text = validation.text("text", text)
        self._workspace.run(lambda desk: listening.hear_agent(desk, text))

    def check(
        self,
        tool: str,
        args: Mapping[str, Any] | None = None,
        *,
        call_id: str = "",
        agent: str = "",
        cwd: Folder = None,
        effects: Iterable[str] = (),
        annotations: Mapping[str, Any] | None = None,
    ) -> Decision:
        """Decide a call that is about to be made. Letting it through spends grants and limits.

        A `call_id` makes a repeated check count once, and ties the call to its `record_result`.
        `effects` declares what the tool does, and `annotations` are an MCP tool's.
        If the store or the analysis fails, the call is denied and `error` gives the cause.
        """
        call = validation.call(tool, args, effects, annotations)
        check = self._checker(call, cwd, validation.text("call_id", call_id), validation.text("agent", agent))
        return _failing_closed(lambda: self._workspace.run(check))

    def explain(
        self,
        tool: str,
        args: Mapping[str, Any] | None = None,
        *,
        cwd: Folder = None,
        effects: Iterable[str] = (),
        annotations: Mapping[str, Any] | None = None,
    ) -> Decision:
        """The decision that `check` would give, with the call's effects. It spends and logs nothing."""
        check = self._checker(validation.call(tool, args, effects, annotations), cwd, always_analyse=True)
        return _failing_closed(lambda: replace(check(self._workspace.look()), approval=None))

    def _checker(
        self, call: Call, cwd: Folder, call_id: str = "", agent: str = "", *, always_analyse: bool = False
    ) -> Callable[[Desk], Decision]:
        workspace = self._workspace
        folder = self._cwd if cwd is None else validation.folder("cwd", cwd)

        def check(desk: Desk) -> Decision:
            rules = workspace.binding(desk)
            if not (rules or always_analyse):
                return Decision()
            world = World(
                project=Path(workspace.identity.folder),
                cwd=folder or Path.cwd(),
                home=Path.home(),
                rulekeep_home=settings.home(),
                watched=frozenset(
                    path for r in rules for policy in r.policies for path in watched_paths(policy)
                ),
                protected=tuple(
                    path for path in (workspace.database.path, workspace.rules_file.path) if path
                ),
            )
            attempt = Attempt(call, tuple(analyse(call, world)), world.cwd, call_id, agent)
            return calls.check_call(desk, attempt, rules, workspace.rules_file.load().exempt_tools)

        return check

    def record_result(self, call_id: str, *, ok: bool = True) -> None:
        """Note how a checked call ended. A prerequisite is only met by a run that succeeded."""
        call_id, ok = validation.name("call_id", call_id), validation.flag("ok", ok)
        self._workspace.run(lambda desk: calls.record_result(desk, call_id, ok=ok))

    def check_reply(self, text: str) -> Decision:
        """Decide the agent's final reply. One that passes also counts as `observe_assistant`."""
        return self._workspace.run(_reply_checker(text))

    def _explain_reply(self, text: str) -> Decision:
        """As `check_reply`, for a text that the user never saw and so cannot say yes to."""
        return _reply_checker(text)(self._workspace.look())

    def render(self, *, budget: int = BUDGET) -> str:
        """The rules as prompt text of at most `budget` characters, or "" if there is nothing to say."""
        return render(self._workspace.look().book, validation.number("budget", budget))


def _reply_checker(text: str) -> Callable[[Desk], Decision]:
    text = validation.text("text", text)

    def check(desk: Desk) -> Decision:
        decision = reply_check.check_reply(desk, text)
        if decision.verdict == "allow":
            listening.hear_agent(desk, text)
        return decision

    return check


def _failing_closed(decide: Callable[[], Decision]) -> Decision:
    try:
        return decide()
    except Exception as error:
        if not isinstance(error, RulekeepError):
            _log.exception("a call could not be checked")
        return calls.failure(error)
