"""Commands that hand rules to the Open Policy Agent."""

from __future__ import annotations

from rulekeep.adapters._commands.app import Commands

COMMANDS: Commands = {}
