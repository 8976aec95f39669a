"""OpenAI-compatible and Anthropic endpoints. No error here repeats the key or what a server wrote."""

from __future__ import annotations

import ipaddress
import json
import os
import ssl
import time
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.parse import urlsplit

from rulekeep.errors import ModelError, UsageError
from rulekeep.grammar.model.findings import Answer

Json = dict[str, Any]
_MOST_TOKENS = 2000
_MOST_BYTES = 1_000_000
_REMEDIES = {
    400: "check the model's name, and that the server supports the request",
    401: "check the key",
    403: "check the key",
    404: "check the URL and the model's name",
    429: "check your quota",
}


@dataclass(frozen=True, slots=True)
class Protocol:
    url: str
    """The vendor's own address."""
    key_variable: str
    path: str
    headers: Mapping[str, str]
    key_header: tuple[str, str]
    """The header's name, and what comes before the key."""
    options: Json
    text_of: Callable[[Any], object]


PROTOCOLS = {
    "openai": Protocol(
        url="https://api.openai.com/v1",
        key_variable="OPENAI_API_KEY",
        path="/chat/completions",
        headers={},
        key_header=("Authorization", "Bearer "),
        options={
            "max_completion_tokens": _MOST_TOKENS,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "rules", "strict": True, "schema": Answer.model_json_schema()},
            },
        },
        text_of=lambda body: body["choices"][0]["message"]["content"],
    ),
    "anthropic": Protocol(
        url="https://api.anthropic.com",
        key_variable="ANTHROPIC_API_KEY",
        path="/v1/messages",
        headers={"anthropic-version": "2023-06-01"},
        key_header=("x-api-key", ""),
        options={"max_tokens": _MOST_TOKENS},
        text_of=lambda body: "".join(part["text"] for part in body["content"] if part["type"] == "text"),
    ),
}


@dataclass(frozen=True, slots=True)
class Endpoint:
    protocol: Protocol
    model: str
    url: str
    key: str = field(repr=False)

    @classmethod
    def named(cls, name: str, url: str | None, key: str | None) -> Endpoint:
        """`name` is `openai:MODEL` or `anthropic:MODEL`. A vendor's usual key goes to that vendor alone."""
        kind, _, model = name.partition(":")
        if kind not in PROTOCOLS or not model.strip():
            raise UsageError("the compiler model's name is not valid; write openai:MODEL or anthropic:MODEL")
        protocol = PROTOCOLS[kind]
        if url is None and not (key := key or os.environ.get(protocol.key_variable)):
            raise UsageError(f"the compiler model has no key; set {protocol.key_variable}, or give a URL")
        return cls(
            protocol, model, protocol.url if url is None else _checked_url(url), _checked_key(key or "")
        )

    def ask(self, prompt: str, deadline: float) -> str:
        """The model's text. `deadline` is on the monotonic clock."""
        try:
            with self._open(prompt, deadline) as response:
                body = _read(response, deadline)
        except (OSError, HTTPException) as error:
            raise ModelError(_describe(error)) from None
        try:
            text = self.protocol.text_of(json.loads(body))
        except (ValueError, LookupError, TypeError, RecursionError):
            text = None
        if not isinstance(text, str):
            raise ModelError("the server's answer holds no message; check the URL and the protocol")
        return text

    def _open(self, prompt: str, deadline: float) -> HTTPResponse:
        protocol = self.protocol
        headers = {"Content-Type": "application/json", "User-Agent": "rulekeep", **protocol.headers}
        if self.key:
            name, prefix = protocol.key_header
            headers[name] = prefix + self.key
        body = {"model": self.model, "messages": [{"role": "user", "content": prompt}], **protocol.options}
        request = urllib.request.Request(self.url + protocol.path, json.dumps(body).encode(), headers)
        response: HTTPResponse = _opener(self.url).open(
            request, timeout=max(deadline - time.monotonic(), 0.01)
        )
        return response


def _opener(url: str) -> urllib.request.OpenerDirector:
    """One that follows no redirect, and takes no detour through a proxy to reach this machine."""
    opener = urllib.request.OpenerDirector()
    secure = urlsplit(url).scheme == "https"
    opener.add_handler(urllib.request.HTTPHandler())
    if not _is_local(urlsplit(url).hostname or ""):
        opener.add_handler(urllib.request.ProxyHandler())
    if secure:
        opener.add_handler(urllib.request.HTTPSHandler())
    return opener


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _read(response: HTTPResponse, deadline: float) -> bytes:
    if 300 <= response.status < 400:
        raise ModelError("the server redirects, which is never followed; give the final URL")
    if response.status != 200:
        remedy = _REMEDIES.get(response.status, "see the server's log")
        raise ModelError(f"the server answered HTTP {response.status}; {remedy}")
    body = b""
    while chunk := response.read1(65536):
        body += chunk
        if len(body) > _MOST_BYTES:
            raise ModelError("the server's answer is far too long; check the URL")
        if time.monotonic() > deadline:
            raise TimeoutError
    return body


def _describe(error: Exception) -> str:
    cause = getattr(error, "reason", error)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "the server's certificate is not trusted; check the URL, or set SSL_CERT_FILE"
    name = type(cause if isinstance(cause, Exception) else error).__name__
    return f"the connection failed ({name}); check the URL, and that the server runs"


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not (valid and url.isascii() and url.isprintable()) or set(url) & set(" @?#"):
        raise UsageError(
            "the compiler model's URL is not valid; write one such as http://localhost:8080/v1, "
            "with no password or query in it"
        )
    return url.rstrip("/")


def _checked_key(key: str) -> str:
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError("the compiler model's key holds characters that no key has; copy it again")
    return key
