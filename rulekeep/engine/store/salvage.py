"""Reading the rows out of a damaged SQLite file, whatever has become of its header, schema and indexes.

Each leaf page is made the root of a table in turn, so that SQLite itself decodes what is on it. Pages that
were freed hold no old rows, since the store overwrites them.
"""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

import sqlalchemy as sa

from rulekeep.engine.store import files, schema
from rulekeep.engine.store.sqlite import connect

Row = dict[str, Any]
PAGE = 4096
_TABLE_LEAF = b"\x0d"
_TABLES = (schema.sessions, schema.events, schema.stopped_calls, schema.marks)
_WIDEST = 1 + max(len(table.columns) for table in _TABLES)
_ABSENT = b"absent"
"""The default of the probe's columns, which a shorter row shows in those that it lacks."""


def salvage(store: Path, content: BinaryIO) -> dict[sa.Table, list[Row]]:
    """Every row that can still be read, with its values as they are stored. The store is left as it is."""
    found: dict[sa.Table, list[Row]] = {table: [] for table in _TABLES}
    copy = files.beside(store, "salvage")
    try:
        _copy(store, content, copy)
        for values in _records(copy):
            for table in _TABLES:
                if _fits(values, table):
                    found[table].append(dict(zip(table.columns.keys(), values, strict=True)))
    finally:
        for path in (copy, files.beside(copy, "wal"), files.beside(copy, "shm")):
            path.unlink(missing_ok=True)
    return found


def ledger_lengths(store: Path) -> dict[str, int] | None:
    """What the ledgers held, by the word of an index or of the table. None if neither can be read."""
    for source in ("events", "events NOT INDEXED"):
        with suppress(sqlite3.DatabaseError), closing(connect(store)) as connection:
            query = f"SELECT '' || ledger, CAST(max(seq) AS INTEGER) FROM {source} GROUP BY ledger"
            return {name: length for name, length in connection.execute(query) if name and length}
    return None


def _copy(store: Path, content: BinaryIO, copy: Path) -> None:
    """With the log played into it, and the probe in place of its schema."""
    log = files.beside(store, "wal")
    with files.create(copy).open("wb") as file:
        shutil.copyfileobj(content, file)
    _graft_probe(copy)
    if log.exists():
        shutil.copyfile(log, files.create(files.beside(copy, "wal")))
        with suppress(sqlite3.DatabaseError), closing(_open_copy(copy)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        files.beside(copy, "wal").unlink(missing_ok=True)
        _graft_probe(copy)


def _graft_probe(copy: Path) -> None:
    columns = ", ".join(f"c{number} DEFAULT x'{_ABSENT.hex()}'" for number in range(_WIDEST))
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.executescript(f"PRAGMA page_size = {PAGE}; CREATE TABLE probe ({columns})")
        first_page = bytearray(blank.serialize()[:PAGE])
    pages = max(2, -(-copy.stat().st_size // PAGE))
    first_page[28:32] = pages.to_bytes(4)
    with copy.open("rb+") as file:
        file.write(first_page)
        file.truncate(pages * PAGE)


def _open_copy(copy: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(copy, isolation_level=None)
    connection.executescript("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON")
    return connection


def _records(copy: Path) -> Iterator[tuple[object, ...]]:
    with copy.open("rb") as file:
        pages = enumerate(iter(lambda: file.read(PAGE), b""), 1)
        leaves = [number for number, page in pages if page.startswith(_TABLE_LEAF)]
    with closing(_open_copy(copy)) as connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for leaf in leaves:
            connection.executescript(
                f"PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = {leaf}; "
                "PRAGMA writable_schema = RESET"
            )
            with suppress(sqlite3.DatabaseError):
                for rowid in connection.execute("SELECT rowid FROM probe").fetchall():
                    with suppress(sqlite3.DatabaseError):
                        for row in connection.execute(
                            "SELECT * FROM probe WHERE rowid = ?", rowid
                        ).fetchall():
                            yield tuple(value for value in row if value != _ABSENT)


def _fits(values: tuple[object, ...], table: sa.Table) -> bool:
    return len(values) == len(table.columns) and all(map(_could_be, values, table.columns))


def _could_be(value: object, column: sa.Column[Any]) -> bool:
    if value is None:
        return bool(column.nullable)
    is_number = isinstance(column.type, sa.Integer | sa.Float | sa.Boolean)
    return isinstance(value, int | float) == is_number
