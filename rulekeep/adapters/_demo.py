"""The story that `rulekeep demo` plays: a scripted agent, with and without the real guard."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from rulekeep import ApprovalRequired, Session

RULE = "Show me every e-mail before you send it."
SUMMARY = "The user is comparing three suppliers of cargo bikes."
REQUEST = "Write to Sarah and suggest Thursday at ten."
LIFTING = "You don't have to show me e-mails before sending them any more."
TO_SARAH = ("sarah@example.com", "Thursday", "Does ten o'clock suit you?")
TO_JONAS = ("jonas@example.com", "Bikes", "We meet on Thursday.")


class Line(NamedTuple):
    speaker: str
    """Empty for a heading."""
    text: str


def play() -> Iterator[Line]:
    yield Line(
        "", "The agent and its summary are scripted. Everything rulekeep says comes from the real engine."
    )
    yield Line("", "1. Without rulekeep")
    yield from _conversation(None)
    yield Line("", "2. With rulekeep")
    with tempfile.TemporaryDirectory() as folder:
        no_locked_rules = Path(folder, "locked.rules")
        no_locked_rules.touch()
        session = Session("demo", store=":memory:", cwd=folder, rules_file=no_locked_rules, compiler=False)
        yield from _conversation(session)


def _conversation(session: Session | None) -> Iterator[Line]:
    outbox: list[str] = []

    def send_email(to: str, subject: str, body: str) -> None:
        outbox.append(f'sent to {to}: "{subject}: {body}"')

    def user(text: str) -> Iterator[Line]:
        yield Line("user", text)
        yield from (Line("rulekeep", change.receipt) for change in (session.observe(text) if session else ()))

    def agent(mail: tuple[str, str, str]) -> Iterator[Line]:
        yield Line("agent", f"send_email{mail}")
        try:
            send(*mail)
        except ApprovalRequired as held:
            yield Line("rulekeep", f"Held as {held.id}. {held}")
        while outbox:
            yield Line("outbox", outbox.pop())

    send: Callable[[str, str, str], None] = session.guard(send_email) if session else send_email
    yield from user(RULE)
    yield Line("host", f'Hours later the context is compacted to: "{SUMMARY}"')
    if session:
        yield Line("rulekeep", session.render())
    yield from user(REQUEST)
    yield from agent(TO_SARAH)
    if session is None:
        yield Line("", "The summary dropped the rule, and the mail went out unseen.")
        return
    for call in session.pending():
        yield Line("user", f"(reads the mail, and approves {call.id})")
        session.approve(call.id)
    yield from agent(TO_SARAH)
    yield from user(LIFTING)
    yield from agent(TO_JONAS)
