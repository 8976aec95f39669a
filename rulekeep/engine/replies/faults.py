"""What is wrong with a reply, in a clause that the agent can act on."""

from __future__ import annotations

from typing import assert_never

from rulekeep.engine.replies.features import feature_fault
from rulekeep.engine.replies.language import language_fault
from rulekeep.engine.replies.length import length_fault
from rulekeep.engine.replies.reply import parse
from rulekeep.engine.replies.shapes import shape_fault
from rulekeep.engine.replies.wording import forbidden_fault, required_fault, text_fault
from rulekeep.rules import policies as p

LONGEST_REPLY = 500_000


def reply_fault(policy: p.OutputFormat | p.ContentDeny | p.ContentRequire, text: str) -> str | None:
    """None if the reply complies, or else a clause such as "it has 23 words; the limit is 15"."""
    if len(text) > LONGEST_REPLY:
        return f"it has more than {LONGEST_REPLY:,} characters, which is too long to check"
    reply = parse(text)
    match policy:
        case p.ReplyShape():
            return shape_fault(policy.shape, reply)
        case p.ReplyLength():
            return length_fault(policy, reply)
        case p.ReplyText():
            return text_fault(policy, reply)
        case p.ReplyLanguage():
            return language_fault(policy.language, reply)
        case p.ReplyFeature():
            return feature_fault(policy, reply)
        case p.ContentDeny():
            return forbidden_fault(policy, reply)
        case p.ContentRequire():
            return required_fault(policy.texts, policy.position, reply)
        case _:
            assert_never(policy)
