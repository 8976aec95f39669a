"""Commands that hand rules to the Open Policy Agent."""

from __future__ import annotations

import json as jsonlib
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, SessionId
from rulekeep.adapters._commands.choosing import require_listing, require_session
from rulekeep.adapters._commands.terminal import print_json, report, say
from rulekeep.adapters._commands.trying import Arguments, IsTool, Subject, call_named
from rulekeep.errors import RulekeepError

if TYPE_CHECKING:
    from rulekeep.adapters._opa.documents import Export
    from rulekeep.adapters._opa.following import Source

opa = typer.Typer(
    help="Hand the rules to the Open Policy Agent.", no_args_is_help=True, rich_markup_mode=None
)
Every = Annotated[bool, typer.Option("--all", help="Every session in the store, and no others.")]


@opa.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder, or an earlier export.")],
    session: SessionId = None,
    every: Every = False,
    json: AsJson = False,
) -> None:
    """Write a bundle: a fixed Rego policy, with the session's rules as data."""
    from rulekeep.adapters._opa.bundle import write_bundle

    exports, errors = _source(session, every).read()
    if errors:
        raise errors[0]
    write_bundle(folder, exports)
    _tell("Exported", exports, (), json=json)
    if not json:
        say(f"Serve it with: opa run --server --bundle {folder}")


@opa.command()
def push(
    url: Annotated[
        str, typer.Option("--url", metavar="URL", envvar="RULEKEEP_OPA_URL", help="The OPA server.")
    ] = "http://127.0.0.1:8181",
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep pushing changes until Ctrl-C.")
    ] = False,
    interval: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.01, max=3600, help="How often --follow looks.")
    ] = 1,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="How long OPA may take to answer.")] = 10,
    session: SessionId = None,
    every: Every = False,
    json: AsJson = False,
) -> None:
    """Bring a running OPA in step with the rules, revocations included."""
    from rulekeep.adapters._opa import following
    from rulekeep.adapters._opa.mirror import Mirror
    from rulekeep.engine.opa.server import Server, parse_url

    source = _source(session, every)
    with closing(Server(parse_url(url), timeout=timeout)) as server:
        if not follow:
            exports, errors = source.read()
            _tell("Pushed", exports, Mirror(server).update(exports, only=source.only).removed, json=json)
            if errors:
                raise errors[0]
            return
        with suppress(KeyboardInterrupt):
            for news in following.follow(source, Mirror(server), interval):
                if isinstance(news, RulekeepError):
                    report(news, as_json=False)
                else:
                    _tell("Pushed", news.pushed, news.removed, json=json)
                    sys.stdout.flush()


@opa.command("input")
def input_(
    subject: Subject,
    arguments: Arguments = None,
    tool: IsTool = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Print the input with which to ask OPA about a call."""
    from rulekeep.adapters.opa import input_for

    print_json(input_for(require_session(session), *call_named(subject, arguments, is_tool=tool)))


def _source(session: str | None, every: bool) -> Source:
    from rulekeep.adapters._opa.following import Source

    return Source(None if every else require_listing(session).id)


def _tell(done: str, exports: Sequence[Export], removed: Sequence[str], *, json: bool) -> None:
    if json:
        sessions = [{"id": e.session, "revision": e.revision, "enforced": e.enforced} for e in exports]
        left_out = [asdict(omission) for export in exports for omission in export.omissions]
        print(jsonlib.dumps({"sessions": sessions, "not_exported": left_out, "removed": list(removed)}))
        return
    for export in exports:
        policies = "1 policy" if export.enforced == 1 else f"{export.enforced} policies"
        say(f"{done} {export.session}: OPA enforces {policies}.")
        for omission in export.omissions:
            say(f"  Not {omission.rule}, since {omission.why}: {omission.policy}", "yellow")
    for session in removed:
        say(f"Removed {session}: OPA denies its calls.")
    if not (exports or removed):
        say(
            "Nothing has changed."
            if done == "Pushed"
            else "The store has no session, so OPA denies every call."
        )


COMMANDS: Commands = {"opa": opa}
