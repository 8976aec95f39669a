"""From a call to its decision: work out the effects, hear any outside policy, and decide at the desk."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from rulekeep.engine import calls, settings
from rulekeep.engine.analysis import analyse
from rulekeep.engine.analysis.world import Call, World
from rulekeep.engine.calls import Attempt, Decision
from rulekeep.engine.outside import OutsidePolicy, Question, as_rules
from rulekeep.engine.workspace import Workspace
from rulekeep.errors import RulekeepError
from rulekeep.rules.conversation import Desk
from rulekeep.rules.index import Concern, RuleIndex
from rulekeep.rules.rule import Rule

_log = logging.getLogger("rulekeep")
_SELF_PROTECTION = RuleIndex([calls.SELF_PROTECTION])


@dataclass(slots=True)
class Check:
    """The check of one call. If the store, the analysis or the outside policy fails, it is denied."""

    workspace: Workspace
    call: Call
    cwd: Path | None
    outside: OutsidePolicy | None = None
    call_id: str = ""
    agent: str = ""
    watching: bool = False
    _outside_rules: list[Rule] | None = None

    def decide(self) -> Decision:
        return _failing_closed(lambda: self.workspace.run(self._at))

    def explain(self) -> Decision:
        """Spends and logs nothing."""
        return _failing_closed(
            lambda: replace(self._at(self.workspace.look(), always_analyse=True), approval=None)
        )

    def _at(self, desk: Desk, *, always_analyse: bool = False) -> Decision:
        workspace = self.workspace
        index = workspace.binding(desk.book)
        if not (index.rules or always_analyse or self.outside):
            return Decision()
        world = self._world(index)
        effects = tuple(analyse(self.call, world))
        attempt = Attempt(self.call, effects, world.cwd, self.call_id, self.agent, self.watching)
        outside = [Concern(rule, effects) for rule in self._consult(attempt)]
        concerns = [*index.concerns(effects), *outside, *_SELF_PROTECTION.concerns(effects)]
        if not (concerns and (index.rules or outside)):
            return Decision(effects=effects)
        return calls.check_call(desk, attempt, concerns, workspace.rules_file.load().exempt_tools)

    def _world(self, index: RuleIndex) -> World:
        workspace = self.workspace
        own_files = (workspace.database.path, workspace.rules_file.path, workspace.project_file.path)
        return World(
            project=workspace.folder,
            cwd=self.cwd or Path.cwd(),
            home=settings.user_home(),
            rulekeep_home=settings.home(),
            watched=index.paths,
            protected=(*filter(None, own_files), *settings.installed_files()),
            unnoticed=frozenset() if self.outside else index.unnoticed,
            branch=workspace.past_branch,
        )

    def _consult(self, attempt: Attempt) -> list[Rule]:
        """Asked once, so that a second try under the write lock waits for no server."""
        if self.outside and self._outside_rules is None:
            identity, call = self.workspace.identity, self.call
            question = Question(
                identity.id, identity.owner, self.agent, call.tool, call.args, attempt.effects
            )
            self._outside_rules = as_rules(self.outside(question))
        return self._outside_rules or []


def _failing_closed(decide: Callable[[], Decision]) -> Decision:
    try:
        return decide()
    except Exception as error:
        if not isinstance(error, RulekeepError):
            _log.exception("a call could not be checked")
        return calls.failure(error)
