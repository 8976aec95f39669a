"""The `rulekeep` command. Commands import the engine when they run, so that `--help` is quick."""

from __future__ import annotations

import sys

from rulekeep.adapters.cli import approvals, changing, reviewing, running, sessions
from rulekeep.adapters.cli.app import Exit, app
from rulekeep.adapters.cli.terminal import report
from rulekeep.errors import NotFoundError, RulekeepError, StoreError

__all__ = ["app", "main"]

for _panel, _commands in {
    "Review": reviewing.COMMANDS,
    "Change rules": changing.COMMANDS,
    "Held calls": approvals.COMMANDS,
    "Sessions": sessions.COMMANDS,
    "Run": running.COMMANDS,
}.items():
    for _name, _command in _commands.items():
        app.command(_name, rich_help_panel=_panel)(_command)


def main() -> None:
    try:
        app(prog_name="rulekeep")
    except RulekeepError as error:
        report(error, as_json="--json" in sys.argv)
        codes = {StoreError: Exit.STORE, NotFoundError: Exit.NOT_FOUND}
        sys.exit(codes.get(type(error), Exit.USAGE))
