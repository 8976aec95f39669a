"""The sessions that hooks keep open, so that an event costs one query and not a whole ledger."""

from __future__ import annotations

import threading
from collections import OrderedDict

from rulekeep.adapters._hooks.events import Scene
from rulekeep.engine import settings
from rulekeep.engine.session import BaseSession
from rulekeep.engine.store.database import open_database

MOST_OPEN = 16
_open: OrderedDict[tuple[object, ...], BaseSession] = OrderedDict()
_lock = threading.Lock()


def open_session(scene: Scene, *, watching: bool) -> BaseSession:
    """The store and the rules file are looked up each time, as a process of its own would."""
    store = open_database()
    rules_file = settings.named_rules_file() or settings.usual_rules_file()
    key = (store, scene.session, rules_file, rules_file.exists(), watching)
    with _lock:
        if key in _open:
            _open.move_to_end(key)
            return _open[key]
    session = BaseSession(scene.session, store=store, cwd=scene.project or scene.cwd)
    session._watching = watching
    with _lock:
        _open[key] = session
        if len(_open) > MOST_OPEN:
            _open.popitem(last=False)
    return session
