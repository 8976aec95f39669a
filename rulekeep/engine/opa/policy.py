"""A company's own OPA policy, as the outside policy of a session."""

from __future__ import annotations

import os
import reprlib
from functools import lru_cache
from typing import Any

from rulekeep.engine.opa.inputs import question_input
from rulekeep.engine.opa.server import OpaError, Server, parse_url
from rulekeep.engine.outside import Opinion, Question
from rulekeep.errors import UsageError
from rulekeep.rules.decide import STRICTNESS
from rulekeep.rules.render import inert

TIMEOUT = 2.0
_DATA_API = "/v1/data/"


class OpaPolicy:
    """Asks a rule of a running OPA about every call: `Session(..., policy=OpaPolicy(url))`.

    `url` names the rule, as in `http://127.0.0.1:8181/v1/data/company/agents/decision`. `token` is a bearer
    token, by default `$RULEKEEP_OPA_TOKEN`. With no usable answer in `timeout` seconds, the call is denied.
    """

    def __init__(self, url: str, *, timeout: float = TIMEOUT, token: str | None = None) -> None:
        parts = parse_url(url)
        prefix, _, path = parts.path.partition(_DATA_API)
        self._path = path.strip("/")
        if not self._path:
            raise UsageError(f"the URL of the OPA policy names no rule; end it with {_DATA_API}PACKAGE/RULE")
        self._name = f"data.{self._path.replace('/', '.')}"
        self._server = Server(parts._replace(path=prefix), timeout=timeout, token=token)

    def __repr__(self) -> str:
        return f"<OpaPolicy {self._name} at {self._server.address}>"

    def __call__(self, question: Question) -> Opinion:
        result = self._server.query(self._path, question_input(question))
        place = f"{self._name} in OPA at {self._server.address}"
        if result is None:
            raise OpaError(f"{place} is undefined for this call; check its name, and give it a default")
        read = _objections if self._path.rpartition("/")[2] == "deny" else _decision
        if opinion := read(result):
            return opinion
        raise OpaError(
            f"{place} is {inert(reprlib.repr(result), 120)}, which is no verdict; "
            'make it true, false, or {"verdict": "allow", "ask" or "deny", "reason": "..."}'
        )

    def close(self) -> None:
        """Drop the open connections. The next call makes a new one."""
        self._server.close()


def _decision(result: Any) -> Opinion | None:
    """An object with `allow` may hold nothing else that could object, as a whole package might."""
    if isinstance(result, bool):
        return Opinion("allow" if result else "deny")
    if result in STRICTNESS:
        return Opinion(result)
    if not (isinstance(result, dict) and ("verdict" in result or result.keys() <= {"allow", "reason"})):
        return None
    inner, reason = result.get("verdict", result.get("allow")), result.get("reason", "")
    opinion = _decision(inner) if isinstance(reason, str) else None
    return opinion and Opinion(opinion.verdict, reason)


def _objections(result: Any) -> Opinion | None:
    """By custom, a rule named `deny` is true, or a set of messages, if it objects."""
    if isinstance(result, bool):
        return Opinion("deny" if result else "allow")
    if isinstance(result, list):
        return Opinion("deny" if result else "allow", " ".join(map(str, result)))
    return None


def ask_configured(question: Question) -> Opinion:
    """Ask the policy that the environment names. A faulty setting denies calls, and hinders nothing else."""
    settings = (os.environ.get(f"RULEKEEP_OPA_{name}", "").strip() for name in ("POLICY", "TIMEOUT", "TOKEN"))
    return _configured(*settings)(question)


@lru_cache(maxsize=4)
def _configured(url: str, seconds: str, token: str) -> OpaPolicy:
    try:
        timeout = float(seconds or TIMEOUT)
    except ValueError:
        raise UsageError("RULEKEEP_OPA_TIMEOUT is not a number; set it to seconds") from None
    try:
        return OpaPolicy(url, timeout=timeout, token=token)
    except UsageError as error:
        raise UsageError(f"RULEKEEP_OPA_POLICY cannot be used: {error}") from None
