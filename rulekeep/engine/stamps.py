"""Telling by one system call that a file, or the list of names in a folder, is as it was."""

from __future__ import annotations

import os
import time

Stamp = tuple[int, ...]
SETTLING_S = 2.0
"""The coarsest tick of a file system's clock. Two changes within one tick can leave the same times."""


def stamp_of(path: str | os.PathLike[str]) -> Stamp | None:
    """A value that any later change alters. None if the path is missing, or changed too lately to be sure."""
    try:
        status = os.stat(path)  # noqa: PTH116 - building a `Path` takes longer than the call.
    except (OSError, ValueError):
        return None
    settled = time.time() - SETTLING_S
    if status.st_mtime > settled or status.st_ctime > settled:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
