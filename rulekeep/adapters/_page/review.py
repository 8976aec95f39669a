"""What the page can ask for and do. Each answer is JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping

from rulekeep.adapters import _json as as_json
from rulekeep.adapters._commands.opened import CliSession, Preview
from rulekeep.adapters._json import Json
from rulekeep.adapters._page.timeline import timeline_of
from rulekeep.engine import validation
from rulekeep.engine.store import overview
from rulekeep.engine.store.database import existing_database
from rulekeep.errors import NotFoundError, RulekeepError, UsageError, suggest
from rulekeep.rules.grants import StoppedCall
from rulekeep.rules.receipts import describe_scope, describe_tier
from rulekeep.rules.rule import Rule

MOST_LISTED = 100


def sessions(containing: str = "") -> Json:
    """The latest sessions, and the calls that wait in any."""
    if not (database := existing_database()):
        return {"sessions": [], "more": False, "inbox": [], "problems": []}
    containing = containing.strip() and validation.name("containing", containing.strip())
    listed = overview.latest(database, containing, MOST_LISTED + 1)
    inbox, problems = [], []
    for session_id in overview.holding_calls(database, MOST_LISTED):
        try:
            session = _open(session_id)
            inbox += [_held(session, call) for call in session.pending()]
        except RulekeepError as error:  # One damaged session must not hide the calls of the others.
            problems.append(str(error))
    return {
        "sessions": [as_json.session(listing, None) for listing in listed[:MOST_LISTED]],
        "more": len(listed) > MOST_LISTED,
        "inbox": inbox,
        "problems": problems,
    }


def session(id: str) -> Json:
    opened = _open(id)
    workspace = opened._workspace
    turn = workspace.look().conversation.turn
    return {
        "id": id,
        "owner": workspace.identity.owner,
        "folder": workspace.identity.folder,
        "rules": [_rule(rule, turn) for rule in opened.rules(all=True)],
        "timeline": timeline_of(opened),
    }


def act(session: str, action: str, id: str = "", policy: str = "") -> Json:
    """Change a rule or answer a call, and say what was done."""
    opened = _open(session)
    actions: Mapping[str, Callable[[], str]] = {
        "edit": lambda: f"Edited {opened.edit(id, policy).id}.",
        "suspend": lambda: f"Suspended {opened.suspend(id).id}.",
        "resume": lambda: f"Resumed {opened.resume(id).id}.",
        "revoke": lambda: f"Revoked {opened.revoke(id).id}.",
        "confirm": lambda: f"Confirmed {opened.confirm(id).id}.",
        "keep": lambda: f"Kept for this project as {opened.keep(id).id}.",
        "keep-everywhere": lambda: f"Kept for all sessions as {opened.keep(id, 'owner').id}.",
        "undo": lambda: " ".join(change.receipt for change in opened.undo()),
        "approve": lambda: f"Approved {opened.approve(id).id}. It runs once, when the agent tries again.",
        "reject": lambda: f"Rejected {opened.reject(id).id}.",
    }
    if action not in actions:
        raise UsageError(f'unknown action "{action}"; {suggest(action, actions)}')
    return {"done": actions[action]()}


def try_sentence(session: str, text: str) -> Json:
    return {"changes": [as_json.change(change) for change in Preview(_open(session).id).observe(text)]}


def try_call(session: str, tool: str, arguments: str) -> Json:
    """`arguments` is a JSON object, as typed."""
    try:
        args = json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise UsageError(f'the arguments are not JSON ({error}); write {{"name": "value"}}') from None
    return as_json.explanation(_open(session).explain(tool, args))


def _open(session_id: str) -> CliSession:
    """Only a session that exists: a page that is still open must not bring an erased one back."""
    database = existing_database()
    if not (database and (listing := overview.find(database, validation.name("id", session_id)))):
        raise NotFoundError(f'there is no session "{session_id}"; choose one from the list')
    return CliSession(session_id, cwd=listing.folder)


def _rule(rule: Rule, turn: int) -> Json:
    filed = "locked by the operator" if rule.is_operators else "in the project's rules file"
    scope = filed if rule.locked else describe_scope(rule.scope, turn)
    return as_json.rule(rule) | {"terms": f"{describe_tier(rule)}, {scope}"}


def _held(session: CliSession, call: StoppedCall) -> Json:
    words = {rule.id: rule.words for rule in session.rules()}
    because = [{"id": rule_id, "words": words.get(rule_id, "")} for rule_id in call.rules]
    return as_json.stopped_call(call) | {"session": session.id, "because": because}
