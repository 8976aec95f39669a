"""Where a hook was started. The resident process answers many callers, and has none of its own."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Caller:
    cwd: Path
    home: Path
    env: Mapping[str, str]

    @classmethod
    def this_process(cls) -> Caller:
        try:
            cwd = Path.cwd()
        except OSError:  # The agent has deleted the folder that it was in.
            cwd = Path.home()
        return cls(cwd, Path.home(), os.environ)
