"""Commands that a coding agent's hooks run, and that switch them off for a while."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from rulekeep.adapters._commands.app import Commands
from rulekeep.engine.causes import cause_of


def hook(host: Annotated[str, typer.Argument(help="The coding agent, such as claude-code.")]) -> None:
    """Answer one event of a coding agent. `install` has the agent run this."""
    from rulekeep.adapters._hooks import hosts
    from rulekeep.adapters._hooks.caller import Caller
    from rulekeep.adapters._hooks.failing import failure

    hosts.dialect(host)
    payload, caller = sys.stdin.buffer.read(), Caller.this_process()
    try:
        from rulekeep.adapters._hooks.answering import answer
    except Exception as error:
        output = failure(host, payload, caller, cause_of(error))
    else:
        output = answer(host, payload, caller)
    sys.stdout.write(output.decode())


COMMANDS: Commands = {"hook": hook}
