"""One reader for each transcript format."""

from rulekeep.adapters._audit.formats import claude_code, codex, gemini_cli, messages

FORMATS = (claude_code.FORMAT, codex.FORMAT, gemini_cli.FORMAT, messages.FORMAT)
