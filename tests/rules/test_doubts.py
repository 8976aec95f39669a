"""Leave that is in doubt changes nothing, and the user hears of it."""

import pytest

from rulekeep.rules import directives as d
from rulekeep.rules.policies import Action, deny

PUSHING = d.Reference(policies=(deny(Action(effect="git.push")),))
TO_DEV = d.Reference(policies=(deny(Action.of("git.push", branch="dev")),))


def kinds(changes):
    return [change.kind for change in changes]


@pytest.mark.parametrize("doubt", ["all", "extent"])
def test_a_lifting_in_doubt_lifts_nothing_and_names_the_rule(chat, doubt):
    chat.say("deny git.push")
    [change] = chat.say(d.Permit("push away", PUSHING, lasting=True), doubt=doubt)
    assert (change.kind, "r1 still holds" in change.receipt) == ("doubted", True)
    assert chat.shell("git push") == ["deny"]


@pytest.mark.parametrize(("doubt", "verdict"), [("all", "deny"), ("extent", "allow")])
def test_an_exception_is_in_doubt_only_if_all_leave_is(chat, doubt, verdict):
    chat.say("deny git.push")
    chat.say(d.Permit("dev is fine", TO_DEV, lasting=True), doubt=doubt)
    assert chat.shell("git push origin dev", "git push origin main") == [verdict, "deny"]


def test_the_rest_of_a_doubted_turn_is_settled(chat):
    chat.say("deny git.push")
    changes = chat.say(d.Permit("push away", PUSHING, lasting=False), "deny deploy", doubt="all")
    assert (kinds(changes), chat.shell("git push")) == (["added", "doubted"], ["deny"])


def test_a_rule_named_by_its_id_is_lifted_whatever_the_doubt(chat):
    chat.say("deny git.push")
    assert kinds(chat.say(d.Revoke("drop r1", d.Reference(ids=("r1",))), doubt="all")) == ["revoked"]


def test_a_doubt_about_words_that_lift_nothing_is_not_mentioned(chat):
    chat.say("deny deploy")
    assert chat.say(d.Permit("push away", PUSHING, lasting=True), doubt="all") == []


@pytest.mark.parametrize(
    "turn",
    [
        "Oh sure, you can push whenever you like, who needs a working build.",
        "You can push. Wait, no, scratch that.",
        "You can push once the audit is through next month.",
    ],
)
def test_words_that_only_sound_like_leave_lift_nothing_and_plain_ones_then_do(session, turn):
    session.observe("Never push.")
    assert set(kinds(session.observe(turn))) <= {"doubted"}
    assert session.check("Bash", {"command": "git push"}).verdict == "deny"
    assert kinds(session.observe("You can push from now on.")) == ["revoked"]


def test_leave_that_the_turn_takes_back_gets_a_receipt(session):
    session.observe("Never push.")
    assert kinds(session.observe("You can push. Wait, no, scratch that.")) == ["doubted"]
