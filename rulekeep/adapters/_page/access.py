"""Who may use the page: only the browser that opened the link in the user's terminal."""

from __future__ import annotations

import secrets
from collections.abc import Callable


class Access:
    """The token is never printed or stored, so an agent finds it in no file, log or command line.

    A link does show in the browser's command line, which any local program can list. It therefore holds a
    code that can be traded for the token once.
    """

    def __init__(self, port: int, announce: Callable[[str], object]) -> None:
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._announce = announce
        self._token = secrets.token_urlsafe(32)
        self._code = secrets.token_urlsafe(16)

    @property
    def link(self) -> str:
        return f"http://{self._hosts[0]}/#code={self._code}"

    def is_ours(self, host: str, origin: str | None) -> bool:
        """Another Host is a site that points its name at loopback. Another Origin is a site's script."""
        return host in self._hosts and origin in (None, f"http://{host}")

    def trade(self, code: str) -> str | None:
        """The token, if the code is the current link's. A new link is then announced."""
        if not _same(code, self._code):
            return None
        self._code = secrets.token_urlsafe(16)
        self._announce(self.link)
        return self._token

    def admits(self, authorization: str) -> bool:
        return _same(authorization, f"Bearer {self._token}")


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
