"""`rulekeep stream`: one JSON object a line in, one out. docs/stream.md is the protocol."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, TextIO

from rulekeep.adapters import _json as as_json
from rulekeep.adapters._json import Json
from rulekeep.engine.calls import failure
from rulekeep.engine.causes import cause_of
from rulekeep.engine.session import BaseSession
from rulekeep.engine.store.database import open_database
from rulekeep.errors import RulekeepError, UsageError, suggest
from rulekeep.rules.render import BUDGET

PROTOCOL = 1


class _Event(dict[str, Any]):
    def __missing__(self, field: str) -> Any:
        raise UsageError(f'the event has no "{field}"; add that field')

    def optional(self, field: str, default: Any = None) -> Any:
        return default if self.get(field) is None else self[field]

    @property
    def call_id(self) -> str:
        """JSON-RPC ids may be numbers."""
        if not isinstance(given := self.optional("id", ""), str | int | float):
            raise UsageError('"id" is not a string or a number; send the id that the host gave the call')
        return str(given)


def _user(session: BaseSession, event: _Event) -> Json:
    origin = event.optional("origin", "subagent" if event.get("agent") else "user")
    changes = [as_json.change(change) for change in session.observe(event["text"], origin=origin)]
    invitation = session.invitation() if origin == "user" else ""
    return {"changes": changes} | ({"invitation": invitation} if invitation else {})


def _propose(session: BaseSession, event: _Event) -> Json:
    return {"changes": [as_json.change(session.propose(event["quote"], event.get("policy")))]}


def _assistant(session: BaseSession, event: _Event) -> Json:
    text = event["text"]
    if not event.get("agent"):
        session.observe_assistant(text)
    return {}


def _call(session: BaseSession, event: _Event) -> Json:
    decision = session.check(
        event["tool"],
        event.get("args"),
        call_id=event.call_id,
        agent=event.optional("agent", ""),
        cwd=event.get("cwd") or None,
        effects=event.optional("effects", ()),
        annotations=event.get("annotations"),
    )
    return as_json.decision(decision)


def _approve(session: BaseSession, event: _Event) -> Json:
    session.approve(event["approval"])
    return {}


def _reject(session: BaseSession, event: _Event) -> Json:
    session.reject(event["approval"])
    return {}


def _result(session: BaseSession, event: _Event) -> Json:
    ok = event.optional("ok", True)
    if not isinstance(ok, bool):
        raise UsageError(f'"ok" is {json.dumps(ok)[:40]}; send true or false')
    if not event.call_id:
        raise UsageError('the event has no "id"; add the id of the call that this is the result of')
    session.record_result(event.call_id, ok=ok)
    return {}


def _reply(session: BaseSession, event: _Event) -> Json:
    check = session._explain_reply if event.get("agent") else session.check_reply
    return as_json.decision(check(event["text"]))


def _compact(session: BaseSession, event: _Event) -> Json:
    prompt = session.render(budget=event.optional("budget", BUDGET))
    session.record_compaction()
    return {"prompt": prompt}


_HANDLERS: Mapping[str, Callable[[BaseSession, _Event], Json]] = {
    "user": _user,
    "assistant": _assistant,
    "propose": _propose,
    "call": _call,
    "approve": _approve,
    "reject": _reject,
    "result": _result,
    "reply": _reply,
    "compact": _compact,
}


def serve(lines: Iterable[bytes], output: TextIO) -> None:
    """Answer every line that is not blank, until the input ends."""
    store = cache(open_database)  # Opened once, so that a deleted store is a failure and not a fresh start.

    @lru_cache(maxsize=256)
    def opened(session_id: str, cwd: str | None, owner: str | None) -> BaseSession:
        return BaseSession(session_id, store=store(), cwd=cwd, owner=owner)

    for line in filter(bytes.strip, lines):
        print(json.dumps({"protocol": PROTOCOL, **_answer(line, opened)}), file=output, flush=True)


def _answer(line: bytes, open_session: Callable[..., BaseSession]) -> Json:
    event, session = _Event(), None
    try:
        event = _parse(line)
        handle = _HANDLERS.get(kind := str(event["event"]))
        if handle is None:
            raise UsageError(f'unknown event "{kind[:40]}"; {suggest(kind, _HANDLERS)}')
        for field in ("session", "cwd", "owner"):
            if not isinstance(event.get(field), str | None):
                raise UsageError(f'"{field}" is not a string; put it in quotes')
        session = open_session(event["session"], event.get("cwd") or None, event.get("owner"))
        answer = handle(session, event)
    except Exception as error:
        is_call = event.get("event") == "call"
        answer = as_json.decision(failure(error)) if is_call else {"error": cause_of(error)}
    with suppress(RulekeepError):
        answer |= {"in_force": len(session.rules())} if session else {}
    return answer


def _parse(line: bytes) -> _Event:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the line is not JSON ({error}); send one UTF-8 JSON object a line") from None
    if not isinstance(event, dict):
        raise UsageError(
            'the line is not a JSON object; send one such as {"event": "compact", "session": "s"}'
        )
    return _Event(event)
