"""The entry point of the `rulekeep` command. Whatever goes wrong ends in one line and an exit code."""

import atexit
import gc
import io
import os
import sys


def main() -> None:
    if host := _hooked_host():
        _relay(host)
    # Imports make many objects and little garbage. Sifting them, now and on exit, takes a fifth of a command.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Imported only now: Typer alone takes several times as long as a whole hook.
    from rulekeep.adapters._commands.app import Exit, app
    from rulekeep.adapters._commands.terminal import report
    from rulekeep.errors import NotFoundError, UsageError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Not every terminal can show what users write.
    try:
        app(prog_name="rulekeep")
    except Exception as error:
        if os.environ.get("RULEKEEP_DEBUG"):
            raise
        report(error, as_json="--json" in sys.argv)
        if isinstance(error, NotFoundError):
            sys.exit(Exit.NOT_FOUND)
        sys.exit(Exit.USAGE if isinstance(error, UsageError) else Exit.FAILURE)


def _hooked_host() -> str:
    """The host, if this is a plain `rulekeep hook HOST` with an event piped in."""
    match sys.argv[1:]:
        case ["hook", host] if host.replace("-", "").isalnum() and sys.stdin and not sys.stdin.isatty():
            dialect = f"{__file__}/../_hooks/hosts/{host.replace('-', '_')}.py"
            return host if os.access(os.path.normpath(dialect), os.F_OK) else ""
    return ""


def _relay(host: str) -> None:
    from rulekeep.adapters._hooks import client

    if not (home := os.environ.get("RULEKEEP_HOME")):
        from rulekeep.engine import settings

        home = str(settings.home())
    client.relay(host, home)
    sys.exit(0)
