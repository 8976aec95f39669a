"""Which events have really arrived from each host. A hook can be installed and yet never run."""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

_FOLDER = "arrivals"


def note(home: Path, host: str, event: str) -> None:
    """Touch an empty file. That is quick, and works while the store does not."""
    mark = home / _FOLDER / f"{host}.{event}"
    try:
        os.utime(mark)
    except OSError:
        with suppress(OSError):
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            mark.parent.mkdir(exist_ok=True)
            mark.touch()


def latest(home: Path, host: str) -> dict[str, datetime]:
    """When each of the host's events last arrived. `home` is rulekeep's folder."""
    return {
        mark.name.removeprefix(f"{host}."): datetime.fromtimestamp(mark.stat().st_mtime, UTC)
        for mark in sorted((home / _FOLDER).glob(f"{host}.*"))
    }
