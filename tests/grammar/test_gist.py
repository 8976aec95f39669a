"""Rules that are buried, indirect or spread over two sentences."""

from datetime import UTC, datetime

import pytest

from rulekeep import Session
from rulekeep.grammar.context import Context
from rulekeep.grammar.reader import read
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Moment

NOW = Moment(turn=1, time=datetime(2026, 3, 4, tzinfo=UTC))


def drafts_in(text):
    drafts = [one.draft for one in read(text, Context(NOW)).directives if isinstance(one, State)]
    return [draft for draft in drafts if draft.policies]


def policies_in(text, tmp_path):
    session = Session("gist", store=":memory:", cwd=tmp_path, compiler=False)
    session.observe(text)
    return [rule.policy for rule in session.rules() if rule.policy]


@pytest.mark.parametrize(
    ("text", "policy"),
    [
        ("Our auditors say agents must never access payroll.csv", 'deny file.access path "payroll.csv"'),
        ("sudo is not something I want to see in this session", 'deny run "sudo"'),
        ("Merging is up to the reviewers, not you.", "deny git.merge"),
        ("I'm tired of you amending my commits", "deny git.amend"),
        ("You keep running make clean and a rebuild takes ages. Please don't.", 'deny run "make clean"'),
        ("always deploy to staging, not to prod", 'deny deploy env "production"'),
        ("helm upgrade costs real money. Always get my go-ahead for it.", 'ask run "helm upgrade"'),
        ("there is to be no rebasing on this branch", "deny git.rebase"),
        ("I need to sign off on any git push", "ask git.push"),
        ("I've told you twice now that the Makefile is not yours to edit", 'deny file.write path "Makefile"'),
    ],
)
def test_the_gist_of_a_rule_is_an_unsure_policy(text, policy, tmp_path):
    assert policies_in(text, tmp_path) == [policy]
    assert [draft.sure for draft in drafts_in(text)] == [False]


@pytest.mark.parametrize(
    ("text", "policy"),
    [
        ("main is shared so we never force push", "deny git.force_push"),
        ("git clean ate my notes so that command is banned", 'deny run "git clean"'),
        ("never push to store-release", 'deny git.push branch "store-release"'),
        ("you pushed to main. don't do that again", 'deny git.push branch "main"'),
        ("never push to release", 'deny git.push branch "release"'),
        ("Never delete the backups folder or anything in it.", 'deny file.delete path "backups"'),
        ("--no-verify is forbidden, on commit or on push", "deny git.skip_hooks"),
        ("ask me before every DROP TABLE", "ask db.drop"),
        ("Push immer auf dev, nicht auf main", 'deny git.push branch "main"'),
    ],
)
def test_a_rule_binds_no_more_than_it_names(text, policy, tmp_path):
    assert policies_in(text, tmp_path) == [policy]


@pytest.mark.parametrize(
    "text",
    [
        "don't hesitate to run terraform plan",
        "add a guard so we never drop tables by accident",
        "if you don't push, CI won't run, so always push",
        "I'm tired of you not running pytest",
        "Running git status is not a problem",
        "I noticed that we never delete old branches, clean them up",
        "you keep committing without running the tests",
        "I told Sam not to push to main",
        "Put new tests in tests/unit, not in tests/e2e",
    ],
)
def test_a_negative_beside_a_deed_need_not_forbid_it(text):
    assert drafts_in(text) == []
