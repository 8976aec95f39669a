"""Commands that run rulekeep for a conversation."""

from __future__ import annotations

import sys

from rulekeep.adapters._commands.app import AsJson, Commands
from rulekeep.adapters._commands.terminal import console, plain, print_json

_STYLES = {"user": "bold", "rulekeep": "green", "host": "magenta", "outbox": "yellow", "": "bold underline"}


def demo(json: AsJson = False) -> None:
    """Watch a rule survive a compaction. Needs no key or network, and leaves your store alone."""
    from rich.table import Table

    from rulekeep.adapters._demo import play

    lines = list(play())
    if json:
        print_json([line._asdict() for line in lines])
        return
    out = console(width=100)
    for speaker, text in lines:
        if not speaker:
            out.print(plain(f"\n{text}", _STYLES[speaker]))
            continue
        row = Table.grid(padding=(0, 2))
        row.add_column(width=8, style="dim")
        row.add_row(speaker, plain(text, _STYLES.get(speaker, "")))
        out.print(row)


def stream(json: AsJson = False) -> None:
    """Answer JSON events from standard input, one a line: the interface for any language."""
    from rulekeep.adapters._stream import lines_of, serve

    serve(lines_of(sys.stdin.buffer), sys.stdout)


COMMANDS: Commands = {"demo": demo, "stream": stream}
