"""py3langid's detector, with its two large tables left on disk.

Loaded whole they take 70 MB, which a process that stays would keep for good. A sentence needs a few
hundred of their rows.
"""

from __future__ import annotations

import lzma
import os
import shutil
import struct
import tempfile
import weakref
from contextlib import suppress
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

_ZIP_HEADER = struct.Struct("<26xHH")
"""What comes before a member's name, with the lengths of that name and of the field after it."""


def load() -> LanguageIdentifier:
    """Our own instance: the library's shared one can be narrowed by whoever else imports it."""
    if hasattr(os, "pread"):
        with suppress(KeyError, TypeError, ValueError):  # A later release may lay its file out otherwise.
            return _on_disk()
    return LanguageIdentifier.from_model_file(MODEL_FILE)


def _on_disk() -> LanguageIdentifier:
    with tempfile.TemporaryFile() as file:
        with lzma.open(MODEL_DIR / MODEL_FILE) as packed:
            shutil.copyfileobj(packed, file)
        file.seek(0)
        with np.load(file) as arrays:
            priors, languages = arrays["pc"], arrays["classes"].tolist()
            features, rows = memoryview(arrays["out_feat"]), memoryview(arrays["nextmove_row"])
        weights, moves = _Rows(file, "ptc"), _Numbers(file, "nextmove")
    return LanguageIdentifier(weights, priors, languages, moves, features, tk_row=rows)


class _Table:
    """An array in an uncompressed `.npz` file, which it keeps open."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        with ZipFile(file) as archive:
            file.seek(archive.getinfo(f"{name}.npy").header_offset)
        file.seek(sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))), os.SEEK_CUR)
        npy.read_magic(file)
        shape, by_columns, self._type = npy.read_array_header_1_0(file)
        if by_columns:
            raise ValueError(f"the rows of {name} do not lie in one piece")
        self._start = file.tell()
        self._size = self._type.itemsize * int(np.prod(shape[1:]))
        self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)

    def _read(self, index: int) -> bytes:
        return os.pread(self._descriptor, self._size, self._start + index * self._size)


class _Numbers(_Table):
    def __getitem__(self, index: int) -> int:
        return int.from_bytes(self._read(index), "little")


class _Rows(_Table):
    def __getitem__(self, indexes: Any) -> Any:
        data = b"".join(map(self._read, indexes.tolist()))
        return np.frombuffer(data, self._type).reshape(len(indexes), -1)
