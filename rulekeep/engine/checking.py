"""From a call to its decision: work out the effects, hear any outside policy, and decide at the desk."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from rulekeep.engine import calls
from rulekeep.engine.analysis import analyse
from rulekeep.engine.analysis.world import Call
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
    _analysed: tuple[RuleIndex, Attempt] | None = None

    def decide(self) -> Decision:
        return _failing_closed(self._decide)

    def explain(self) -> Decision:
        """Spends and logs nothing."""
        return _failing_closed(
            lambda: replace(self._at(self.workspace.look(), always_analyse=True), approval=None)
        )

    def _decide(self) -> Decision:
        """Most calls concern no rule, and need no desk."""
        if not self.outside and (index := self.workspace.at_rest()):
            if not index.rules:
                return Decision()
            effects = self._analyse(index).effects
            if not (index.concerns(effects) or _SELF_PROTECTION.concerns(effects)):
                return Decision(effects=effects)
        return self.workspace.run(self._at)

    def _at(self, desk: Desk, *, always_analyse: bool = False) -> Decision:
        workspace = self.workspace
        index = workspace.binding(desk.book)
        if not (index.rules or always_analyse or self.outside):
            return Decision()
        attempt = self._analyse(index)
        effects = attempt.effects
        outside = [Concern(rule, effects) for rule in self._consult(attempt)]
        concerns = [*index.concerns(effects), *outside, *_SELF_PROTECTION.concerns(effects)]
        if not (concerns and (index.rules or outside)):
            return Decision(effects=effects)
        return calls.check_call(desk, attempt, concerns, workspace.rules_file.load().exempt_tools)

    def _analyse(self, index: RuleIndex) -> Attempt:
        """What is looked for depends on the rules, so this is done again if they have changed."""
        if self._analysed and self._analysed[0] is index:
            return self._analysed[1]
        workspace, cwd = self.workspace, self.cwd or Path.cwd()
        world = workspace.surroundings.world(
            index, cwd, workspace.past_branch, notices_all=bool(self.outside)
        )
        effects = tuple(analyse(self.call, world))
        attempt = Attempt(self.call, effects, cwd, self.call_id, self.agent, self.watching)
        self._analysed = index, attempt
        return attempt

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
