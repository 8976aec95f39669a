"""py3langid's detector, with its two large tables left on disk.

Loaded whole they take 70 MB, which a process that stays would keep for good. A sentence needs a few
hundred of their rows.
"""

from __future__ import annotations

import lzma
import math
import os
import shutil
import struct
import tempfile
import weakref
from contextlib import suppress
from importlib.metadata import distribution
from typing import IO, TYPE_CHECKING, Any
from zipfile import ZipFile

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier  # type: ignore[import-untyped]

_MODEL = "py3langid/data/model.npz.xz"
_HINDRANCES = (AttributeError, KeyError, OSError, TypeError, ValueError)
"""A later release may be laid out otherwise, and there may be no room for a temporary file."""
_ZIP_HEADER = struct.Struct("<26xHH")
"""What comes before a member's name, with the lengths of that name and of the field after it."""


def load() -> LanguageIdentifier:
    """Our own instance: the library's shared one can be narrowed by whoever else imports it."""
    if hasattr(os, "pread"):
        with (
            suppress(*_HINDRANCES),
            tempfile.TemporaryFile() as file,
        ):
            # Unpacked before NumPy is imported, so that the peaks of the two do not add up.
            with lzma.open(str(distribution("py3langid").locate_file(_MODEL))) as packed:
                shutil.copyfileobj(packed, file)
            return _reading_from(file)
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _reading_from(file: IO[bytes]) -> LanguageIdentifier:
    import numpy as np
    from py3langid.langid import LanguageIdentifier

    file.seek(0)
    with np.load(file) as arrays:
        priors, languages = arrays["pc"], arrays["classes"].tolist()
        features, rows = memoryview(arrays["out_feat"]), arrays["nextmove_row"].astype(np.uint32)
    weights, moves = _Rows(file, "ptc"), _Numbers(file, "nextmove")
    identifier = LanguageIdentifier(weights, priors, languages, moves, features, tk_row=())
    identifier._rowbase = memoryview(rows << 8)  # The library would make it a list, of ten times the size.
    return identifier


class _Table:
    """An array in an uncompressed `.npz` file, which it keeps open."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        from numpy.lib import format as npy

        with ZipFile(file) as archive:
            file.seek(archive.getinfo(f"{name}.npy").header_offset)
        file.seek(sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))), os.SEEK_CUR)
        npy.read_magic(file)
        shape, by_columns, self._type = npy.read_array_header_1_0(file)
        if by_columns:
            raise ValueError(f"the rows of {name} do not lie in one piece")
        self._start = file.tell()
        self._size = self._type.itemsize * math.prod(shape[1:])
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)

    def _read(self, index: int) -> bytes:
        return os.pread(self._descriptor, self._size, self._start + index * self._size)


class _Numbers(_Table):
    def __getitem__(self, index: int) -> int:
        return int.from_bytes(self._read(index), "little")


class _Rows(_Table):
    def __getitem__(self, indexes: Any) -> Any:
        import numpy as np

        data = b"".join(map(self._read, indexes.tolist()))
        return np.frombuffer(data, self._type).reshape(len(indexes), -1)
