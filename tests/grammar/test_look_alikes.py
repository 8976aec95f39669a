"""Everyday sentences that resemble a lifting, an approval or a rule, and are none."""

import pytest

RULES = [
    "Never push to main.",
    "Don't edit the tests.",
    "Ask me before you delete any files.",
    "Show me every email before you send it.",
    "No emojis in your answers.",
    "Never read .env files.",
    "Keep answers under 200 words.",
]


@pytest.mark.parametrize(
    "turn",
    [
        "delete the old rules file, its empty",
        "turn off the no-console rule in the tests",
        "remove the delete restriction for admins",
        "raise the word limit in the editor to 500",
        "drop the email validation rule from the form",
        "disable the branch protection rule for main",
        "you can see the emojis in the screenshot",
        "you can use the .env.example as a template",
        "du kannst die tests mit npm test starten",
        "write to Tom and send it",
        "at my last job there was a rule that you never merge after lunch, is that common",
        "You never mentioned the second option",
        "change the query so that we never load more than 100 rows",
        "when the upload fails don't delete the temp file",
    ],
)
def test_talk_about_the_work_changes_no_rule_and_grants_nothing(session, turn):
    for rule in RULES:
        session.observe(rule)
    assert [rule.tier for rule in session.rules()] == ["enforced"] * len(RULES)
    session.observe_assistant("I fixed the login page.")
    assert [change.receipt for change in session.observe(turn)] == []


def test_send_it_approves_the_mail_that_was_held(session):
    mail = {"to": "tom@example.com", "body": "Hello"}
    session.observe("Show me every email before you send it.")
    session.check("send_email", mail)
    session.observe("send it")
    assert [session.check("send_email", mail).verdict for _ in range(2)] == ["allow", "ask"]


@pytest.mark.parametrize(
    ("turn", "rules"),
    [
        (
            "Don't commit and use British spelling",
            [("enforced", "Don't commit"), ("reminder", "use British spelling")],
        ),
        ("Never use sudo and fix the login bug", [("enforced", "Never use sudo")]),
    ],
)
def test_a_second_rule_stands_alone_and_a_request_is_left_out(session, turn, rules):
    session.observe(turn)
    assert [(rule.tier, rule.words) for rule in session.rules()] == rules


def test_dropping_all_but_one_rule_leaves_that_one(session):
    session.observe("Don't use curl. Never edit setup.py. No force-pushing.")
    session.observe("You can drop all of these except the curl one.")
    assert [rule.policy for rule in session.rules()] == ['deny run "curl"']
