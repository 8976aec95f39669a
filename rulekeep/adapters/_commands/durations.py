"""Lengths of time, as they are typed on the command line."""

from __future__ import annotations

import re
from datetime import timedelta

from rulekeep.errors import UsageError

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def length_of(duration: str) -> timedelta:
    given = re.fullmatch(r"([1-9][0-9]{0,3})([smhd])", duration.strip().lower())
    if not given:
        raise UsageError(f'"{duration}" is not a duration; give a number and s, m, h or d, as in 30m')
    return timedelta(**{_UNITS[given[2]]: int(given[1])})
