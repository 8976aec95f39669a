"""The sessions that hooks keep open, so that an event costs one query and not a whole ledger."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from rulekeep.adapters._hooks.events import Scene
from rulekeep.engine import settings
from rulekeep.engine.session import BaseSession
from rulekeep.engine.store.database import Database, open_database

MOST_OPEN = 16


def open_session(scene: Scene, *, watching: bool) -> BaseSession:
    """The store is looked up each time, so that one that was repaired or replaced is taken up."""
    rules_file = settings.named_rules_file()
    if rules_file is None and settings.usual_rules_file().exists():
        rules_file = settings.usual_rules_file()
    return _open(open_database(), scene.session, scene.project or scene.cwd, rules_file, watching)


@lru_cache(maxsize=MOST_OPEN)
def _open(store: Database, id: str, folder: str, rules_file: Path | None, watching: bool) -> BaseSession:
    session = BaseSession(id, store=store, cwd=folder, rules_file=rules_file)
    session._watching = watching
    return session
