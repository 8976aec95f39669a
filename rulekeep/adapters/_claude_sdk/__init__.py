"""The Claude Agent SDK runs Claude Code, so its events are read and answered in that dialect."""
