"""Yes, no, go-aheads and requests: what each lets through, and what it does not."""

import pytest

from rulekeep.grammar.language import parse_policies
from rulekeep.rules import directives as d
from rulekeep.rules.policies import Action

PUSH, DELETE, SEND, WRITE = map(Action.of, ("git.push", "file.delete", "message.send", "file.write"))
HOLD = 'deny change until "go-ahead"'


def yes(*actions, **terms):
    return d.Answer("Yes.", yes=True, actions=actions, **terms)


def test_a_yes_lets_the_held_call_run_once(chat):
    chat.say("ask git.push")
    chat.shell("git push origin dev")
    chat.session.observe_assistant("May I push?")
    chat.say(yes(PUSH))
    assert chat.shell("git push origin dev", "git push origin dev") == ["allow", "ask"]


def test_a_yes_to_one_branch_is_none_to_another(chat):
    chat.say("ask git.push")
    chat.shell("git push origin dev")
    chat.session.observe_assistant("May I push?")
    chat.say(yes(PUSH))
    assert chat.shell("git push origin main", "git push -u origin dev") == ["ask", "allow"]


def test_a_yes_to_another_question_grants_nothing(chat):
    chat.say("ask git.push")
    chat.shell("git push origin dev")
    chat.session.observe_assistant("Is blue right for the header?")
    chat.say(yes())
    assert chat.shell("git push origin dev") == ["ask"]


def test_a_yes_covers_each_listed_target_once_and_no_other(chat):
    chat.say("ask file.delete")
    chat.session.observe_assistant("I would keep c.log.\n- a.log\n- b.log\nDelete those?")
    chat.say(yes(DELETE))
    assert chat.shell("rm a.log", "rm c.log", "rm b.log", "rm a.log") == ["allow", "ask", "allow", "ask"]


def test_a_yes_about_one_file_does_not_answer_a_held_call_on_another(chat):
    chat.say("ask file.delete")
    chat.shell("rm a.log")
    chat.session.observe_assistant("May I delete b.log?")
    chat.say(yes(DELETE))
    assert chat.shell("rm a.log", "rm b.log") == ["ask", "allow"]


def test_a_yes_to_a_draft_covers_its_recipient_and_text_only(chat):
    chat.say("ask message.send")
    chat.session.observe_assistant("To: ann@example.com\n\nWe can do 40 units.\n\nSend it?")
    chat.say(yes(SEND))
    assert chat.mail("ann@example.org", "We can do 40 units.") == "ask"
    assert chat.mail("ann@example.com", "We can do 400 units.") == "ask"
    assert chat.mail(["ann@example.com", "bob@example.com"], "We can do 40 units.") == "ask"
    assert [chat.mail("ann@example.com", "We can do 40 units.") for _ in range(2)] == ["allow", "ask"]


def test_a_yes_to_a_payment_covers_no_larger_one(chat):
    def pay(amount):
        return chat.session.check("make_payment", {"payee": "Ann", "amount": amount}).verdict

    chat.say("ask payment")
    pay(1200)
    chat.session.observe_assistant("Pay Ann 1,200 euros?")
    chat.say(yes(Action.of("payment")))
    assert [pay(2100), pay(1200), pay(1200)] == ["ask", "allow", "ask"]


@pytest.mark.parametrize(
    ("question", "answer", "verdict"),
    [
        ("I may not push to main. Shall I push to a new branch?", yes(PUSH), "deny"),
        ("Shall I go on?", yes(vague=True), "deny"),
        ("Shall I push to main?", yes(Action.of("git.push", branch="main")), "allow"),
        ("That is against your rule. Push anyway?", yes(PUSH, anyway=True), "allow"),
    ],
)
def test_a_denied_call_is_only_granted_by_a_yes_to_that_very_action(chat, question, answer, verdict):
    chat.say('deny git.push branch "main"')
    chat.shell("git push origin main")
    chat.session.observe_assistant(question)
    chat.say(answer)
    assert chat.shell("git push origin main", "git push origin main") == [verdict, "deny"]


def test_a_refused_call_is_denied_until_the_next_turn(chat):
    chat.say("ask file.delete")
    chat.shell("rm a.log")
    chat.say(d.Answer("No.", yes=False, vague=True))
    assert chat.shell("rm a.log", "rm b.log") == ["deny", "ask"]
    chat.say()
    assert chat.shell("rm a.log") == ["ask"]


def test_a_one_off_permission_passes_only_its_own_rule_and_only_once(chat):
    chat.say('deny git.push branch "main"', "deny git.force_push")
    what = d.Reference(policies=parse_policies('deny git.push branch "main"'))
    chat.say(d.Permit("Just this once.", what, lasting=False), d.Request("Push it.", (PUSH,)))
    pushes = ("git push -f origin main", "git push origin main; git push origin main", "git push origin main")
    assert chat.shell(*pushes, pushes[-1]) == ["deny", "deny", "allow", "deny"]


def test_a_grant_survives_a_question_and_lapses_at_the_next_instruction(chat):
    chat.say("ask git.push unless requested")
    chat.say(d.Request("Push it.", (PUSH,), uses=2))
    chat.say()
    assert chat.shell("git push origin dev") == ["allow"]
    chat.say(d.Request("Tidy up."))
    assert chat.shell("git push origin dev") == ["ask"]


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [("deny git.push", "deny"), ("ask git.push", "ask"), ("ask git.push unless requested", "allow")],
)
def test_a_plain_request_only_permits_what_waits_for_one(chat, rule, verdict):
    chat.say(rule)
    chat.say(d.Request("Push it.", (PUSH,)))
    assert chat.shell("git push origin dev") == [verdict]


@pytest.mark.parametrize(
    ("said", "verdicts"),
    [
        ([], ["deny", "deny"]),
        ([d.Request("Look at the logs.")], ["deny", "deny"]),
        ([d.GoAhead()], ["allow", "allow"]),
        ([d.GoAhead(carry_on=True)], ["allow", "allow"]),
        ([d.Request("Fix it.", (WRITE,))], ["allow", "allow"]),
        (
            [d.GoAhead(), d.Request("Only a.txt.", (Action.of("file.write", path="a.txt"),), only=True)],
            ["allow", "deny"],
        ),
    ],
)
def test_a_hold_ends_at_the_go_ahead_and_one_item_is_a_grant(chat, said, verdicts):
    chat.say(HOLD)
    chat.say(*said)
    assert chat.shell("touch a.txt", "touch b.txt") == verdicts


def test_a_request_in_the_same_turn_does_not_end_a_hold(chat):
    chat.say(d.Request("Plan the fix.", (WRITE,)), HOLD)
    assert chat.shell("touch a.txt") == ["deny"]


def test_carrying_on_after_a_halt_leaves_the_holds(chat):
    chat.say('ask git.push unless requested until "go-ahead"')
    chat.say('halt until "go-ahead"')
    assert chat.shell("ls", "git status", "pytest", "touch a") == ["allow", "allow", "deny", "deny"]
    chat.say(d.GoAhead(carry_on=True))
    assert chat.shell("pytest", "git push origin dev") == ["allow", "ask"]
