"""Which chat a subagent of Cursor's works for. Its events have an id of their own, and name no parent.

A conversation that nobody has typed into is taken to belong to the chat that last delegated in its workspace.
"""

from __future__ import annotations

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from rulekeep.adapters._hooks.payloads import digest
from rulekeep.engine import settings

FIRST_CALL_WITHIN_S = 15 * 60
_KEPT_FOR_S = 30 * 24 * 3600


def note_chat(conversation: str) -> None:
    _write(_note(conversation), conversation)


def note_delegation(chat: str, workspace: str) -> None:
    _write(_note("workspace", workspace), chat)
    for note in _note().parent.iterdir():
        with suppress(FileNotFoundError):
            if _age(note) > _KEPT_FOR_S:
                note.unlink()


def chat_of(conversation: str, workspace: str) -> str:
    with suppress(FileNotFoundError):
        return _note(conversation).read_text(encoding="utf-8", errors="surrogatepass")
    chat, delegation = conversation, _note("workspace", workspace)
    with suppress(FileNotFoundError):
        if _age(delegation) < FIRST_CALL_WITHIN_S:
            chat = delegation.read_text(encoding="utf-8", errors="surrogatepass")
    _write(_note(conversation), chat)
    return chat


def _note(*key: str) -> Path:
    return settings.home() / "cursor" / digest(*key)


def _age(note: Path) -> float:
    return time.time() - note.stat().st_mtime


def _write(note: Path, chat: str) -> None:
    settings.home().mkdir(mode=0o700, parents=True, exist_ok=True)
    note.parent.mkdir(exist_ok=True)
    draft = note.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    draft.write_text(chat, encoding="utf-8", errors="surrogatepass")
    draft.replace(note)
