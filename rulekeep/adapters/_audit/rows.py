"""A transcript file as rows, whether it has one on each line or is one JSON document."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

from rulekeep.adapters._audit.scanning import WINDOW, Row, Scanner
from rulekeep.engine.textfile import encoding_of

_DOCUMENT = re.compile(r'[\s\ufeff]*(?:\[\s*[{\]]|\{\s*\n\s*"|\{[^\n]*\[[ \t]*\n\s+\{)')
"""A list of objects, or an object that goes on over several lines."""
_OPENING = 4096


@dataclass(slots=True)
class Tally:
    on_bytes: Callable[[int], None] = lambda count: None
    """Told how many more bytes have been read."""
    damaged: int = 0
    cut_short: bool = False
    """Whether a document was damaged, so that nothing after that place could be read."""


def read_rows(path: Path, tally: Tally) -> Generator[Row, None, None]:
    """Damaged lines are skipped and counted. Bytes that are no text become U+FFFD."""
    with path.open("rb") as raw:
        # A crash can leave a run of zeros, which is no sign of UTF-16.
        encoding = encoding_of(raw.read(2).replace(b"\0\0", b""))
        with io.TextIOWrapper(raw, encoding, errors="replace") as text:
            text.seek(0)
            is_document = _DOCUMENT.match(text.read(_OPENING))
            text.seek(0)
            position = 0

            def read(reader: Callable[[int], str]) -> str:
                nonlocal position
                piece = reader(WINDOW)
                if piece and (advance := raw.tell() - position):
                    position += advance
                    tally.on_bytes(advance)
                return piece

            if is_document:
                tally.cut_short |= not (yield from _scan(lambda: read(text.read), tally))
                return
            while first := read(text.readline):
                pieces = _line(first, lambda: read(text.readline))
                yield from _scan(_one_by_one(pieces), tally)
                for _ in pieces:
                    pass  # The rest of a damaged line.


def _scan(read: Callable[[], str], tally: Tally) -> Generator[Row, None, bool]:
    """Returns whether all of it was JSON."""
    try:
        yield from Scanner(read).rows()
    except (ValueError, RecursionError):
        tally.damaged += 1
        return False
    return True


def _line(piece: str, read: Callable[[], str]) -> Iterator[str]:
    yield piece
    while not piece.endswith("\n") and (piece := read()):
        yield piece


def _one_by_one(pieces: Iterator[str]) -> Callable[[], str]:
    return lambda: next(pieces, "")
