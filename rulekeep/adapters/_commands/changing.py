"""Commands that change rules."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands, RuleId, SessionId
from rulekeep.adapters._commands.choosing import require_session, session_for_new_rule
from rulekeep.errors import RuleSyntaxError

RuleText = Annotated[str, typer.Argument(metavar="RULE", help="""As in 'deny git.push branch "main"'.""")]


def add(
    rule: RuleText,
    say: Annotated[bool, typer.Option("--say", help="Read it as a turn in plain English or German.")] = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Add a rule in the rule language or, with --say, in plain words."""
    from rulekeep.adapters._commands import views
    from rulekeep.engine import validation
    from rulekeep.grammar.language import parse_rule
    from rulekeep.rules.rule import Moment

    if say:
        views.changes(session_for_new_rule(session).observe(rule), json=json)
        return
    try:
        # A malformed rule must not start a session.
        parse_rule(validation.text("rule", rule), Moment(0, datetime.now(UTC)))
    except RuleSyntaxError as error:
        if error.column > 1:
            raise
        remedy = f"{error.remedy} (for plain words, add --say)"
        raise RuleSyntaxError(error.fault, text=rule, column=1, remedy=remedy) from None
    views.changed("Added", session_for_new_rule(session).add(rule), json=json)


def edit(
    rule_id: RuleId,
    rule: Annotated[str | None, typer.Argument(metavar="RULE", help="By default, opens your editor.")] = None,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Give a rule another policy. Its id and words stay."""
    from rulekeep.adapters._commands import views
    from rulekeep.adapters._commands.editor import ask_editor

    opened = require_session(session, loosening=True)
    text = ask_editor(opened.rule(rule_id)) if rule is None else rule
    views.changed("Changed", opened.edit(rule_id, text), json=json)


def _by_id(method: str, done: str, summary: str, *, loosening: bool) -> Callable[..., None]:
    """The command that calls the session's `method` with a rule's id."""

    def command(rule_id: RuleId, session: SessionId = None, json: AsJson = False) -> None:
        from rulekeep.adapters._commands import views

        change = getattr(require_session(session, loosening=loosening), method)
        views.changed(done, change(rule_id), json=json)

    command.__doc__ = summary
    return command


def keep(
    rule_id: RuleId,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="In all projects, not only this one.")
    ] = False,
    session: SessionId = None,
    json: AsJson = False,
) -> None:
    """Keep a rule for later sessions in this project."""
    from rulekeep.adapters._commands import views

    views.changed(
        "Kept as", require_session(session).keep(rule_id, "owner" if everywhere else "project"), json=json
    )


def undo(session: SessionId = None, json: AsJson = False) -> None:
    """Take back the last change to the rules."""
    from rulekeep.adapters._commands import views

    views.changes(require_session(session, loosening=True).undo(), json=json)


COMMANDS: Commands = {
    "add": add,
    "edit": edit,
    "revoke": _by_id("revoke", "Revoked", "Lift a rule. It stays in the history.", loosening=True),
    "suspend": _by_id("suspend", "Suspended", "Pause a rule until you resume it.", loosening=True),
    "resume": _by_id("resume", "Resumed", "Bring back a suspended or ended rule.", loosening=True),
    "confirm": _by_id(
        "confirm", "Confirmed", "Let an unsure rule deny, or make a remark a rule.", loosening=False
    ),
    "keep": keep,
    "undo": undo,
}
