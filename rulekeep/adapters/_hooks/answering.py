"""From the bytes that a host sends to the bytes that it gets back. Any number of threads may be in here."""

from __future__ import annotations

import logging
from dataclasses import replace
from functools import partial

from rulekeep.adapters._hooks import arrivals, hosts, mode, payloads, sessions, subagents
from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect
from rulekeep.adapters._hooks.events import Outcome
from rulekeep.adapters._hooks.failing import encode, failure
from rulekeep.adapters._hooks.payloads import Payload
from rulekeep.adapters._hooks.responding import respond
from rulekeep.adapters._hooks.visit import Visit
from rulekeep.engine import settings
from rulekeep.engine.causes import cause_of
from rulekeep.errors import RulekeepError, UsageError

_log = logging.getLogger("rulekeep")


def answer(host: str, payload: bytes, caller: Caller) -> bytes:
    """What the hook prints before it exits with 0. It raises nothing but `UsageError` for an unknown host."""
    installed = hosts.dialect(host)
    now = mode.current(settings.home())
    try:
        parsed = payloads.parse(payload)
        dialect = hosts.speaker(installed, parsed, caller)
        name = dialect.event_name(parsed)
        return encode(dialect.write(name, parsed, _outcome(dialect, name, parsed, caller, now)))
    except Exception as error:
        if not isinstance(error, RulekeepError):
            _log.exception("a hook failed")
        if now.name == "paused":
            return b""
        return failure(host, payload, caller, cause_of(error), stop=now.name != "watching")


def _outcome(dialect: Dialect, name: str, payload: Payload, caller: Caller, now: mode.Mode) -> Outcome:
    if not name:
        raise UsageError(f"the hook's input names no event; check that it comes from {dialect.title}")
    if not (hook := dialect.hooks.get(name)):
        return Outcome()
    arrivals.note(settings.home(), dialect.name, name)
    event = hook.read(payload)
    if event is None:
        return Outcome()
    scene = dialect.scene(payload, caller)
    scene = replace(scene, cwd=str(caller.cwd / scene.cwd))
    if dialect.names_only_parents:
        scene = subagents.rooted(settings.home(), scene)
    if now.name == "away" or caller.env.get("RULEKEEP_UNATTENDED", "") not in ("", "0"):
        scene = replace(scene, attended=False)
    visit = Visit(
        sessions.open_session(scene, watching=now.name == "watching"),
        scene,
        informs=hook.informs,
        mode=now,
        shows_notices=dialect.shows_notices,
        forked_from=dialect.forked_from and partial(dialect.forked_from, payload),
        is_compacting=dialect.is_compacting and partial(dialect.is_compacting, payload, caller),
    )
    return dialect.mediate(visit, payload, event, respond) if dialect.mediate else respond(visit, event)
