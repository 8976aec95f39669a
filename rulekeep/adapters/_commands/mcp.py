"""Commands that speak the Model Context Protocol."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rulekeep.adapters._commands.app import Commands, SessionId
from rulekeep.engine.extras import extra
from rulekeep.errors import StoreError, UsageError
from rulekeep.rules.printable import printable

if TYPE_CHECKING:
    from rulekeep.adapters._mcp.target import Target

mcp = typer.Typer(
    help="Guard an MCP server, or offer the rules as MCP tools.", no_args_is_help=True, rich_markup_mode=None
)
Project = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Work in this folder, with the rules kept for its project."),
]


@mcp.command(context_settings={"allow_interspersed_args": False})
def proxy(
    server: Annotated[
        list[str], typer.Argument(metavar="SERVER...", help="The server's command and arguments, or its URL.")
    ],
    session: SessionId = None,
    project: Project = None,
    name: Annotated[
        str | None, typer.Option(help="The server's name in rules. By default, the one that it reports.")
    ] = None,
    header: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'NAME: VALUE'", help="An HTTP header. ${VARIABLE} is read from the environment."
        ),
    ] = None,
) -> None:
    """Stand between a client and an MCP server, and check each tool call."""
    with extra("mcp"):
        from rulekeep.adapters._mcp.proxy import proxy
        from rulekeep.adapters._mcp.wires import Server

    proxy(Server(server, header or ()), _target(session, project), name)


@mcp.command()
def serve(session: SessionId = None, project: Project = None) -> None:
    """Give an agent the tools to list the rules and to propose one."""
    with extra("mcp"):
        from rulekeep.adapters._mcp.serving import serve

    serve(_target(session, project))


def _target(session: str | None, project: Path | None) -> Target:
    """Says whose rules apply, since a misspelt session would guard nothing."""
    from rulekeep.adapters._mcp.target import Target
    from rulekeep.engine import validation

    folder = Path.cwd() if project is None else validation.folder("--project", project)
    if not folder.is_dir():
        raise UsageError(f"there is no folder {folder}; give --project the project's folder")
    if session is None and project is None:
        return Target(folder, None)
    target = (
        Target.project(folder) if session is None else Target(folder, validation.name("--session", session))
    )
    try:
        state = f"session {target.session}, rules in force: {len(target.run().session().rules())}"
    except StoreError as error:
        state = f"calls are stopped while this lasts: {error}"
    print(printable(f"rulekeep: {state}"), file=sys.stderr)
    return target


COMMANDS: Commands = {"mcp": mcp}
