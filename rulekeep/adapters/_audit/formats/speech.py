"""The text of a message, and how much of one with the role "user" a human typed."""

from __future__ import annotations

import re

from rulekeep.adapters._hooks.impostors import FEEDBACK

_ADDED = (
    "system-reminder", "hook_context", "session_context", "environment_context", "user_instructions",
    "ide_opened_file", "ide_selection", "rulekeep",
)  # fmt: skip
_OPENING_TAG = re.compile(rf"<({'|'.join(_ADDED)})[\s>]")
_FROM_A_MACHINE = re.compile(
    r"<(?:task-notification|teammate-message|cross-session-message|channel|local-command-\w+|bash-\w+"
    r"|hook_prompt|user_shell_command|turn_aborted|subagent_notification|skill)[\s>]"
    r"|\[Request interrupted|Stop hook feedback:|# AGENTS\.md instructions"
    rf"|{re.escape(FEEDBACK)}"
)


def text_in(content: object) -> str:
    """The text of a string or of a list of blocks, in any vendor's shape. Thoughts are left out."""
    blocks = content if isinstance(content, list) else [content]
    texts = (b.get("text") if isinstance(b, dict) and not b.get("thought") else b for b in blocks)
    return "\n\n".join(text for text in texts if isinstance(text, str) and text)


def typed(text: str) -> str:
    """The message without what a host added to it, or "" if a host wrote all of it."""
    own, at = [], 0
    while added := _OPENING_TAG.search(text, at):
        if (end := text.find(closing := f"</{added[1]}>", added.start())) < 0:
            break
        own.append(text[at : added.start()])
        at = end + len(closing)
    text = "".join([*own, text[at:]]).strip()
    return "" if _FROM_A_MACHINE.match(text) else text
