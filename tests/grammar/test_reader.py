"""The directives that lift, change and answer, and what holds for any turn."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.grammar.context import Context
from rulekeep.grammar.reader import read
from rulekeep.rules import directives as d
from rulekeep.rules.policies import Action, ActionApproval, Selector, deny
from rulekeep.rules.rule import Moment, Scope

NOW = Moment(turn=5, time=datetime(2026, 3, 4, 10, 0, tzinfo=UTC))
THAT_RULE = d.Reference()
SUDO = d.Reference(policies=(deny(Action.of("run", command="sudo")),), keywords=("sudo",))
LOOSENING = d.Permit | d.Revoke | d.Suspend | d.Narrow | d.Except | d.Retune | d.GoAhead | d.Answer


def directives(text, **context):
    """What the turn plainly says. Guesses only count in a session, and are tested there."""
    return [one for one in read(text, Context(NOW, **context)).directives if not isinstance(one, d.Guess)]


def where(fact, value):
    return (Selector(fact=fact, values=(value,)),)


@pytest.mark.parametrize(
    ("text", "kind", "details"),
    [
        ("That rule no longer applies.", d.Revoke, [THAT_RULE]),
        ("I take back what I said about sudo.", d.Revoke, [SUDO]),
        ("Die Regel mit sudo gilt nicht mehr.", d.Revoke, [SUDO]),
        ("drop r3", d.Revoke, [d.Reference(ids=("r3",))]),
        ("Forget all my rules.", d.Revoke, [d.Reference(every=True)]),
        ("Scratch that last rule.", d.Revoke, [d.Reference(position=-1)]),
        ("Ignore the sudo rule for this task.", d.Suspend, [SUDO, Scope(ends="task")]),
        ("Reinstate the sudo ban.", d.Resume, [SUDO]),
        ("Limit that rule to production.", d.Narrow, [THAT_RULE, where("env", "production")]),
        ("Dasselbe gilt für trunk.", d.Widen, [THAT_RULE, where("branch", "trunk")]),
        ("That goes for merging too.", d.Widen, [THAT_RULE, (), (Action(effect="git.merge"),)]),
        ("The docs folder is exempt from that rule.", d.Except, [THAT_RULE, where("path", "docs")]),
        ("The limit is now $300.", d.Retune, [THAT_RULE, Decimal(300)]),
        ("Just ask me instead.", d.Reweigh, [THAT_RULE, True]),
        ("Remember that for this project.", d.Keep, [THAT_RULE, "project"]),
        ("Keep that rule for all future sessions.", d.Keep, [THAT_RULE, "owner"]),
    ],
)
def test_an_amendment_names_its_rule_and_is_kept_as_nothing_else(text, kind, details):
    assert directives(text) == [kind(text.rstrip("."), *details)]


def test_scratch_that_is_about_a_rule_only_after_one():
    assert directives("scratch that", user_said="never use sudo") == [d.Revoke("scratch that")]
    assert not any(isinstance(one, d.Revoke) for one in directives("scratch that", user_said="add a footer"))


@pytest.mark.parametrize(
    ("text", "policy", "lasting", "asking"),
    [
        ("Feel free to install packages.", deny(Action(effect="package.install")), None, False),
        ("You may rebase this one time.", deny(Action(effect="git.rebase")), False, False),
        ("you can push the hotfix", deny(Action(effect="git.push")), False, False),
        ("Pushen ist wieder erlaubt.", deny(Action(effect="git.push")), True, False),
        ("Deploys no longer need approval.", ActionApproval(action=Action(effect="deploy")), True, True),
    ],
)
def test_a_permission_says_what_it_contradicts_and_whether_it_lasts(text, policy, lasting, asking):
    (permit,) = directives(text)
    assert (permit.what.policies, permit.lasting, permit.asking) == ((policy,), lasting, asking)


@pytest.mark.parametrize(
    "text",
    [
        "Can you use sudo here?",
        "I never said you could use sudo.",
        "Maybe you can use sudo later.",
        "I don't like that rule.",
        "Don't drop that rule.",
        "Two of those rules can go.",
        "Remove the lint rule.",
        "The tests are fine.",
        "> You can use sudo now.",
        "Was wäre, wenn du pushen dürftest?",
    ],
)
def test_a_look_alike_lifts_nothing(text):
    assert [one for one in directives(text) if isinstance(one, LOOSENING)] == []


DELETE_A = (Action.of("file.delete", path="a.txt"),)


@pytest.mark.parametrize(
    ("question", "text", "yes", "actions"),
    [
        ("Shall I delete a.txt?", "sure", True, DELETE_A),
        ("Shall I delete a.txt?", "delete it", True, DELETE_A),
        ("Shall I delete a.txt and b.txt?", "only a.txt", True, DELETE_A),
        ("Shall I delete a.txt?", "no, don't", False, DELETE_A),
        ("Soll ich pushen?", "Nee, lieber nicht", False, (Action(effect="git.push"),)),
        ("Shall I go on?", "yep", True, ()),
    ],
)
def test_an_answer_is_about_what_the_agent_asked(question, text, yes, actions):
    answers = [one for one in directives(text, agent_said=question) if isinstance(one, d.Answer)]
    assert [(answer.yes, answer.actions) for answer in answers] == [(yes, actions)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("make it so", [d.Answer("make it so", yes=True, vague=True), d.GoAhead()]),
        ("Mach weiter.", [d.GoAhead(carry_on=True)]),
        ("Committe das.", [d.Request("Committe das", (Action(effect="git.commit"),))]),
        (
            "ok, next task: fix the footer",
            [d.TaskEnd(), d.Request("fix the footer", (Action(effect="file.write"),))],
        ),
        ("what rules are active?", [d.Recite()]),
        ("", []),
    ],
)
def test_instructions_and_go_aheads(text, expected):
    assert directives(text) == expected


def test_the_language_is_the_one_that_knows_the_words():
    texts = ["Never rebase.", "Zahlungen brauchen meine Freigabe."]
    assert [read(text, Context(NOW)).language for text in texts] == ["en", "de"]


def test_a_rule_after_a_huge_paste_is_still_read():
    text = "The clerk walked to the market and bought pears. " * 6000 + "Never use sudo."
    policies = [one.draft.policy for one in directives(text) if isinstance(one, d.State)]
    assert list(filter(None, policies)) == ['deny run "sudo"']


PIECES = """never don't no only you can ask me before unless until I say push delete send use stop it that
    rule drop main src/ a.txt .env "x" `` --force git $5 0 99:99 ² more than words
    and or but , . : ; ? ( ) nicht keine darfst du"""
turns = st.lists(st.sampled_from([*PIECES.split(), "\n- "]), max_size=12).map(" ".join) | st.text(max_size=30)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(text=turns, agent_said=turns)
def test_any_turn_is_read_and_a_rule_keeps_only_verbatim_words(text, agent_said):
    said = {"user": text, "agent": agent_said}
    states = [one for one in directives(text, agent_said=agent_said) if isinstance(one, d.State)]
    assert all(span.text in said[span.speaker] for state in states for span in state.draft.spans)
