"""Which words become a reminder, which a remark, and which nothing."""

from datetime import UTC, datetime

import pytest

from rulekeep.grammar.context import Context
from rulekeep.grammar.reader import read
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Moment

NOW = Moment(turn=5, time=datetime(2026, 3, 4, 10, 0, tzinfo=UTC))


def kept(turn):
    drafts = [one.draft for one in read(turn, Context(NOW)).directives if isinstance(one, State)]
    return [(draft.tier, " ".join(span.text for span in draft.spans)) for draft in drafts]


def rules(turn):
    return [words for tier, words in kept(turn) if tier != "remark"]


@pytest.mark.parametrize(
    "turn",
    [
        "write a sign for the sauna, no shoes, always sit on a towel",
        "make a poster for the office: never push to main",
        "create a cron job, every night at 2, never on sundays",
        "schreib eine hausordnung, nie nach 22 uhr bohren, immer müll trennen",
        "there's a comment in app.php saying NEVER CALL DIRECTLY",
        "New task: keep the glossary up to date.",
        "I prefer the first version",
        "we dont need the legacy endpoint anymore, delete it",
        "outlook always marks my own mails as spam",
        "never seen that before",
        "never display more than five results",
    ],
)
def test_words_about_a_thing_are_no_rule(turn):
    assert rules(turn) == []


@pytest.mark.parametrize("joint", [", and ", ", also ", " but "])
def test_rule_set_off_from_a_commission_counts(joint):
    (words,) = rules(f"write a parser{joint}always explain your reasoning")
    assert words.endswith("always explain your reasoning")


@pytest.mark.parametrize(
    "turn",
    [
        "Du darfst die Kundenliste auf keinen Fall löschen!!",
        "only ever use the staging bucket",
        "Each time you finish a file, tell me its line count.",
        "Put the conclusion first, then the reasoning.",
    ],
)
def test_plain_rule_keeps_all_its_words(turn):
    assert rules(turn) == [turn]


def test_opening_maxim_is_a_rule_and_the_request_is_not_kept():
    maxim = "Archive emails instead of deleting them."
    assert kept(f"{maxim} Clean up my inbox.") == [("reminder", maxim)]


def test_tag_question_does_not_hide_a_ban():
    (words,) = rules("no more rhetorical questions, ok?")
    assert words.startswith("no more rhetorical questions")


def test_buried_rule_is_kept_without_the_requests():
    turn = (
        "implement the webhook - tests go next to the source file in this repo - and wire it into the router"
    )
    assert [words for _, words in kept(turn)] == ["tests go next to the source file in this repo"]


@pytest.mark.parametrize("turn", ["> {}\nmake that a rule", "save this as a rule:\n> {}"])
def test_quotation_can_be_made_a_rule(turn):
    assert kept(turn.format("never push to main")) == [("enforced", "never push to main")]


@pytest.mark.parametrize("below", ["who wrote that?", "> make that a rule", "why did you make that a rule"])
def test_other_quotations_stay_set_aside(below):
    assert not any("push" in words for words in rules(f"> never push to main\n{below}"))
