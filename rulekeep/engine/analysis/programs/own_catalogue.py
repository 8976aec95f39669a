"""Loading and checking the user's own `catalogue.toml`."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

from rulekeep.engine.analysis.programs.actions import check_clause
from rulekeep.engine.analysis.programs.entries import Entry, parse_entry
from rulekeep.engine.analysis.programs.invocation import check_source
from rulekeep.engine.textfile import read_text, toml_fault
from rulekeep.errors import UsageError, suggest
from rulekeep.rules.effects import FACTS


def read_catalogue(path: Path) -> dict[str, Any]:
    """The file's tables, once every entry in it has been found sound."""
    text = read_text(path)
    try:
        tables = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line, fault = toml_fault(error, text)
        raise UsageError(
            f"{path} is not valid TOML: line {line}, {fault}; correct that line or remove the file"
        ) from None
    for name, table in tables.items():
        try:
            check_entry(parse_entry(name, table))
        except UsageError as error:
            raise UsageError(f"{path}, entry [{name}]: {error}") from None
    return tables


def check_entry(entry: Entry) -> None:
    for clause in entry.clauses:
        check_clause(clause)
        for source in (*clause.settings.values(), *clause.required, *clause.excluded):
            check_source(source)
    for fact in entry.facts.keys() - FACTS:
        raise UsageError(f'unknown fact "{fact}"; {suggest(fact, FACTS)}')
