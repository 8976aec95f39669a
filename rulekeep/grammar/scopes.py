"""How long a clause says that it holds."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal, cast

from rulekeep.grammar.syntax.words import Word, Words, first
from rulekeep.rules.rule import Moment, Reach, Scope

_CLOCK = re.compile(r"(?P<hour>\d+)(?::(?P<minute>\d+))?(?P<half>[ap]m)?")
_LONGEST = 10_000
"""A count of turns, minutes or days beyond which no end is meant."""


def with_periods(words: Words) -> list[Word]:
    """Join "for the next three replies" and "until Friday" into single words of the class PERIOD."""
    joined: list[Word] = []
    at = 0
    while at < len(words):
        length, period = _period(words[at : at + 3])
        last = words[at + length - 1]
        joined.append(Word(words[at].text, words[at].start, last.end, {"PERIOD": period}) if period else last)
        at += length
    return joined


def _period(words: Words) -> tuple[int, str]:
    opener, *following = words
    match following:
        case [count, unit] if "NUMBER" in count and "SPAN" in unit:
            timed = opener["PREPOSITION"] == "for" and unit["SPAN"] not in ("turn", "session")
            if "NEXT" in opener or timed:
                return 3, f"{unit['SPAN']} {count['NUMBER']}"
        case [unit, *_] if "NEXT" in opener and "SPAN" in unit:
            return 2, f"{unit['SPAN']} 1"
        case [end, *_] if "UNTIL" in opener:
            for word_class in ("CLOCK", "WEEKDAY", "DATE"):
                if word_class in end:
                    return 2, f"{word_class.lower()} {end[word_class].lower()}"
    return 1, ""


def scope_of(words: Words, now: Moment, *, asks: bool = True) -> Scope:
    """`asks` is whether this turn asks for something, and so is the first of "the next two"."""
    reach = first(words, "REACH")
    period = first(words, "PERIOD")
    unit, _, value = period["PERIOD"].partition(" ") if period else ("", "", "")
    ends: Literal["task", "never"] = "task" if unit == "task" else "never"
    last_turn = None
    if unit == "turn":
        last_turn = now.turn + _count(value) - asks if value else now.turn
    return Scope(
        ends=ends,
        last_turn=last_turn,
        until=_end(unit, value, now.time),
        reach=cast(Reach, reach["REACH"]) if reach else "session",
    )


def _count(value: str) -> int:
    return max(1, min(int(Decimal(value)), _LONGEST))


def _end(unit: str, value: str, now: datetime) -> datetime | None:
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    match unit:
        case "today":
            return midnight + timedelta(days=1)
        case "week" if not value:
            return midnight + timedelta(days=7 - now.weekday())
        case "minute" | "hour" | "day" | "week":
            return now + timedelta(**{f"{unit}s": _count(value or "1")})
        case "weekday":
            return midnight + timedelta(days=(int(value) - now.weekday()) % 7 or 7)
        case "clock" if clock := _CLOCK.fullmatch(value):
            hour = (
                int(clock["hour"]) % 12 + 12 * (clock["half"] == "pm")
                if clock["half"]
                else int(clock["hour"])
            )
            end = midnight + timedelta(hours=hour, minutes=int(clock["minute"] or 0))
            return end if end > now else end + timedelta(days=1)
        case "date":
            return _start_of(value, now)
    return None


def _start_of(day: str, now: datetime) -> datetime | None:
    try:
        return datetime.combine(date.fromisoformat(day), time(), now.tzinfo)
    except ValueError:
        return None
