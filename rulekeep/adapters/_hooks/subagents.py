"""Which session a subagent works for, on a host whose events name only its parent, who may be one too."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rulekeep.adapters._hooks.events import Scene
from rulekeep.adapters._hooks.payloads import digest

_KEPT_S = 30 * 24 * 3600


def rooted(home: Path, scene: Scene) -> Scene:
    """The scene with the session at the top. That is noted in rulekeep's folder, for the subagent's own."""
    if not scene.agent:
        return scene
    folder = home / "subagents"
    with suppress(FileNotFoundError):
        scene = replace(scene, session=(folder / digest(scene.session)).read_text(encoding="utf-8"))
    if not (note := folder / digest(scene.agent)).exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _clear_out(folder)
        draft = note.with_suffix(f".{os.urandom(4).hex()}")
        draft.write_text(scene.session, encoding="utf-8")
        draft.replace(note)
    return scene


def _clear_out(folder: Path) -> None:
    for note in folder.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - note.stat().st_mtime > _KEPT_S:
                note.unlink()
