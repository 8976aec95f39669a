"""Letting idle sessions age out, by a measure that a wrong clock cannot hurry.

A session must be old twice over: by the clock, and by the store's own age. That age grows only on a day
that the store has not seen before, and by at most a tenth of the retention period at a time.
"""

from __future__ import annotations

from datetime import datetime, timedelta

import sqlalchemy as sa

from rulekeep.engine.store.database import Database
from rulekeep.engine.store.directory import erase
from rulekeep.engine.store.schema import days, sessions

_AT_A_TIME = 20
"""How many sessions a new one clears away, so that it does not wait for a long backlog."""
_CALENDAR = ("", "")
"""A lock that is no session's, since names are never empty."""


def age_out(database: Database, now: datetime, period: timedelta) -> None:
    age = _age_on(database, now.toordinal(), longest_step=max(1, period.days // 10))
    is_idle = (sessions.c.age < age - period.days) & (sessions.c.touched < (now - period).timestamp())
    with database.read() as connection:
        query = sa.select(sessions.c.owner, sessions.c.id).where(is_idle).order_by(sessions.c.age)
        idle = connection.execute(query.limit(_AT_A_TIME)).all()
    for owner, session_id in idle:
        with database.write(owner, session_id) as connection:
            erase(connection, is_idle & (sessions.c.id == session_id))


def _age_on(database: Database, today: int, longest_step: int) -> int:
    """The store's age in days, once today is counted."""
    query = sa.select(sa.func.max(days.c.age), sa.func.min(sa.func.abs(days.c.day - today)))
    with database.read() as connection:
        age, gap = connection.execute(query).one()
    if gap != 0:
        with database.write(*_CALENDAR) as connection:
            age, gap = connection.execute(query).one()
            if gap != 0:
                age = (age or 0) + min(gap or 0, longest_step)
                connection.execute(sa.insert(days).values(day=today, age=age))
    return int(age)
