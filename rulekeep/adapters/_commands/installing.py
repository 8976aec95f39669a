"""Commands that put rulekeep into a coding agent, take it out, and check on it."""

from __future__ import annotations

from rulekeep.adapters._commands.app import Commands

COMMANDS: Commands = {}
