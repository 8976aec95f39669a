"""Letting the user change a rule in their own editor."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from rulekeep.engine.textfile import read_text
from rulekeep.errors import UsageError
from rulekeep.rules.render import inert
from rulekeep.rules.rule import Rule


def ask_editor(rule: Rule) -> str:
    """The text that the user saved, comments included."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor:
        raise UsageError("no rule was given and EDITOR is not set; pass the new rule after the id")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{rule.id}.rules")
        file.write_text(before := f"{rule.policy}\n# {inert(rule.words, 500)}\n", encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor), file], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise UsageError(
                f"the editor failed ({error}); check EDITOR, or pass the rule after the id"
            ) from None
        if (after := read_text(file)) == before:
            raise UsageError(f"{rule.id} is unchanged; save the file to change it")
    return after
