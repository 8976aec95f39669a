"""The answer when rulekeep cannot do its work. It imports nothing heavy: the install may be what broke."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from rulekeep.adapters._hooks import hosts, payloads
from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect
from rulekeep.adapters._hooks.events import Outcome

_WAY_OUT = "`rulekeep doctor` looks into it, and `rulekeep pause` lets the work go on unchecked."
_EVENT_NAME = re.compile(rb'"hook_?event_?name"\s*:\s*"(\w+)"', re.IGNORECASE)


def failure(host: str, raw: bytes, caller: Caller, cause: str, *, stop: bool = True) -> bytes:
    """Stop a call, and otherwise only warn, so that the user can still talk to the agent."""
    dialect, event = _salvage(hosts.dialect(host), raw, caller)
    hook = dialect.hooks.get(event)
    if hook.gate if hook else b'"tool_name"' in raw:
        event = event if hook else next(name for name, other in dialect.hooks.items() if other.gate)
        return encode(dialect.write(event, {}, unchecked_call(cause, stop=stop)))
    warning = f"rulekeep failed, so a rule may have been missed: {cause}. {_WAY_OUT}"
    relayed = hook and hook.informs and not dialect.shows_notices
    outcome = Outcome(context=f"Tell the user: {warning}") if relayed else Outcome(notice=warning)
    return encode(dialect.write(event, {}, outcome))


def unchecked_call(cause: str, *, stop: bool = True) -> Outcome:
    if not stop:
        return Outcome(notice=f"rulekeep could not check this call: {cause}.")
    reason = f"rulekeep could not check this call, so it is stopped. Tell the user: {cause}. {_WAY_OUT}"
    return Outcome("deny", reason)


def encode(output: dict[str, Any]) -> bytes:
    return json.dumps(output).encode() + b"\n" if output else b""


def _salvage(dialect: Dialect, raw: bytes, caller: Caller) -> tuple[Dialect, str]:
    """Who sent which event, even if the payload was cut off or another dialect is what broke."""
    with suppress(Exception):
        payload = payloads.parse(raw)
        dialect = hosts.speaker(dialect, payload, caller)
        return dialect, dialect.event_name(payload)
    named = _EVENT_NAME.search(raw)
    return dialect, named[1].decode() if named else ""
