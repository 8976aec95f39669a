"""The command that a coding agent's hooks run, and those that change how the hooks behave."""

from __future__ import annotations

import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands
from rulekeep.adapters._commands.durations import length_of
from rulekeep.adapters._commands.terminal import print_json, say
from rulekeep.errors import UsageError

if TYPE_CHECKING:
    from rulekeep.adapters._hooks.mode import Name

Duration = Annotated[str | None, typer.Argument(metavar="[DURATION]", help="Such as 30m, 8h or 2d.")]
Off = Annotated[bool, typer.Option("--off", help="Enforce the rules as usual again.")]


def hook(host: Annotated[str, typer.Argument(help="The coding agent, such as claude-code.")]) -> None:
    """Answer one event of a coding agent. `install` has the agent run this."""
    from rulekeep.adapters._hooks import hosts
    from rulekeep.adapters._hooks.answering import answer
    from rulekeep.adapters._hooks.caller import Caller

    title = hosts.dialect(host).title
    if sys.stdin.isatty():
        raise UsageError(f"this reads an event that {title} pipes in; `rulekeep install {host}` sets that up")
    sys.stdout.write(answer(host, sys.stdin.buffer.read(), Caller.this_process()).decode())


def pause(duration: Duration = "1h", off: Off = False, json: AsJson = False) -> None:
    """Have the hooks check nothing for a while."""
    _switch("paused", duration, off=off, json=json)


def watch(duration: Duration = None, off: Off = False, json: AsJson = False) -> None:
    """Let every call run, and log what the hooks would have stopped."""
    _switch("watching", duration, off=off, json=json)


def away(duration: Duration = None, off: Off = False, json: AsJson = False) -> None:
    """Queue the calls that need your approval, so that agents work on without you."""
    _switch("away", duration, off=off, json=json)


def _switch(name: Name, duration: str | None, *, off: bool, json: bool) -> None:
    from rulekeep.adapters._hooks import mode
    from rulekeep.engine import settings

    new = (
        mode.Mode()
        if off
        else mode.Mode(name, None if duration is None else datetime.now(UTC) + length_of(duration))
    )
    mode.switch(settings.home(), new)
    if json:
        print_json({"mode": new.name, "until": new.until and new.until.isoformat(timespec="seconds")})
    else:
        say(new.describe())


COMMANDS: Commands = {"pause": pause, "watch": watch, "away": away, "hook": hook}
