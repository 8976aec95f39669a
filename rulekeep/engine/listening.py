"""Taking in what the user and the agent say, and keeping the little of it that later turns need."""

from __future__ import annotations

from rulekeep.errors import UsageError
from rulekeep.rules.content import mask
from rulekeep.rules.conversation import Desk

LONGEST_TURN = 2_000_000
_LONGEST_KEPT_MESSAGE = 8000


def hear_user(desk: Desk, text: str) -> None:
    """Settle a turn as the grammar reads it. The grammar loads only now, since checking calls needs none."""
    from rulekeep.grammar.context import Context
    from rulekeep.grammar.model.quotes import RECENT_TURNS, own_words
    from rulekeep.grammar.reader import read_sentences
    from rulekeep.grammar.segment import segment
    from rulekeep.rules import doubts, suggestions

    if len(text) > LONGEST_TURN:
        raise UsageError(
            f"a message of more than {LONGEST_TURN:,} characters is not read for rules; "
            "give any rule in a message of its own"
        )
    before, now = desk.conversation, desk.book.now
    sentences = segment(text)
    reading = read_sentences(sentences, Context(now, before.agent_said, before.user_said, before.facts))
    if not (before.suggested and suggestions.answer(desk, text, agent_asked=_asks(before.agent_said))):
        doubts.settle(desk, reading)
    desk.conversation = desk.conversation.but(
        language=reading.language,
        agent_said="",
        rejected_replies=0,
        user_said=mask(text[:_LONGEST_KEPT_MESSAGE]),
        recent=(*before.recent, own_words(sentences, reading.directives, now))[-RECENT_TURNS:],
    )


def hear_agent(desk: Desk, text: str) -> None:
    desk.conversation = desk.conversation.but(agent_said=mask(text[-_LONGEST_KEPT_MESSAGE:]))


def _asks(agent_said: str) -> bool:
    from rulekeep.grammar.changing.questions import question_in

    return any(mark in agent_said for mark in "?？؟") or bool(question_in(agent_said).text)
