"""Commands that move rules out of rulekeep and into it."""

from __future__ import annotations

import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, SessionId
from rulekeep.adapters._commands.choosing import require_listing
from rulekeep.adapters._commands.terminal import print_json, say
from rulekeep.errors import UsageError


def export(
    file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None,
    all: Annotated[bool, typer.Option("--all", "-a", help="Every session in the store.")] = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Write a session, with its history and its owner's kept rules, as JSON."""
    from rulekeep.engine.store.archive import export_sessions
    from rulekeep.engine.store.database import open_database

    archive = export_sessions(open_database(), None if all else [require_listing(session).id])
    if file is None or str(file) == "-":
        print_json(archive.model_dump(mode="json"))
        return
    try:
        file.touch(mode=0o600, exist_ok=False)
        file.write_text(archive.model_dump_json(indent=2), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}; choose another path") from None
    _report("Exported", [exported.identity.id for exported in archive.sessions], json=json)


def import_(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Instruction files, by default this project's; or one export, with - for standard input.",
        ),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Write the project's rules file without asking.")
    ] = False,
    json: AsJson = False,
) -> None:
    """Enforce the rules in CLAUDE.md, AGENTS.md and the like, or add the sessions of an export."""
    from rulekeep.engine.textfile import decode, read_text

    if files == [Path("-")]:
        return _import_sessions(
            decode(sys.stdin.buffer.read(), "standard input"), "standard input", json=json
        )
    for file in files or ():
        text = read_text(file)
        if file.suffix.lower() == ".json" or text.lstrip().startswith("{"):
            if files != [file]:
                raise UsageError(f"{file} is an export; import it on its own")
            return _import_sessions(text, str(file), json=json)

    from rulekeep.adapters._commands.instructions import import_instructions

    return import_instructions(files or [], yes=yes, json=json)


def _import_sessions(text: str, name: str, *, json: bool) -> None:
    from rulekeep.engine.store.archive import import_sessions, parse_archive
    from rulekeep.engine.store.database import open_database

    archive = parse_archive(text, name)
    import_sessions(open_database(), archive, datetime.now(UTC))
    _report("Imported", [imported.identity.id for imported in archive.sessions], json=json)


def _report(done: str, ids: list[str], *, json: bool) -> None:
    if json:
        print_json({"sessions": ids})
    else:
        say(f"{done} {', '.join(ids) or 'no session'}.")


COMMANDS: Commands = {"export": export, "import": import_}
