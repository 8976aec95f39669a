"""The Typer application, its exit codes, and the options that commands share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Annotated

import typer

from rulekeep.errors import RulekeepError

Commands = Mapping[str, Callable[..., None]]


class Exit(IntEnum):
    DENIED = 1
    USAGE = 2
    HELD = 3
    NOT_FOUND = 4
    STORE = 5


app = typer.Typer(
    help="Keep the rules you give an AI agent, enforce them, and restate them after compaction.",
    epilog="Exit codes: 0 done or allowed, 1 denied, 2 bad input, 3 held, 4 no such id, 5 store failure.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"rulekeep {version('rulekeep')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Takes the options that come before a command."""


def _session_ids(incomplete: str) -> list[str]:
    from rulekeep.adapters.cli.choosing import listings

    try:
        return [listing.id for listing in listings() if listing.id.startswith(incomplete)]
    except RulekeepError:
        return []


def _rule_ids(context: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    from rulekeep.adapters.cli.choosing import find_session
    from rulekeep.rules.render import inert

    try:
        session = find_session(context.params.get("session"))
        rules = session.rules(all=True) if session else []
    except RulekeepError:
        return []
    return [(rule.id, inert(rule.words, 60)) for rule in rules if rule.id.startswith(incomplete)]


SessionId = Annotated[
    str | None,
    typer.Option(
        "--session",
        "-s",
        metavar="ID",
        envvar="RULEKEEP_SESSION",
        autocompletion=_session_ids,
        help="The session. By default, the latest one in this folder.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RuleId = Annotated[
    str, typer.Argument(metavar="ID", autocompletion=_rule_ids, help="A rule's id, such as r1.")
]
