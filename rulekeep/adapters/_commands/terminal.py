"""Printing. What users and agents wrote is always shown as plain text, never as markup or escapes."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rulekeep.engine.causes import cause_of
from rulekeep.errors import RuleSyntaxError
from rulekeep.rules.printable import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

COLOURS = {"allow": "green", "ask": "yellow", "deny": "red", "enforced": "green", "reminder": "yellow"}
COLOURS |= {"protected": "green", "sound": "green", "waiting": "yellow", "faulty": "red"}


def console(width: int = 200) -> Console:
    """`width` is for output that goes to a file or a pipe."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else width)


def plain(text: str, style: str = "") -> Text:
    from rich.text import Text

    return Text(printable(text), style=style)


def say(text: str, style: str = "") -> None:
    console().print(plain(text, style), soft_wrap=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A cell that is a verdict or a tier gets its colour. Without headings, it lists labelled values."""
    from rich import box
    from rich.table import Column, Table

    rows = list(rows)
    columns = (Column(heading, overflow="fold") for heading in headings or [""] * len(rows[0]))
    table = Table(*columns, box=box.SIMPLE_HEAD, show_header=bool(headings), show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(plain(cell, COLOURS.get(cell, "")) for cell in row))
    console().print(table)


def report(error: Exception, *, as_json: bool) -> None:
    if as_json:
        print_json({"error": cause_of(error)})
    lines = [f"rulekeep: {cause_of(error)}"]
    if isinstance(error, RuleSyntaxError) and error.text.strip():
        start = max(0, error.column - 60)
        lines += [
            f"  {' '.join(error.text[start : start + 100].splitlines())}",
            f"  {'^':>{error.column - start}}",
        ]
    print(printable("\n".join(lines)), file=sys.stderr)
