"""A clock that jumps."""

import pytest

from rulekeep import Session
from rulekeep.engine.store.database import open_database
from rulekeep.engine.store.directory import list_sessions

PUSH = ("Bash", {"command": "git push"})
jumps = pytest.mark.parametrize("days", [-4000, 4000])


@pytest.fixture
def changes():
    return []


@pytest.fixture
def session(project, clock, changes):
    return Session("test", clock=clock, on_change=lambda *told: changes.append(told[-1]))


@jumps
def test_rule_without_an_end_and_a_spent_limit_outlast_a_jump(session, clock, days):
    session.add("limit git.push 1 per session")
    session.check(*PUSH)
    clock.advance(days=days)
    decision = session.check(*PUSH)
    assert (decision.verdict, decision.error) == ("deny", "")


@jumps
def test_grant_lapses_at_a_jump_and_does_not_come_back(session, clock, days):
    session.add("ask git.push")
    session.approve(session.check(*PUSH).approval)
    for jump in (days, -days):
        clock.advance(days=jump)
        assert session.check(*PUSH).verdict == "ask"


def test_clock_that_goes_back_frees_no_limit(session, clock):
    session.add("limit git.push 1 per hour")
    session.check(*PUSH)
    clock.advance(days=-4000)
    assert session.check(*PUSH).verdict == "deny"


def test_rule_that_a_jump_ends_is_announced_and_stays_ended_until_it_is_resumed(session, clock, changes):
    session.add("deny git.push for 2 hours")
    clock.advance(days=4000)
    assert session.check(*PUSH).verdict == "allow"
    assert (changes[-1].kind, session.history()[-1].kind) == ("expired", "expired")
    clock.advance(days=-4000)
    assert session.rules() == []
    session.resume("r1")
    assert session.check(*PUSH).verdict == "deny"


def test_clock_that_jumps_to_and_fro_erases_no_session(session, clock):
    for number, days in enumerate([4000, -4000, -4000, 8000, 1, 1]):
        clock.advance(days=days)
        Session(f"new-{number}", clock=clock)
    assert len(list_sessions(open_database())) == 7
