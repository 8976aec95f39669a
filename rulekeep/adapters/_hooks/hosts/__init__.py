"""The dialects. The module `some_host` holds the `DIALECT` of `rulekeep hook some-host`."""

from __future__ import annotations

import pkgutil
from functools import cache
from importlib import import_module

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect
from rulekeep.adapters._hooks.payloads import Payload
from rulekeep.errors import UsageError, suggest


@cache
def names() -> tuple[str, ...]:
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    return tuple(sorted(name.replace("_", "-") for name in modules if not name.startswith("_")))


@cache
def dialect(host: str) -> Dialect:
    if host not in names():
        raise UsageError(f'there is no host "{host}"; {suggest(host, names())}')
    found: Dialect = import_module(f"{__name__}.{host.replace('-', '_')}").DIALECT
    return found


def speaker(installed: Dialect, payload: Payload, caller: Caller) -> Dialect:
    """The host that really sent the payload, since some run the hooks in other hosts' settings."""
    guests = _guests(installed.name)
    return next((g for g in guests if g.recognises and g.recognises(payload, caller)), installed)


@cache
def _guests(host: str) -> tuple[Dialect, ...]:
    return tuple(guest for guest in map(dialect, names()) if host in guest.borrows)
