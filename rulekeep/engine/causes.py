"""What to tell the user about an error. It imports nothing heavy: the error may be a broken install."""

from __future__ import annotations

from rulekeep.errors import RulekeepError
from rulekeep.rules.printable import printable


def cause_of(error: Exception) -> str:
    """One line with the cause and the way out, even for an error that nobody foresaw."""
    if isinstance(error, RulekeepError):
        return printable(str(error))
    detail = " ".join(printable(str(error)[:200]).split())
    remedy = "check the files and folders involved" if isinstance(error, OSError) else "report this as a bug"
    return f"unexpected {type(error).__name__}: {detail}; {remedy}"
