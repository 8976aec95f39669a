"""The services that rulekeep knows by name, and the kind of thing each one holds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from rulekeep.engine.analysis.words import words_of
from rulekeep.rules.data import load_toml

_DATA = load_toml(__package__, "services.toml")

KINDS: Mapping[str, str] = {name: kind for kind, names in _DATA["kinds"].items() for name in names.split()}
MEDIA: Mapping[str, tuple[str, ...]] = {
    name: (kind,) for name, kind in KINDS.items() if kind in ("email", "chat", "sms", "social")
}


def service_named(word: str) -> str:
    """The service that the word names, or ""."""
    name: str = _DATA["aliases"].get(word.lower(), word.lower())
    return name if name in KINDS else ""


def counts_in_cents(names: Iterable[str]) -> bool:
    """Whether one of the names holds a service whose whole-number amounts are in the smallest unit."""
    return any(word in _DATA["in_cents"].split() for name in names for word in words_of(name))
