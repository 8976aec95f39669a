"""Inputs at and past the limits that docs/limits.md states."""

from functools import partial

import pytest

from benchmarks.growth import capped, outcome
from rulekeep import RuleSyntaxError, UsageError
from rulekeep.engine.listening import LONGEST_TURN
from rulekeep.engine.replies.faults import LONGEST_REPLY
from rulekeep.grammar.language import LONGEST_RULE


@pytest.mark.faults
@pytest.mark.parametrize(
    ("kind", "size", "expected"),
    [
        ("a turn of one word", LONGEST_TURN, []),
        ("a reply", LONGEST_REPLY * 3 // 4, "deny"),
        ("a shell script", 2_000_000, "ask"),
        ("nested substitutions", 400_000, "ask"),
        ("a file's content", 5_000_000, "deny"),
        ("a patch", 200_000, "deny"),
        ("SQL", 200_000, "deny"),
        ("recipients", 200_000, "ask"),
        ("nested arguments", 200_000, "ask"),
    ],
)
def test_huge_input_is_decided_under_a_memory_cap(kind, size, expected):
    assert capped(partial(outcome, kind, size)) == expected


@pytest.mark.faults
def test_the_cap_is_real():
    with pytest.raises(MemoryError):
        capped(partial(bytearray, 2 << 30))


def test_turn_past_the_limit_is_refused_and_changes_nothing(session):
    with pytest.raises(UsageError, match="a message of its own"):
        session.observe("Never push to main." + " " * LONGEST_TURN)
    assert session.rules() == []


def test_reply_past_the_limit_only_fails_a_rule_on_replies(session):
    assert session.check_reply("a" * (LONGEST_REPLY + 1)).verdict == "allow"
    session.add('reply starts "a"')
    assert "too long to check" in session.check_reply("a" * (LONGEST_REPLY + 1)).reason


def test_rule_past_the_limit_is_refused(session):
    with pytest.raises(RuleSyntaxError, match="split it into several rules"):
        session.add(f'deny run "{"a" * LONGEST_RULE}"')


@pytest.mark.parametrize("pattern", ["(a+)+$", "*a" * 200 + "b", "**/a/" * 200 + "b"])
def test_pattern_that_would_hang_a_regular_expression_is_decided(session, pattern):
    session.add(f'deny file.write path "{pattern}"; deny text "{pattern}" in calls')
    call = {"file_path": "a/" * 300 + "a" * 200 + "!", "content": "a" * 5000 + "!"}
    assert session.check("Write", call).verdict == "allow"
