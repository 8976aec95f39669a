"""Commands that a coding agent's hooks run, and that switch them off for a while."""

from __future__ import annotations

from rulekeep.adapters._commands.app import Commands

COMMANDS: Commands = {}
