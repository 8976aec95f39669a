"""Text that will come back through the prompt hook, unmarked, although no human typed it."""

from __future__ import annotations

from collections.abc import Iterable

from rulekeep.adapters._hooks.payloads import digest
from rulekeep.engine.session import BaseSession

FEEDBACK = "[rulekeep] "
"""Opens what rulekeep says about a reply, which some hosts send on as the next prompt."""
_MEMO = "scheduled prompts"
_MOST_REMEMBERED = 500


def expect(session: BaseSession, prompts: Iterable[str]) -> None:
    """Remember prompts that the agent has scheduled for itself."""
    if new := [_mark(prompt) for prompt in prompts if prompt.strip()]:
        session._update_memo(
            _MEMO, lambda known: " ".join([*dict.fromkeys([*known.split(), *new])][-_MOST_REMEMBERED:])
        )


def is_impostor(session: BaseSession, prompt: str) -> bool:
    is_feedback = any(line.startswith(FEEDBACK) for line in prompt.splitlines())
    return is_feedback or _mark(prompt) in session._memo(_MEMO).split()


def _mark(prompt: str) -> str:
    return digest(prompt.split())
