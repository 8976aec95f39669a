"""The session: everything that an adapter can ask of rulekeep.

What reads words is imported where it is used, so that a process that only lists or checks starts quickly.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, get_args

from rulekeep.engine import calls, listening, reply_check, validation
from rulekeep.engine.calls import Decision
from rulekeep.engine.checking import Check
from rulekeep.engine.editing import Editing
from rulekeep.engine.locked import RulesFile
from rulekeep.engine.models.compiler import Choice, chosen
from rulekeep.engine.outside import PolicyChoice, chosen_policy
from rulekeep.engine.reply_check import RETRIES
from rulekeep.engine.reporting import OnChange, OnDecision, Reporter
from rulekeep.engine.store.database import Database, Location, open_database
from rulekeep.engine.workspace import Clock, Workspace
from rulekeep.rules import receipts
from rulekeep.rules.conversation import Desk
from rulekeep.rules.receipts import Change
from rulekeep.rules.render import BUDGET, render

Origin = Literal["user", "subagent", "notification", "scheduled", "tool", "summary", "system", "rulekeep"]
Folder = str | os.PathLike[str] | None
_REMEMBERED_TURNS = 50


class _AlreadyHeard(Exception):
    """Abandons a turn, so that it is not even counted."""


class BaseSession(Editing):
    """One conversation's rules. Any number of threads and processes may open the same one."""

    _watching = False
    """Whether the caller lets every call run, and only wants to know what would have been stopped."""

    def __init__(
        self,
        id: str,
        *,
        store: Location | Database = None,
        cwd: Folder = None,
        owner: str | None = None,
        rules_file: Folder = None,
        compiler: Choice = None,
        policy: PolicyChoice = None,
        on_decision: OnDecision | None = None,
        on_change: OnChange | None = None,
        clock: Clock = datetime.now,
    ) -> None:
        self._compiler = chosen(compiler)
        self._outside = chosen_policy(policy)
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
            reporter=Reporter(
                validation.optional_function("on_decision", on_decision),
                validation.optional_function("on_change", on_change),
            ),
        )

    @property
    def id(self) -> str:
        return self._workspace.identity.id

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.id!r})"

    def observe(self, text: str, *, origin: Origin = "user", turn_id: str = "") -> list[Change]:
        """Read a turn, and return what it changed. Text of any origin but `user` changes nothing.

        A turn that comes again with the same `turn_id`, as on a retry, is not read again.
        """
        from rulekeep.engine.models.review import review

        text, turn_id = validation.text("text", text), validation.text("turn_id", turn_id)
        if validation.choice("origin", origin, get_args(Origin)) != "user":
            return []

        def settle(desk: Desk) -> tuple[Desk, str]:
            agent_said, heard = desk.conversation.agent_said, desk.conversation.heard
            if turn_id in heard:
                raise _AlreadyHeard
            if turn_id:
                desk.conversation = desk.conversation.but(heard=(*heard, turn_id)[-_REMEMBERED_TURNS:])
            listening.hear_user(desk, text)
            return desk, agent_said

        # The grammar's result is stored first, so that it binds while a compiler model is still thinking.
        try:
            desk, agent_said = self._workspace.run(settle, by="grammar", new_turn=True)
        except _AlreadyHeard:
            return []
        events, notices = review(self._compiler, self._workspace, desk, agent_said)
        return receipts.changes(desk.book.events + events, desk.notices + notices, desk.conversation.language)

    def propose(self, quote: str, policy: str | None = None) -> Change:
        """Record a rule that the agent found in the user's recent words. It can only tighten.

        A refusal is a `UsageError` that tells the agent how to mend its proposal.
        """
        from rulekeep.grammar.model.gate import vet
        from rulekeep.rules import proposals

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
        from rulekeep.grammar.model import prompts
        from rulekeep.rules import proposals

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
        call_id, agent = validation.text("call_id", call_id), validation.text("agent", agent)
        check = Check(self._workspace, call, self._folder(cwd), self._outside, call_id, agent, self._watching)
        decision = check.decide()
        self._workspace.reporter.decided(self.id, call.tool, call.args, decision)
        return decision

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
        call = validation.call(tool, args, effects, annotations)
        return Check(self._workspace, call, self._folder(cwd), self._outside).explain()

    def _folder(self, cwd: Folder) -> Path | None:
        return self._cwd if cwd is None else validation.folder("cwd", cwd)

    def record_result(self, call_id: str, *, ok: bool = True) -> None:
        """Note how a checked call ended. A prerequisite is only met by a run that succeeded."""
        call_id, ok = validation.name("call_id", call_id), validation.flag("ok", ok)
        self._workspace.run(lambda desk: calls.record_result(desk, call_id, ok=ok))

    def check_reply(self, text: str, *, retries: int = RETRIES) -> Decision:
        """Decide the agent's final reply. One that passes also counts as `observe_assistant`.

        After a denial, `retry` says whether to have the reply written again: `retries` times in a turn.
        """
        text, retries = validation.text("text", text), validation.number("retries", retries)
        decision = self._workspace.run(lambda desk: reply_check.settle_reply(desk, text, retries))
        self._workspace.reporter.decided(self.id, "reply", {"text": text}, decision)
        return decision

    def _explain_reply(self, text: str) -> Decision:
        """As `check_reply`, for a text that the user never saw and so cannot say yes to."""
        return reply_check.check_reply(self._workspace.look(), validation.text("text", text))

    def render(self, *, budget: int = BUDGET) -> str:
        """The rules as prompt text of at most `budget` characters, or "" if there is nothing to say."""
        return render(self._workspace.look().book, validation.number("budget", budget))

    def record_compaction(self) -> None:
        """Note for the session's timeline that its context was compacted."""
        self._workspace.run(lambda desk: desk.note("compaction"))

    def _memo(self, key: str) -> str:
        """What an adapter has noted under this key, or ""."""
        return self._workspace.look().conversation.memos.get(key, "")

    def _update_memo(self, key: str, update: Callable[[str], str]) -> str:
        """Change a memo atomically, and return what it was. `update` may run twice; "" erases the memo."""

        def swap(desk: Desk) -> str:
            memos = desk.conversation.memos
            old = memos.get(key, "")
            if (new := validation.text("memo", update(old))) != old:
                desk.conversation = desk.conversation.but(
                    memos={name: memo for name, memo in {**memos, key: new}.items() if memo}
                )
            return old

        return self._workspace.run(swap)
