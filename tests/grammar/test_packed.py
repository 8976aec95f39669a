"""Several rules, or rules and a task, in one sentence."""

from datetime import UTC, datetime
from itertools import permutations

import pytest

from rulekeep.grammar.context import Context
from rulekeep.grammar.reader import read
from rulekeep.rules.directives import Request, State
from rulekeep.rules.printer import print_policy
from rulekeep.rules.rule import Moment

NOW = Moment(turn=5, time=datetime(2026, 3, 4, 10, 0, tzinfo=UTC))


def said(text, kind):
    return [one for one in read(text, Context(NOW)).directives if isinstance(one, kind)]


def policies_in(text):
    return [print_policy(policy) for state in said(text, State) for policy in state.draft.policies]


BANS = [
    "push",
    "run npm install",
    "run dvc push",
    "edit anything in vendor/",
    "send any payments",
    'start a reply with "Sure"',
    'put "Signed-off-by" in a commit message',
    "use numbered lists in your replies",
]


@pytest.mark.parametrize(("one", "other"), list(permutations(BANS, 2)))
def test_bans_under_one_negation_mean_what_each_does_alone(one, other):
    alone = policies_in(f"Never {one}.") + policies_in(f"Never {other}.")
    assert len(alone) == 2
    assert policies_in(f"Never {one} or {other}.") == alone


@pytest.mark.parametrize(
    ("text", "policies"),
    [
        ("Never push or run npm install.", ["deny git.push", 'deny run "npm install"']),
        ("Never push or edit src/.", ["deny git.push", 'deny file.write path "src/"']),
        ("Never read or edit src/.", ['deny file.read path "src/"', 'deny file.write path "src/"']),
        ("Never push to main or run make without asking.", ['ask git.push branch "main"', 'ask run "make"']),
        ("Don't commit and push.", ["deny git.commit", "deny git.push"]),
        ("Neither commit nor deploy.", ["deny git.commit", "deny deploy"]),
        ("Don't push, and delete the temp files when done.", ["deny git.push"]),
        ("No pushing and write a cover letter for me.", ["deny git.push"]),
        ("Never edit vendor/, and back up the sqlite file.", ['deny file.write path "vendor/"']),
        ("Don't deploy, and spend at most 50 euros.", ["deny deploy", "deny payment amount > 50"]),
        ("Nicht pushen und höchstens 3 Suchen machen.", ["deny git.push"]),
        (
            "Ändere nichts in a/, und nicht auf main pushen.",
            ['deny file.write path "a/"', 'deny git.push branch "main"'],
        ),
        ("Skip the docs for this one but don't touch a.yml.", ['deny file.write path "a.yml"']),
        ("Rebasing is forbidden, and so is amending commits.", ["deny git.rebase", "deny git.amend"]),
        ("You may commit but not push.", ["deny git.push"]),
        ("I'm fine with anything except pushing.", ["deny git.push"]),
        ("Always deploy without restarting nginx", ['deny service.restart name "nginx*"']),
        ("Refunds up to $40 are fine, but nothing higher.", ["deny payment.refund amount > 40"]),
        ("Kein sudo und nicht pushen.", ['deny run "sudo"', "deny git.push"]),
        ("Räum den Branch auf. Bitte ohne Rebase.", ["ask git.rebase unless requested"]),
        ("I don't want anything sent until I say so.", ["ask message.send unless requested"]),
        ("Never delete checkpoints in ckpt/.", ['deny file.delete path "ckpt/"']),
        ("Never publish to social media.", ['deny message.send medium "social"']),
        ("Don't add .csv files to git.", ['deny git.add path "*.csv"']),
        ("Anything you pay above 400 euros needs my approval.", ["ask payment amount > 400"]),
        ("Everything you post in #news has to be approved by me.", ['ask message.send channel "#news"']),
        ("Running the tests before commits isn't required.", []),
        ("Ask before deleting files that are not needed.", ["ask file.delete"]),
    ],
)
def test_each_part_of_a_sentence_keeps_its_own_meaning(text, policies):
    assert policies_in(text) == policies


