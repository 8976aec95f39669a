"""A host's settings file, read and written back in the form that its owner saved it in."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rulekeep.engine import textfile
from rulekeep.errors import UsageError

_MARK = "\ufeff"


class SettingsFile:
    """`text` has `\\n` line ends and no byte-order mark. It is "" if there is no such file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.backup = path.with_name(f"{path.name}.rulekeep-backup")
        with explaining("read", path):
            self.exists = path.exists()
            self._data = path.read_bytes() if self.exists else b""
        self.text = textfile.decode(self._data, str(path))

    @property
    def is_plain(self) -> bool:
        """Whether it is UTF-8 without a byte-order mark."""
        return self._encoded("x") == b"x"

    def back_up(self) -> None:
        with explaining("write", self.backup):
            write_atomically(self.backup, self._data, like=self.path)

    def write(self, text: str) -> None:
        """A link stays a link: people keep these files in a repository of their own."""
        with explaining("write", self.path):
            if self.exists:
                self.path.open("ab").close()  # Replacing the file would get around its permissions.
            write_atomically(self.path.resolve(), self._encoded(text), like=self.path)

    def delete(self) -> None:
        with explaining("delete", self.path):
            self.path.unlink()

    def _encoded(self, text: str) -> bytes:
        codec = next(
            (c for c in ("utf-16-le", "utf-16-be") if self._data.startswith(self._openings(c))), "utf-8"
        )
        old = self._data.decode(codec)
        mark = _MARK if old.startswith(_MARK) else ""
        return (mark + (text.replace("\n", "\r\n") if "\r\n" in old else text)).encode(codec)

    def _openings(self, codec: str) -> tuple[bytes, ...]:
        return tuple(first.encode(codec) for first in {_MARK, "\r", self.text[:1] or _MARK})


def write_atomically(path: Path, data: bytes, *, like: Path | None = None) -> None:
    """Readers see the old content or the new. The file gets the owner and permissions of `like`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like and like.exists():
            shutil.copymode(like, draft)
            with suppress(OSError, AttributeError):
                os.chown(draft, like.stat().st_uid, like.stat().st_gid)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def explaining(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"cannot {verb} {path}: {error.strerror}; check the path, its permissions and the disk"
        ) from None
