"""Where rulekeep keeps its files, and what the environment may change."""

from __future__ import annotations

import os
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

from rulekeep.errors import UsageError

RETENTION_DAYS = 90


def home() -> Path:
    if named := os.environ.get("RULEKEEP_HOME"):
        return Path(os.path.expanduser(named)).absolute()  # noqa: PTH111
    return _data_folder()


def user_home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111


def _data_folder() -> Path:
    from platformdirs import user_data_path  # The hook's client runs without site packages, and needs none.

    return user_data_path("rulekeep", appauthor=False)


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


def installed_list() -> Path:
    """Names the settings files that `rulekeep install` has put hooks into, one to a line."""
    return Path(os.environ.get("RULEKEEP_INSTALLED_HOME") or home(), "hook", "installed.txt")


def installed_files(listing: Path | None = None) -> tuple[Path, ...]:
    """Those files, and the folder of the script that the hooks run."""
    listing = listing or installed_list()
    try:
        return _listed(listing, listing.stat().st_mtime_ns) if os.access(listing, os.F_OK) else ()
    except OSError:
        return ()


@lru_cache(maxsize=1)
def _listed(listing: Path, changed: int) -> tuple[Path, ...]:
    return (listing.parent, *(Path(os.fsdecode(line)) for line in listing.read_bytes().splitlines() if line))


def retention() -> timedelta | None:
    """How long an idle session is kept; None for ever."""
    days = os.environ.get("RULEKEEP_RETENTION_DAYS", "").strip() or str(RETENTION_DAYS)
    if not (days.isascii() and days.isdigit() and len(days) <= 5):
        raise UsageError(f'RULEKEEP_RETENTION_DAYS is "{days}"; set a number of days, or 0 to keep sessions')
    return timedelta(days=int(days)) or None
