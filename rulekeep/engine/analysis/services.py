"""The services that rulekeep knows by name, and the kind of thing each one holds."""

from __future__ import annotations

from collections.abc import Mapping

from rulekeep.rules.data import load_toml

_DATA = load_toml(__package__, "services.toml")

KINDS: Mapping[str, str] = {name: kind for kind, names in _DATA["kinds"].items() for name in names.split()}
MEDIA: Mapping[str, tuple[str, ...]] = {
    name: (kind,) for name, kind in KINDS.items() if kind in ("email", "chat", "sms", "social")
}
IN_CENTS = frozenset(_DATA["in_cents"].split())
"""Services whose whole-number amounts are in the currency's smallest unit."""


def service_named(word: str) -> str:
    """The service that the word names, or ""."""
    name: str = _DATA["aliases"].get(word.lower(), word.lower())
    return name if name in KINDS else ""
