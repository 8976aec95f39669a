"""What a request would do: the host it contacts, and what a well-known API makes of it."""

from __future__ import annotations

import re
from urllib.parse import unquote_plus

from rulekeep.engine.analysis.qualifiers import told_environment
from rulekeep.rules.effects import Effect

_URL = re.compile(
    r"(?:[a-z][a-z0-9+.-]*:[/\\]{2}|//)?(?:[^/\\?#]*@)?(?P<host>\[[^\]]*\]|[^/\\?#:]*)(?::(?P<port>\d+))?"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?",
    re.IGNORECASE,
)


def request_effects(url: str, *, method: str = "GET", body: str = "") -> list[Effect]:
    """The request itself, then what it means to the service. The scheme may be left out."""
    parts = _URL.match(url.strip())
    assert parts is not None, "every part of the pattern is optional"
    host = parts["host"].lower()
    name = {"GET": "net.request", "HEAD": "net.request", "DELETE": "net.delete"}.get(
        method.upper(), "net.write"
    )
    facts = {"host": (host,), "method": (method.upper(),), "env": told_environment(host)}
    return [Effect(name, facts, text=f"{unquote_plus(url)}\n{body}")]
