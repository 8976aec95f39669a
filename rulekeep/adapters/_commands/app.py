"""The Typer application, its exit codes, and the options that commands share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import IntEnum
from itertools import groupby
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from rulekeep.errors import RulekeepError
from rulekeep.rules.printable import printable

Commands = Mapping[str, Callable[..., None] | typer.Typer]


class Exit(IntEnum):
    DENIED = 1
    USAGE = 2
    HELD = 3
    NOT_FOUND = 4
    FAILURE = 5


class _Sections(TyperGroup):
    """Lists the commands under headings in plain text. Rich's panels would triple the time of `--help`."""

    def invoke(self, ctx: Any) -> Any:
        """A usage error quotes the arguments, which may be the names of files that someone else made."""
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = printable(error.message)
            raise

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, commands in groupby(self.commands.items(), lambda c: vars(c[1])["rich_help_panel"]):
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), c.get_short_help_str(200)) for name, c in commands])


app = typer.Typer(
    help="Keep the rules you give an AI agent, enforce them, and restate them after compaction.",
    epilog="Exit codes: 0 done or allowed, 1 denied, 2 bad input, 3 held, 4 no such id, 5 failure.",
    cls=_Sections,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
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
    from rulekeep.adapters._commands.choosing import listings

    try:
        return [listing.id for listing in listings() if listing.id.startswith(incomplete)]
    except RulekeepError:
        return []


def _rule_ids(context: typer.Context, incomplete: str) -> list[tuple[str, str]]:
    from rulekeep.adapters._commands.choosing import session_to_read
    from rulekeep.rules.render import inert

    try:
        rules = session_to_read(context.params.get("session")).rules(all=True)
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
