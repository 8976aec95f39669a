"""The entry point of the `rulekeep` command. Whatever goes wrong ends in one line and an exit code."""

from __future__ import annotations

import io
import os
import sys

from rulekeep.adapters._commands.app import Exit, app
from rulekeep.adapters._commands.terminal import report
from rulekeep.errors import NotFoundError, UsageError


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show what users write.
    try:
        app(prog_name="rulekeep")
    except Exception as error:
        if os.environ.get("RULEKEEP_DEBUG"):
            raise
        report(error, as_json="--json" in sys.argv)
        sys.exit(_exit_code(error))


def _exit_code(error: Exception) -> Exit:
    if isinstance(error, NotFoundError):
        return Exit.NOT_FOUND
    return Exit.USAGE if isinstance(error, UsageError) else Exit.FAILURE
