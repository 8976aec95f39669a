"""How the hooks behave for now. It is kept beside the store, so that a broken store can still be paused."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, get_args

from rulekeep.errors import StoreError

Name = Literal["enforcing", "away", "watching", "paused"]
_FILE = "mode.json"
_MEANINGS: dict[Name, str] = {
    "enforcing": "rulekeep is enforcing the rules",
    "away": "rulekeep queues the calls that need your approval{until}; `rulekeep away --off` ends that",
    "watching": "rulekeep only watches{until}, and stops nothing; `rulekeep watch --off` ends that",
    "paused": "rulekeep is paused{until}, and checks nothing; `rulekeep pause --off` ends that",
}


@dataclass(frozen=True, slots=True)
class Mode:
    name: Name = "enforcing"
    until: datetime | None = None

    def describe(self) -> str:
        until = f" until {self.until.astimezone():%Y-%m-%d %H:%M}" if self.until else ""
        return f"{_MEANINGS[self.name].format(until=until)}."


def current(home: Path) -> Mode:
    """`home` is rulekeep's folder. A mode that has run out or cannot be read leaves the rules enforced."""
    try:
        saved = json.loads((home / _FILE).read_bytes())
        mode = Mode(saved["name"], datetime.fromisoformat(saved["until"]) if saved["until"] else None)
        holds = mode.name in get_args(Name) and (mode.until is None or datetime.now(UTC) < mode.until)
    except (OSError, ValueError, TypeError, KeyError):
        return Mode()
    return mode if holds else Mode()


def switch(home: Path, mode: Mode) -> None:
    path = home / _FILE
    try:
        if mode == Mode():
            path.unlink(missing_ok=True)
            return
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps({"name": mode.name, "until": mode.until and mode.until.isoformat()}))
        draft.replace(path)
    except OSError as error:
        raise StoreError(
            f"{path} cannot be written: {error.strerror}; mend that, or run `rulekeep uninstall`"
        ) from None
