"""Importing what an optional extra installs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from rulekeep.errors import MissingExtraError


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Put around the imports of an extra, so that a missing one is reported with its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] == "rulekeep":
            raise
        raise MissingExtraError.of(name, error.name or "its package") from error
