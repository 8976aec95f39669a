"""The files that lie beside a SQLite store."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from rulekeep.errors import StoreError

_COPY = re.compile(r"-(before-\d+|damaged-\d{8}T\d{6}\.\d+|repairing|salvage)(-wal|-shm|-journal|-partial)?")


def beside(store: Path, suffix: str) -> Path:
    return store.with_name(f"{store.name}-{suffix}")


def marker(store: Path) -> Path:
    """An empty file that outlasts the store, so that a deleted store is not taken for a new one."""
    return beside(store, "exists")


def mark(store: Path) -> None:
    with suppress(OSError):  # It is there already, or the folder is read-only.
        marker(store).touch(mode=0o600, exist_ok=False)


def was_deleted(store: Path) -> bool:
    # In this order: both are only ever made after their store, even by a process that races this one.
    return (marker(store).exists() or beside(store, "wal").exists()) and not store.exists()


def copies(store: Path) -> list[Path]:
    """The backups and damaged files that rulekeep has kept, and what an interrupted repair has left."""
    named = (path for path in store.parent.iterdir() if path.name.startswith(store.name))
    return sorted(path for path in named if _COPY.fullmatch(path.name.removeprefix(store.name)))


def delete_copies(store: Path) -> None:
    try:
        for copy in copies(store):
            copy.unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(
            f"{error.filename} may hold the words to erase, and cannot be deleted: {error.strerror}; "
            "make the store's folder writable"
        ) from None


def create(path: Path) -> Path:
    """An empty file that only its owner can read, in place of any other."""
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    return path
