"""The command that an agent may run."""

from __future__ import annotations

from typing import Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, SessionId
from rulekeep.adapters._commands.choosing import require_session
from rulekeep.adapters._commands.terminal import print_json, say
from rulekeep.errors import UsageError


def propose(
    quote: Annotated[str | None, typer.Argument(help="The user's words, copied exactly.")] = None,
    policy: Annotated[str | None, typer.Argument(help="The rule in the policy language.")] = None,
    describe: Annotated[
        bool, typer.Option("--describe", help="Explain policies. With --json, print this command as a tool.")
    ] = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Record a rule that the user gave in one of their last turns. It can only tighten."""
    from rulekeep.adapters import _json as as_json
    from rulekeep.grammar.model.prompts import TOOL_NAME, tool_description, tool_schema

    if describe:
        text = tool_description()
        data = {"name": TOOL_NAME, "description": text, "schema": tool_schema()}
    elif quote is None:
        raise UsageError("there is no quote; give the user's exact words, or see --describe")
    else:
        change = require_session(session).propose(quote, policy)
        text, data = change.receipt, as_json.change(change)
    if json:
        print_json(data)
    else:
        say(text)


COMMANDS: Commands = {"propose": propose}
