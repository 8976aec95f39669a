"""What a request would do: the host it contacts, and what a well-known API makes of it."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from urllib.parse import parse_qs, unquote, unquote_plus

from rulekeep.engine.analysis.arguments import Arguments
from rulekeep.engine.analysis.qualifiers import told_environment
from rulekeep.engine.analysis.targets import targeted
from rulekeep.rules.data import load_toml
from rulekeep.rules.effects import Effect
from rulekeep.rules.patterns import glob_matches

_DATA = load_toml(__package__, "apis.toml")
_URL = re.compile(
    r"(?:[a-z][a-z0-9+.:-]{0,40}:[/\\]{2}|//)?(?:[^/\\?#]*@)?(?P<host>\[[^\]]*\]|[^/\\?#:]*)(?::(?P<port>\d+))?"
    r"(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?",
    re.IGNORECASE,
)
_HOST = re.compile(r"[\w.:-]{1,253}")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_BY_METHOD = {"GET": "net.request", "HEAD": "net.request", "OPTIONS": "net.request", "DELETE": "net.delete"}


def method_among(*words: str) -> str:
    """The first of the words that is an HTTP method, in capitals, or ""."""
    return next((word.upper() for word in words if word.upper() in _METHODS), "")


def host_of(address: str) -> str:
    """The host in a URL, in `user@host:path` or in `host:port`."""
    parts = _URL.match(address)
    return parts["host"].lower() if parts else ""


def request_effects(url: str, *, method: str = "GET", body: str = "") -> list[Effect]:
    """The request itself, then what it means to the service. The scheme may be left out."""
    parts = _URL.match(url.strip())
    if parts is None or url.lower().startswith(("about:", "data:", "file:")):
        return []
    host, method = unquote(parts["host"]).lower().strip("[]").rstrip("."), method.upper()
    path = parts["path"].rstrip("/")
    name = "net.request" if _only_asks(method, path, body) else _BY_METHOD.get(method, "net.write")
    text = "\n".join(dict.fromkeys(filter(None, [url, unquote_plus(url), body])))
    if not _HOST.fullmatch(host):
        return [Effect(name, {"method": (method,)}, text=text, unknown=frozenset({"host"}))]
    facts = {"host": _host_spellings(host, parts["port"]), "method": (method,)}
    if environment := told_environment(host.rpartition(".")[0] or host):  # `.dev` is only a domain's ending.
        facts["env"] = (*environment[:-1], host)
    effects = [Effect(name, facts, text=text)]
    if api := next((api for api in _DATA["api"] if _fits(api, host, path, method, body)), None):
        service = (api["service"],) if "service" in api else ()
        _, on_branch, branch = path.partition("/refs/heads/")
        in_path = {"branch": branch} if on_branch else {}
        args = Arguments({**parse_qs(parts["query"] or ""), **_fields(body), **in_path})
        effects += (
            found for name in api["effect"].split() for found in targeted(name, args, {"service": service})
        )
    return effects


def _only_asks(method: str, path: str, body: str) -> bool:
    """Some services take a query by POST."""
    if path.endswith("/graphql"):
        return "query" in body and "mutation" not in body
    return method == "POST" and path.rpartition("/")[2] in _DATA["queries"]


def _host_spellings(host: str, port: str | None) -> tuple[str, ...]:
    is_local = any(glob_matches(name, host) for name in _DATA["loopback"]) and not host[-1].isalpha()
    names = [host, "localhost"] if is_local else [host]
    return (*names, *(f"{name}:{port}" for name in names if port))


def _fits(api: Mapping[str, str], host: str, path: str, method: str, body: str) -> bool:
    return (
        method in api.get("method", "POST PUT PATCH").split()
        and any(glob_matches(pattern, host) for pattern in api.get("host", "*").split())
        and any(glob_matches(f"*{pattern}", path) for pattern in api.get("path", "*").split())
        and api.get("body", "") in body
    )


def _fields(body: str) -> Mapping[str, object]:
    """The fields of a JSON or form body."""
    try:
        decoded = json.loads(body)
    except (ValueError, RecursionError):
        return parse_qs(body.replace("\n", "&")) or {"text": body}
    return decoded if isinstance(decoded, dict) else {"body": decoded}
