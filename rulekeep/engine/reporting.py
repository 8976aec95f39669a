"""Telling the application what a session decides and changes: its callbacks, and standard logging."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from rulekeep.engine.calls import Decision
from rulekeep.rules.receipts import Change

OnDecision = Callable[[str, str, Mapping[str, Any], Decision], object]
"""Takes the session's id, the tool, its arguments and the decision. For a reply the tool is "reply"."""
OnChange = Callable[[str, Change], object]
"""Takes the session's id and the change."""

_log = logging.getLogger("rulekeep")
_log.addHandler(logging.NullHandler())


@dataclass(frozen=True, slots=True)
class Reporter:
    """The log names ids only. Users' words and arguments go to the callbacks alone."""

    on_decision: OnDecision | None = None
    on_change: OnChange | None = None

    def decided(self, session: str, tool: str, args: Mapping[str, Any], decision: Decision) -> None:
        if decision.error:
            _log.error("session %s: %s could not be checked: %s", session, tool, decision.error)
        elif decision.verdict == "allow":
            _log.debug("session %s: allow %s", session, tool)
        else:
            _log.info("session %s: %s %s (%s)", session, decision.verdict, tool, ", ".join(decision.rules))
        if self.on_decision:
            _tell(self.on_decision, session, tool, args, decision)

    def changed(self, session: str, changes: Iterable[Change]) -> None:
        for change in changes:
            _log.info("session %s: %s %s", session, change.kind, ", ".join(rule.id for rule in change.rules))
            if self.on_change:
                _tell(self.on_change, session, change)


def _tell(callback: Callable[..., object], *news: object) -> None:
    """What it reports is already stored, so a callback that fails cannot alter the outcome."""
    try:
        callback(*news)
    except Exception:
        _log.exception("a callback failed")
