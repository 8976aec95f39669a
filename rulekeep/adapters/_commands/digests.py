"""What happened while the user was away, in one session or in all of a folder's."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from rulekeep.adapters import _json as as_json
from rulekeep.adapters._commands import choosing, views
from rulekeep.adapters._commands.opened import CliSession
from rulekeep.adapters._commands.terminal import print_json, print_table, say
from rulekeep.adapters._commands.views import Entry
from rulekeep.rules.grants import StoppedCall
from rulekeep.rules.ledger import KEPT, Event

_EVER = datetime.fromtimestamp(0, UTC)
_FATES = {
    "denied": "denied",
    "watched": "only watched",
    "approved": "approved",
    "rejected": "refused",
    "pending": "held",
}


def sessions(named: str | None, since: datetime = _EVER) -> list[CliSession]:
    """The named session, or else those here that were used since then, the latest last."""
    if named is not None:
        return [choosing.require_session(named)]
    used = [listing for listing in choosing.sessions_here() if listing.touched >= since]
    return [choosing.open_session(listing) for listing in reversed(used)]


def pending(opened: Sequence[CliSession], *, json: bool) -> None:
    held = [(session.id, call) for session in opened for call in session.pending()]
    held.sort(key=lambda pair: pair[1].time)
    if json:
        print_json([{**as_json.stopped_call(call), "session": session} for session, call in held])
        return
    if not held:
        say("No call is waiting.")
        return
    rows = [
        (session, [c.id, views.when(c.time), ", ".join(c.rules), c.tool, c.summary]) for session, c in held
    ]
    _print_by_session(("id", "time", "held by", "tool", "call"), rows)
    session, call = held[-1]
    option = (
        f" --session {shlex.quote(session)}" if [s.id for s in choosing.sessions_here()] != [session] else ""
    )
    say(f"\nAnswer with `rulekeep approve {call.id}{option}` or `reject`, then tell the agent to carry on.")


def log(opened: Sequence[CliSession], since: datetime = _EVER, *, last: int | None, json: bool) -> None:
    entries = [
        (session.id, entry) for session in opened for entry in _entries(session, session is opened[-1])
    ]
    entries = sorted((e for e in entries if views.time_of(e[1]) >= since), key=lambda e: views.time_of(e[1]))
    entries = entries[-last:] if last else entries
    if json:
        print_json([_entry_json(session, entry) for session, entry in entries])
        return
    if not entries:
        say("Nothing has happened yet." if since == _EVER else "Nothing has happened in that time.")
        return
    _print_by_session(views.LOG_HEADINGS, [(session, views.entry_row(entry)) for session, entry in entries])
    fates: Counter[str] = Counter(entry.status for _, entry in entries if isinstance(entry, StoppedCall))
    if counts := ", ".join(f"{fates[status]} {fate}" for status, fate in _FATES.items() if status in fates):
        waiting = " `rulekeep pending` lists those that wait." if "pending" in fates else ""
        say(f"\nCalls: {counts}.{waiting}")


def _entries(session: CliSession, with_kept: bool) -> list[Entry]:
    """Every session knows the kept rules' history, so only one tells it."""
    events = (event for event in session.history() if event.rule.tier != "remark")
    return [*(e for e in events if with_kept or not e.rule.id.startswith(KEPT)), *session.stopped()]


def _entry_json(session: str, entry: Entry) -> as_json.Json:
    if isinstance(entry, Event):
        return {**as_json.event(entry), "session": entry.session}
    return {"kind": "call", **as_json.stopped_call(entry), "session": session}


def _print_by_session(headings: Sequence[str], rows: Sequence[tuple[str, list[str]]]) -> None:
    names = dict.fromkeys(session for session, _ in rows)
    for number, name in enumerate(names):
        if len(names) > 1:
            say("\n" * bool(number) + f"Session {name}", "bold")
        print_table(headings, [row for session, row in rows if session == name])
