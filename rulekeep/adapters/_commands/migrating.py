"""The command that brings a store up to this version's format."""

from __future__ import annotations

from rulekeep.adapters._commands.app import Commands

COMMANDS: Commands = {}
