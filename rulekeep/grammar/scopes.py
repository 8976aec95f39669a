"""How long a clause says that it holds."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal, cast

from rulekeep.grammar.syntax.words import Word, Words, first, has
from rulekeep.rules.rule import Moment, Reach, Scope

_CLOCK = re.compile(r"(?P<hour>\d+)(?::(?P<minute>\d+))?(?P<half>[ap]m)?")
_LONGEST_PERIOD = 6
"""In words, as in "until 9 am on Monday"."""
_LONGEST = 10_000
"""A count of turns, minutes or days beyond which no end is meant."""


def with_periods(words: Words) -> list[Word]:
    """Join "for the next three replies" and "until Friday" into single words of the class PERIOD."""
    joined: list[Word] = []
    at = 0
    while at < len(words):
        length, period = _period(words[at : at + _LONGEST_PERIOD])
        last = words[at + length - 1]
        joined.append(Word(words[at].text, words[at].start, last.end, {"PERIOD": period}) if period else last)
        at += length
    return joined


def _period(words: Words) -> tuple[int, str]:
    opener, *following = words
    if "UNTIL" in opener or ("TOMORROW" in opener and "PERIOD" in opener):
        return _deadline(words)
    match following:
        case [count, unit, *_] if "NUMBER" in count and "SPAN" in unit:
            timed = opener["PREPOSITION"] == "for" and unit["SPAN"] not in ("turn", "session")
            if "NEXT" in opener or timed:
                return 3, f"{unit['SPAN']} {count['NUMBER']}"
        case [unit, *_] if "NEXT" in opener and "SPAN" in unit:
            return 2, f"{unit['SPAN']} 1"
    return 1, ""


def _deadline(words: Words) -> tuple[int, str]:
    """A day, a time of day or both, in either order: "until tomorrow at 9 am"."""
    day, clock, length = _day(words[0]), "", 1
    while rest := words[length:]:
        linked = bool(day or clock) and "PREPOSITION" in rest[0] and len(rest) > 1
        if not clock and (found := _clock(rest[linked:])):
            clock, length = found[1], length + linked + found[0]
        elif not day and (day := _day(rest[linked])):
            length += linked + 1
        else:
            break
    if day in ("", "today"):
        return (length, f"clock {clock}") if clock else (1, "")
    return length, f"{day} {clock}".strip()


def _day(word: Word) -> str:
    if "TOMORROW" in word:
        return "tomorrow 1"
    named = next((word_class for word_class in ("WEEKDAY", "DATE") if word_class in word), "")
    return f"{named.lower()} {word[named]}" if named else "today" * (word["PERIOD"] == "today")


def _clock(words: Words) -> tuple[int, str] | None:
    """How many words give the time of day, and that time as in "9:30am"."""
    hour, *following = words
    if "CLOCK" in hour or (hour.text.isdecimal() and len(hour.text) <= 2):
        if following and (half := following[0].text.lower()) in ("am", "pm") and hour.text[-1].isdigit():
            return 2, hour.text + half
        if has(following[:1], "OCLOCK"):
            return 2, hour.text.lower()
    return (1, hour["CLOCK"].lower()) if "CLOCK" in hour else None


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
    day, _, clock = value.partition(" ")
    match unit:
        case "today":
            return midnight + timedelta(days=1)
        case "week" if not value:
            return midnight + timedelta(days=7 - now.weekday())
        case "minute" | "hour" | "day" | "week":
            return now + timedelta(**{f"{unit}s": _count(value or "1")})
        case "clock":
            end = midnight + _since_midnight(value)
            return end if end > now else end + timedelta(days=1)
        case "tomorrow":
            return midnight + timedelta(days=1) + _since_midnight(clock)
        case "weekday":
            return midnight + timedelta(days=(int(day) - now.weekday()) % 7 or 7) + _since_midnight(clock)
        case "date" if start := _start_of(day, now):
            return start + _since_midnight(clock)
    return None


def _since_midnight(time_of_day: str) -> timedelta:
    if not (clock := _CLOCK.fullmatch(time_of_day)):
        return timedelta()
    hour = int(clock["hour"]) % 12 + 12 * (clock["half"] == "pm") if clock["half"] else int(clock["hour"])
    return timedelta(hours=hour, minutes=int(clock["minute"] or 0))


def _start_of(day: str, now: datetime) -> datetime | None:
    try:
        return datetime.combine(date.fromisoformat(day), time(), now.tzinfo)
    except ValueError:
        return None
