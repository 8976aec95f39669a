"""Checks of an agent's final reply. docs/replies.md says what each format means."""

from rulekeep.engine.replies.faults import reply_fault

__all__ = ["reply_fault"]
