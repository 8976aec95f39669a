"""A connection to OPA on which every failure is an `OpaError` that names the cause and the fix."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit

from rulekeep.engine.extras import extra
from rulekeep.errors import RulekeepError, UsageError
from rulekeep.rules.render import inert

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_STRICT = {"strict-builtin-errors": "true"}
"""Without it, a rule with a faulty pattern just does not match."""


class OpaError(RulekeepError):
    """OPA gave no usable answer."""


def parse_url(url: object) -> SplitResult:
    try:
        parts = urlsplit(url.strip() if isinstance(url, str) else "")
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable:
        raise UsageError("OPA's address is not a URL; write it as http://HOST:PORT or https://HOST")
    if parts.username or parts.query:
        raise UsageError("OPA's URL holds a login or a query; give a token in RULEKEEP_OPA_TOKEN instead")
    return parts


class Server:
    def __init__(self, url: SplitResult, *, timeout: float, token: str | None = None) -> None:
        if isinstance(timeout, bool) or not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
            raise UsageError(f"timeout={timeout!r} is not a time; pass a number of seconds above 0")
        token = os.environ.get("RULEKEEP_OPA_TOKEN", "").strip() if token is None else token
        if not (isinstance(token, str) and token.isascii() and token.isprintable()):
            raise UsageError("OPA's token is not one line of ASCII text; copy it again")
        with extra("opa"):
            from opa_client import OpaClient  # type: ignore[import-untyped]

        self.address = f"{url.scheme}://{url.netloc}"
        self._timeout = timeout
        self._client = OpaClient(ssl=url.scheme == "https", token=token, timeout=timeout, retries=0)
        # The client's own host and port cannot spell IPv6, or the prefix of a reverse proxy.
        self._client.root_url = f"{self.address}{url.path.rstrip('/')}/v1"
        if url.hostname in _LOOPBACK:
            self._client._session.trust_env = False  # Or HTTP_PROXY would apply.

    def query(self, path: str, given: Mapping[str, object]) -> Any:
        """The value of the rule at `path`, or None if it is undefined."""
        with self._asking():
            return self._client.query_rule(given, "", path, query_params=_STRICT).get("result")

    def put_policy(self, name: str, source: str) -> None:
        with self._asking():
            self._client.update_policy_from_string(source, name, rego_compat=False)

    def put_data(self, path: str, value: Mapping[str, object]) -> None:
        with self._asking():
            self._client.update_or_create_data(dict(value), path)

    def patch_data(self, path: str, changes: Mapping[tuple[str, ...], object | None]) -> None:
        """Set the values at these keys beneath `path`, in one transaction. None removes one."""
        patches = [
            {"path": "".join(f"/{quote(key, safe='').replace('~', '~0')}" for key in keys)}
            | ({"op": "remove"} if value is None else {"op": "add", "value": value})
            for keys, value in changes.items()
        ]
        with self._asking():
            self._client.patch_data(path, patches)

    def close(self) -> None:
        self._client.close_connection()

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """The client's errors share no base, and it lets those of `requests` through."""
        try:
            yield
        except Exception as error:
            raise OpaError(f"OPA at {self.address} {self._fault(error)}") from error

    def _fault(self, error: Exception) -> str:
        from requests import exceptions

        if isinstance(error, exceptions.Timeout) or "timed out" in str(error):
            return f"gave no answer in {self._timeout:g} s; check its load, or allow it more time"
        if isinstance(error, exceptions.SSLError):
            return "has no certificate that is trusted here; name its authority in REQUESTS_CA_BUNDLE"
        if isinstance(error, exceptions.ConnectionError):
            return "cannot be reached; start it, or correct its address"
        complaint = _complaint(error)
        if complaint.get("code") == "unauthorized":
            return "refused access; put a token that it accepts in RULEKEEP_OPA_TOKEN"
        if not (isinstance(complaint.get("message"), str) and complaint["message"]):
            return "answered with something that is not OPA's API; correct its address"
        details = [d.get("message") for d in complaint.get("errors") or () if isinstance(d, dict)]
        said = inert(": ".join(map(str, [complaint["message"], *details[:3]])), 300)
        return f'answered "{said}"; correct its policy or its configuration'


def _complaint(error: Exception) -> Mapping[str, Any]:
    """OPA's own error document, which the client either takes apart or leaves in the response."""
    if (response := getattr(error, "response", None)) is None:
        return {"code": getattr(error, "expression", ""), **vars(error)}
    try:
        return dict(response.json())
    except (TypeError, ValueError):
        return {}
