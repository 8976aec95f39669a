"""Commands that ask "what if". They run nothing, spend nothing and store nothing."""

from __future__ import annotations

import json as jsonlib
import re
import shutil
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, Exit, SessionId
from rulekeep.adapters._commands.choosing import find_listing, session_to_read
from rulekeep.adapters._commands.terminal import say
from rulekeep.errors import RulekeepError, UsageError

Subject = Annotated[str, typer.Argument(metavar="COMMAND|TOOL", help="A shell command, or a tool's name.")]
Arguments = Annotated[
    list[str] | None, typer.Argument(metavar="ARGS", help="The tool's arguments: JSON, or name=value.")
]
IsTool = Annotated[
    bool, typer.Option("--tool", help="It is a tool's name, although it looks like a program.")
]
IsReply = Annotated[bool, typer.Option("--reply", help="It is the text of a reply. - reads standard input.")]

_EXITS = {"allow": 0, "ask": Exit.HELD, "deny": Exit.DENIED}


def try_(
    sentence: Annotated[str, typer.Argument(help="What you would say to the agent.")],
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Show what a sentence would do to the rules, without storing anything."""
    from rulekeep.adapters._commands import views
    from rulekeep.adapters._commands.opened import Preview

    original = find_listing(session)
    views.changes(Preview(original.id if original else None).observe(sentence), json=json)
    if not json:
        say("That was a trial: nothing is stored.", "dim")


def _deciding(summary: str, *, in_full: bool) -> Callable[..., None]:
    def command(
        subject: Subject,
        arguments: Arguments = None,
        tool: IsTool = False,
        reply: IsReply = False,
        session: SessionId = None,
        json: AsJson = False,
    ) -> None:
        from rulekeep.adapters._commands import views

        opened = session_to_read(session)
        if reply and (arguments or tool):
            raise UsageError("--reply takes one text and nothing else; put the reply in quotes")
        if reply:
            decision = opened._explain_reply(sys.stdin.read() if subject == "-" else subject)
        else:
            decision = opened.explain(*call_named(subject, arguments, is_tool=tool))
        if decision.error:
            raise RulekeepError(decision.error)
        views.decision(decision, json=json, in_full=in_full)
        raise typer.Exit(0 if in_full else _EXITS[decision.verdict])

    command.__doc__ = summary
    return command


def call_named(subject: str, arguments: list[str] | None, *, is_tool: bool) -> tuple[str, dict[str, Any]]:
    if arguments or is_tool or _names_a_tool(subject):
        return subject, _parse_arguments(arguments or [])
    return "Bash", {"command": subject}


def _names_a_tool(word: str) -> bool:
    """`WebSearch` and `send_email` are tools. `ls` is a program, and so is an installed `pg_dump`."""
    return bool(re.fullmatch(r"[\w-]*[A-Z_][\w-]*", word)) and not shutil.which(word)


def _parse_arguments(given: list[str]) -> dict[str, Any]:
    if len(given) == 1 and given[0].lstrip().startswith("{"):
        try:
            return dict(jsonlib.loads(given[0]))
        except ValueError as error:
            raise UsageError(
                f"the arguments are not JSON ({error}); correct them, or use name=value"
            ) from None
    if loose := [argument for argument in given if "=" not in argument]:
        raise UsageError(f'"{loose[0]}" is not name=value; put a shell command in quotes, as one argument')
    return dict(argument.split("=", 1) for argument in given)


COMMANDS: Commands = {
    "try": try_,
    "check": _deciding("Decide a call or a reply. The exit code is the verdict.", in_full=False),
    "explain": _deciding("Show every effect of a call, and the rules that match it.", in_full=True),
}
