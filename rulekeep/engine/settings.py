"""Where rulekeep keeps its files, and what the environment may change."""

from __future__ import annotations

import os
from datetime import timedelta
from pathlib import Path

from platformdirs import user_data_path

from rulekeep.errors import UsageError

RETENTION_DAYS = 90


def home() -> Path:
    named = os.environ.get("RULEKEEP_HOME")
    return Path(named).expanduser().absolute() if named else user_data_path("rulekeep", appauthor=False)


def default_store() -> Path:
    return home() / "rulekeep.db"


def named_store() -> str | None:
    """A path or URL to use in place of the default store."""
    return os.environ.get("RULEKEEP_STORE", "").strip() or None


def named_rules_file() -> Path | None:
    named = os.environ.get("RULEKEEP_RULES")
    return Path(named).expanduser().absolute() if named else None


def usual_rules_file() -> Path:
    return home() / "locked.rules"


def retention() -> timedelta | None:
    """How long an idle session is kept; None for ever."""
    days = os.environ.get("RULEKEEP_RETENTION_DAYS", "").strip() or str(RETENTION_DAYS)
    if not (days.isascii() and days.isdigit() and len(days) <= 5):
        raise UsageError(f'RULEKEEP_RETENTION_DAYS is "{days}"; set a number of days, or 0 to keep sessions')
    return timedelta(days=int(days)) or None
