"""`rulekeep stream`: one JSON object a line in, one out. docs/stream.md is the protocol."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, BinaryIO, TextIO

from rulekeep.adapters import _json as as_json
from rulekeep.adapters._hooks import answering
from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._json import Json
from rulekeep.engine.calls import failure
from rulekeep.engine.causes import cause_of
from rulekeep.engine.reply_check import RETRIES
from rulekeep.engine.session import BaseSession
from rulekeep.engine.store.database import open_database
from rulekeep.errors import RulekeepError, UsageError, suggest
from rulekeep.rules.render import BUDGET

PROTOCOL = 1
LONGEST_LINE = 32 << 20
"""In bytes, with the line's end."""
DEEPEST = 100
"""How many objects and arrays may lie within each other, the event included."""
_TOO_DEEP = f"the line is nested more than {DEEPEST} levels deep; flatten the event"


class _Event(dict[str, Any]):
    def __missing__(self, field: str) -> Any:
        raise UsageError(f'the event has no "{field}"; add that field')

    def optional(self, field: str, default: Any = None) -> Any:
        return default if self.get(field) is None else self[field]

    @property
    def id(self) -> str:
        """Of the call or the turn. JSON-RPC ids may be numbers."""
        if not isinstance(given := self.optional("id", ""), str | int | float):
            raise UsageError('"id" is not a string or a number; send the id that the host gave it')
        return str(given)


def _user(session: BaseSession, event: _Event) -> Json:
    origin = event.optional("origin", "subagent" if event.get("agent") else "user")
    changes = [*map(as_json.change, session.observe(event["text"], origin=origin, turn_id=event.id))]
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
        call_id=event.id,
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
    if not event.id:
        raise UsageError('the event has no "id"; add the id of the call that this is the result of')
    session.record_result(event.id, ok=ok)
    return {}


def _reply(session: BaseSession, event: _Event) -> Json:
    if event.get("agent"):
        decision = session._explain_reply(event["text"])
    else:
        decision = session.check_reply(event["text"], retries=event.optional("retries", RETRIES))
    return as_json.decision(decision) | ({"retry": decision.retry} if decision.verdict == "deny" else {})


def _render(session: BaseSession, event: _Event) -> Json:
    return {"prompt": session.render(budget=event.optional("budget", BUDGET))}


def _compact(session: BaseSession, event: _Event) -> Json:
    answer = _render(session, event)
    session.record_compaction()
    return answer


def _hook(event: _Event) -> Json:
    """The hooks choose the session themselves, and answer a failure in the host's own terms."""
    output = answering.answer(str(event["host"]), json.dumps(event["input"]).encode(), Caller.this_process())
    return {"output": json.loads(output or b"{}")}


_HANDLERS: Mapping[str, Callable[[BaseSession, _Event], Json]] = {
    "user": _user,
    "assistant": _assistant,
    "propose": _propose,
    "call": _call,
    "approve": _approve,
    "reject": _reject,
    "result": _result,
    "reply": _reply,
    "render": _render,
    "compact": _compact,
}


def lines_of(source: BinaryIO) -> Iterator[bytes]:
    """Of a line that is too long, only enough is kept to tell that."""
    while line := source.readline(LONGEST_LINE + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = source.readline(1 << 20)
        yield line


def serve(lines: Iterable[bytes], output: TextIO) -> None:
    """Answer every line that is not blank, until the input ends."""
    store = cache(open_database)  # Opened once, so that a deleted store is a failure and not a fresh start.

    @lru_cache(maxsize=256)
    def opened(session_id: str, cwd: str | None, owner: str | None) -> BaseSession:
        return BaseSession(session_id, store=store(), cwd=cwd, owner=owner)

    for line in lines:
        if len(line) > LONGEST_LINE or line.strip():
            print(json.dumps({"protocol": PROTOCOL, **_answer(line, opened)}), file=output, flush=True)


def _answer(line: bytes, open_session: Callable[..., BaseSession]) -> Json:
    event, session = _Event(), None
    try:
        event = _parse(line)
        _check_depth(event)
        if (kind := str(event["event"])) == "hook":
            return _hook(event)
        if (handle := _HANDLERS.get(kind)) is None:
            raise UsageError(f'unknown event "{kind[:40]}"; {suggest(kind, [*_HANDLERS, "hook"])}')
        for field in ("session", "cwd", "owner"):
            if not isinstance(event.get(field), str | None):
                raise UsageError(f'"{field}" is not a string; put it in quotes')
        session = open_session(event["session"], event.get("cwd") or None, event.get("owner"))
        answer = handle(session, event)
    except Exception as error:
        may_be_call = event.get("event") in ("call", None)
        answer = as_json.decision(failure(error)) if may_be_call else {"error": cause_of(error)}
    with suppress(RulekeepError):
        answer |= {"in_force": len(session.rules())} if session else {}
    return answer


def _parse(line: bytes) -> _Event:
    if len(line) > LONGEST_LINE:
        raise UsageError(f"the line is longer than {LONGEST_LINE >> 20} MiB; send less in one event")
    try:
        event = json.loads(line)
    except RecursionError:
        raise UsageError(_TOO_DEEP) from None
    except ValueError as error:
        raise UsageError(f"the line is not JSON ({error}); send one UTF-8 JSON object a line") from None
    if not isinstance(event, dict):
        raise UsageError(
            'the line is not a JSON object; send one such as {"event": "compact", "session": "s"}'
        )
    return _Event(event)


def _check_depth(event: _Event) -> None:
    level: list[Any] = [event]
    for _ in range(DEEPEST):
        members = (m for value in level for m in (value.values() if isinstance(value, dict) else value))
        level = [member for member in members if isinstance(member, dict | list)]
        if not level:
            return
    raise UsageError(_TOO_DEEP)
