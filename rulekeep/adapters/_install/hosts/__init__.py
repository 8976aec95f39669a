"""One module for each host, named after it. Each defines `HOST`."""

from __future__ import annotations

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from rulekeep.errors import UsageError, suggest

if TYPE_CHECKING:
    from rulekeep.adapters._install.host import Host


def names() -> list[str]:
    return sorted(module.name.replace("_", "-") for module in iter_modules(__path__))


def named(name: str) -> Host:
    if (wanted := name.strip().lower()) not in names():
        raise UsageError(f'there is no host "{name}"; {suggest(name, names())}')
    host: Host = import_module(f"{__name__}.{wanted.replace('-', '_')}").HOST
    return host


def every() -> list[Host]:
    return [named(name) for name in names()]
