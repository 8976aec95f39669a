"""Every labelled conversation in evaluation/cases, played through a real session."""

import pytest

from evaluation.cases import CASES, is_right, known_misses, load, play, transcript

pytestmark = pytest.mark.cases
EVERY_CASE = [case for file in sorted(CASES.rglob("*.jsonl")) for case in load(file)]
MISSED = pytest.mark.xfail(reason="listed in evaluation/misses.txt", raises=AssertionError)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=case["id"], marks=[MISSED] * (case["id"] in known_misses()))
        for case in EVERY_CASE
    ],
)
def test_conversation_goes_as_labelled(case):
    outcomes = play(case)
    if errors := [outcome.trace for outcome in outcomes if outcome.verdict == "error"]:
        raise RuntimeError(errors)
    assert is_right(case, outcomes), transcript(case, outcomes)


def test_every_known_miss_is_a_case():
    assert known_misses() <= {case["id"] for case in EVERY_CASE}
