"""Commands that only look."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, RuleId, SessionId
from rulekeep.adapters._commands.choosing import session_to_read
from rulekeep.adapters._commands.durations import length_of
from rulekeep.adapters._commands.terminal import print_json
from rulekeep.errors import UsageError


def rules(
    all: Annotated[
        bool, typer.Option("--all", "-a", help="Also ended and suspended rules, and remarks.")
    ] = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """List the rules in force, each with its words and what they compile to."""
    from rulekeep.adapters._commands import views

    views.rules(session_to_read(session).rules(all=all), json=json)


def show(rule_id: RuleId, session: SessionId = None, json: AsJson = False) -> None:
    """Show one rule, with its history and the calls it stopped."""
    from rulekeep.adapters._commands import views

    opened = session_to_read(session)
    rule = opened.rule(rule_id)
    stops = [call for call in opened.stopped() if rule.id in call.rules]
    views.rule(rule, opened.history(rule.id), stops, json=json)


def why(
    rule_id: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="A rule or a stopped call. By default, the last stop."),
    ] = None,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Show the rule that stopped a call, and where it came from."""
    stops = sorted(session_to_read(session).stopped(), key=lambda call: call.time)
    if rule_id is None and not stops:
        raise UsageError("no call has been stopped yet; name a rule, as in `rulekeep why r1`")
    stop = (
        stops[-1] if rule_id is None else next((call for call in stops if call.id == rule_id.lower()), None)
    )
    show(stop.rules[0] if stop else str(rule_id), session, json)


def log(
    last: Annotated[int | None, typer.Option("--last", "-n", min=1, help="Only so many entries.")] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="Only so far back, such as 12h, but in all sessions here."),
    ] = None,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """List the changes to rules and the stopped calls, oldest first."""
    from rulekeep.adapters._commands import digests

    if since is None:
        digests.log([session_to_read(session)], last=last, json=json)
    else:
        start = datetime.now(UTC) - length_of(since)
        digests.log(digests.sessions(session, start), start, last=last, json=json)


def render(
    budget: Annotated[int, typer.Option(help="The most characters to print.")] = 4000,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Print the rules as the prompt text that follows a compaction."""
    prompt = session_to_read(session).render(budget=budget)
    if json:
        print_json({"prompt": prompt})
    elif prompt:
        print(prompt)


COMMANDS: Commands = {
    "rules": rules,
    "show": show,
    "why": why,
    "log": log,
    "render": render,
}
