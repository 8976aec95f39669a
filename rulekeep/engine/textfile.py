"""Reading the files that people save, whichever editor saved them."""

from __future__ import annotations

import codecs
from pathlib import Path

from rulekeep.errors import UsageError


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(
            f"cannot read {path}: {error.strerror}; check the path and its permissions"
        ) from None


def decode(data: bytes, name: str) -> str:
    """The text with `\\n` line ends, from UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name} is not Unicode text (line {line}); save it as UTF-8") from None
    # Files that were joined have a mark at each seam, and DOS tools end one with Ctrl-Z.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").removesuffix("\x1a")


def encoding_of(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if b"\0" in data[:2]:
        return "utf-16-le" if data[0] else "utf-16-be"
    return "utf-8-sig"