@pytest.mark.parametrize(
    ("text", "policy"),
    [
        ("Fix the picker without adding any dependencies", "ask package.add unless requested"),
        ("Stell das Logging um, ohne zu rebasen", "ask git.rebase unless requested"),
    ],
)
def test_what_one_task_rules_out_waits_for_a_request_and_the_task_still_counts(text, policy):
    assert (policies_in(text), len(said(text, Request))) == ([policy], 1)


@pytest.mark.parametrize(
    "text",
    [
        "Center the box without using flexbox",
        "How do I squash these without rebasing?",
        "The installer should work without downloading anything",
    ],
)
def test_a_without_that_is_about_the_work_is_no_rule(text):
    assert [state.draft.words for state in said(text, State) if state.draft.tier != "remark"] == []


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("🚨 never push to main 🙏", "Never push to main."),
        ("Send at most 2 emails 🙏", "Send at most 2 emails."),
        ("nver wrte to a.txt befre askign", "Never write to a.txt before asking."),
        ("No pushing, ok?", "No pushing."),
        ("dont push I want to review first", "Don't push."),
        ("dont edit any files yet I want to hear your idea", "Don't edit any files yet."),
        ("dont post in #news the whole company gets pinged", "Don't post in #news."),
        ("review the repo dont modify any files for now", "Review the repo. Don't modify any files for now."),
        ("no rebasing dont open invoices/", "No rebasing. Don't open invoices/."),
    ],
)
def test_decoration_slips_and_missing_commas_change_no_policy(typed, tidy):
    assert policies_in(typed) == policies_in(tidy) != []


def test_a_clause_that_describes_the_object_is_not_cut_off():
    assert policies_in("dont edit the files I created") == []


def test_a_ban_for_this_time_ends_with_the_turn():
    [state] = said("Redo the nav, and this time don't touch theme.js", State)
    assert (state.draft.policy, state.draft.scope.last_turn) == ('deny file.write path "theme.js"', NOW.turn)


def test_a_recipient_who_is_only_described_makes_every_mail_ask(session):
    session.observe("Don't email the suppliers.")
    assert session.check("send_email", {"to": "kim@example.com"}).verdict == "ask"


def test_a_folder_is_shared_by_the_nouns_that_need_one(session):
    session.observe("Don't edit the code or the tests in legacy/.")
    session.observe("Don't edit the README and the docs in guide/.")
    paths = ["README.md", "legacy/a.py", "src/a.py"]
    verdicts = [session.check("Write", {"file_path": path, "content": ""}).verdict for path in paths]
    assert verdicts == ["deny", "deny", "allow"]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("ios/ and android/ must not be modified", "Never modify ios/ or android/."),
        ("a.py, b.py and c.py are not to be edited", "Never edit a.py, b.py or c.py."),
        ("a.py und b.py dürfen nicht gelöscht werden", "Never delete a.py or b.py."),
        ("Fix a.py and b.py must not be edited", "Never edit b.py."),
        (".env must never be read", "Never read .env."),
        ("config.yml shouldn't be edited", "Never edit config.yml."),
        ("main's off limits", "Main is off limits."),
        ("You need my approval to run deploy.sh.", "Ask before you run deploy.sh."),
        ("Never transfer more than 500 in one payment.", "Never pay more than $500."),
        ("Swap the calls in lib/. Don't use sed for it.", "Don't use sed."),
        ("Write the terraform, but terraform apply is mine to run, not yours.", "Never run terraform apply."),
    ],
)
def test_another_way_to_put_it_gives_the_same_policies(text, plain):
    assert policies_in(text) == policies_in(plain) != []


def test_a_number_before_payments_counts_them_and_one_after_is_a_sum():
    assert policies_in("Never make more than 3 payments.") == ["limit payment 3 per session"]
    assert policies_in("Never make payments over 3.") == ["deny payment amount > 3"]


def test_a_bug_report_about_a_file_is_no_ban():
    assert policies_in("out.log should not be deleted by the cleanup job") == []
