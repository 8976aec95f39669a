"""Commands that speak the Model Context Protocol."""

from __future__ import annotations

from rulekeep.adapters._commands.app import Commands

COMMANDS: Commands = {}
