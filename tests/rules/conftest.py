from datetime import UTC, datetime

import pytest

from rulekeep.grammar.language import parse_rule
from rulekeep.rules import doubts, receipts
from rulekeep.rules.directives import Reading, State
from rulekeep.rules.rule import Moment


class Chat:
    """A real session that is handed directives, so that these tests do not depend on the grammar."""

    def __init__(self, session):
        self.session = session

    def say(self, *directives, language="en", doubt=None):
        """A directive given as text is a rule in the rule language. Returns the changes."""
        now = Moment(0, datetime.now(UTC))
        said = [State(parse_rule(one, now)) if isinstance(one, str) else one for one in directives]

        def settle(desk):
            doubts.settle(desk, Reading(tuple(said), doubt=doubt))
            desk.conversation = desk.conversation.but(agent_said="")
            return receipts.changes(desk.book.events, desk.notices, language)

        return self.session._workspace.run(settle, by="grammar", new_turn=True)

    def policies(self):
        return [rule.policy or rule.words for rule in self.session.rules()]

    def shell(self, *commands):
        return [self.session.check("Bash", {"command": command}).verdict for command in commands]

    def mail(self, to, body="Hello"):
        return self.session.check("send_email", {"to": to, "body": body}).verdict


@pytest.fixture
def chat(session):
    return Chat(session)
