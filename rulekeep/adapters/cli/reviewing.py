"""Commands that only look."""

from __future__ import annotations

import json as jsonlib
import sys
from typing import Annotated, Any

import typer

from rulekeep.adapters.cli.app import AsJson, Commands, Exit, RuleId, SessionId
from rulekeep.adapters.cli.choosing import find_session, session_to_read
from rulekeep.adapters.cli.terminal import print_json
from rulekeep.errors import StoreError, UsageError


def rules(
    all: Annotated[
        bool, typer.Option("--all", "-a", help="Also ended and suspended rules, and remarks.")
    ] = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """List the rules in force, each with its words and what they compile to."""
    from rulekeep.adapters.cli import views

    views.rules(session_to_read(session).rules(all=all), json=json)


def show(rule_id: RuleId, session: SessionId = None, json: AsJson = False) -> None:
    """Show one rule, with its history and the calls it stopped."""
    from rulekeep.adapters.cli import views

    opened = session_to_read(session)
    rule = opened.rule(rule_id)
    stops = [call for call in opened.stopped() if rule.id in call.rules]
    views.rule(rule, opened.history(rule.id), stops, json=json)


def why(
    rule_id: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="A rule or a stopped call. By default, the last stop."),
    ] = None,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Show the rule that stopped a call, and where it came from."""
    stops = sorted(session_to_read(session).stopped(), key=lambda call: call.time)
    if rule_id is None and not stops:
        raise UsageError("no call has been stopped yet; name a rule, as in `rulekeep why r1`")
    stop = stops[-1] if rule_id is None else next((call for call in stops if call.id == rule_id), None)
    show(stop.rules[0] if stop else str(rule_id), session, json)


def try_(
    sentence: Annotated[str, typer.Argument(help="What you would say to the agent.")],
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Show what a sentence would do to the rules, without storing anything."""
    from rulekeep.adapters.cli import views
    from rulekeep.adapters.cli.session import Preview

    original = find_session(session)
    views.changes(Preview(original.id if original else None).observe(sentence), json=json)


def check(
    call: Annotated[str, typer.Argument(metavar="COMMAND|TOOL", help="A shell command, or a tool's name.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ARGS]...", help="The tool's arguments: JSON, or name=value."),
    ] = None,
    reply: Annotated[
        bool, typer.Option("--reply", help="Check the text as a reply. - reads standard input.")
    ] = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Show what a call would do and whether the rules allow it. Nothing runs, and nothing is spent."""
    from rulekeep.adapters.cli import views
    from rulekeep.adapters.cli.session import Preview

    opened = session_to_read(session)
    if reply:
        copy = opened if isinstance(opened, Preview) else Preview(opened.id)
        decision = copy.check_reply(sys.stdin.read() if call == "-" else call)
    elif arguments:
        decision = opened.explain(call, _parse_arguments(arguments))
    else:
        decision = opened.explain("Bash", {"command": call})
    if decision.error:
        raise StoreError(decision.error)
    views.decision(decision, json=json)
    raise typer.Exit({"allow": 0, "ask": Exit.HELD, "deny": Exit.DENIED}[decision.verdict])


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


def log(
    last: Annotated[int | None, typer.Option("--last", "-n", min=1, help="Only so many entries.")] = None,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """List the changes to rules and the stopped calls, oldest first."""
    from rulekeep.adapters.cli import views

    opened = session_to_read(session)
    events = [event for event in opened.history() if event.rule.tier != "remark"]
    views.log(events, opened.stopped(), json=json, last=last)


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
    "try": try_,
    "check": check,
    "log": log,
    "render": render,
}
