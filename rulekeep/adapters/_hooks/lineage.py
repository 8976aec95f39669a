"""What a session gets from earlier ones: a fork inherits its parent's rules, and a new one hears of them."""

from __future__ import annotations

import shlex
from functools import lru_cache
from itertools import islice
from pathlib import Path
from weakref import WeakSet

from rulekeep.adapters._hooks.events import joined
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.engine.project import project_of
from rulekeep.engine.session import BaseSession
from rulekeep.engine.store import archive, directory, overview
from rulekeep.rules.policies import Halt
from rulekeep.rules.render import inert
from rulekeep.rules.rule import Rule

_STAGE = "lineage"
"""The memo is empty in a new session, then one of the two below."""
_SEEKING, _SETTLED = "seeking its parent", "settled"
_MOST_SESSIONS, _MOST_NAMED = 10, 3
_settled: WeakSet[BaseSession] = WeakSet()
"""Spares each call of these sessions a look at the memo."""


def start_fork(visit: Visit) -> None:
    if visit.forked_from:
        visit.session._update_memo(_STAGE, lambda stage: stage or _SEEKING)


def seeks_parent(visit: Visit) -> bool:
    if not visit.forked_from or visit.session in _settled:
        return False
    stage = visit.session._memo(_STAGE)
    if stage == _SETTLED:
        _settled.add(visit.session)
    return stage == _SEEKING


def inherit(visit: Visit, *, last_chance: bool) -> str:
    """Give a fork its parent's rules as soon as the host tells the parent. Returns what to tell the user."""
    if not (visit.forked_from and seeks_parent(visit)):
        return ""
    session, workspace = visit.session, visit.session._workspace
    parent = visit.forked_from()
    if not (parent or last_chance):
        return ""
    if not overview.find(workspace.database, parent):
        session._update_memo(_STAGE, lambda _: "")
        own = _own_rules(session)
        return joined(f"This fork has {_listed(own)}" if own else "", left_behind(visit))
    first_prompt = workspace.look().conversation.user_said
    archive.fork_session(workspace.database, parent, session.id, workspace.now(), replacing=True)
    session._update_memo(_STAGE, lambda _: _SETTLED)
    inherited = _own_rules(session)
    receipts = [change.receipt for change in session.observe(first_prompt)] if first_prompt else []
    return joined(f"This fork inherits {_listed(inherited)}" if inherited else "", *receipts)


def left_behind(visit: Visit) -> str:
    """Once in a session: the rules that ended with the last one in this project, and how to keep them."""
    if visit.scene.agent or visit.session._update_memo(_STAGE, lambda stage: stage or _SETTLED):
        return ""
    if not (earlier := _predecessor(visit.session)):
        return ""
    here = {rule.words for rule in visit.session.rules()}
    left = [
        rule
        for rule in _own_rules(earlier)
        if rule.scope.is_endless and Halt() not in rule.policies and rule.words not in here
    ]
    if not left:
        return ""
    command = f"rulekeep keep {left[0].id} --session {shlex.quote(earlier.id)}"
    keep = f", or keep it for this project with `{command}`" if visit.has_cli else ""
    return f"Left behind in your last session: {_listed(left)}\nTo bring one along, say it again{keep}."


def _predecessor(session: BaseSession) -> BaseSession | None:
    """The owner's latest other session in this project in which anything was said."""
    store, identity = session._workspace.database, session._workspace.identity
    project = lru_cache(lambda folder: project_of(Path(folder)))
    others = (
        BaseSession(other.id, store=store, cwd=other.folder)
        for other in directory.list_sessions(store)
        if other.id != identity.id and other.owner == identity.owner
        if project(other.folder) == identity.project
    )
    return next((other for other in islice(others, _MOST_SESSIONS) if _was_used(other)), None)


def _was_used(session: BaseSession) -> bool:
    conversation = session._workspace.look().conversation
    return bool(conversation.turn or conversation.batch)


def _own_rules(session: BaseSession) -> list[Rule]:
    return [rule for rule in session.rules() if rule.scope.reach == "session" and not rule.locked]


def _listed(rules: list[Rule]) -> str:
    named = ", ".join(f'{rule.id} "{inert(rule.words, 80)}"' for rule in rules[:_MOST_NAMED])
    return f"{named} and {len(rules) - _MOST_NAMED} more" if len(rules) > _MOST_NAMED else named
