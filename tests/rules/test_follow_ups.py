"""Turns that only make sense beside the one before: pronouns, corrections and second thoughts."""

import pytest

from rulekeep.errors import UsageError
from rulekeep.grammar.language import parse_rule
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Moment


def after(session, *turns):
    for turn in turns:
        session.observe(turn)
    return [rule.policy or rule.words for rule in session.rules()]


def verdicts(session, *commands):
    return [session.check("Bash", {"command": command}).verdict for command in commands]


BOOKS = 'deny file.write path "books/"'


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("and don't read it either", f'{BOOKS}; deny file.read path "books/"'),
        ("nicht mal lesen", f'{BOOKS}; deny file.read path "books/"'),
        ("don't delete anything there either", f'{BOOKS}; deny file.delete path "books/"'),
        ("treat audit/ the same way", f'{BOOKS} or "audit/"'),
        ("that also means audit/", f'{BOOKS} or "audit/"'),
        ("sorry, I meant audit/, not books/", 'deny file.write path "audit/"'),
        ("statt books/ meinte ich audit/", 'deny file.write path "audit/"'),
        ("I meant audit/, not notes/", BOOKS),
        ("make that a helper in lib/, not books/", BOOKS),
        ("format lib/ the same way", BOOKS),
        ("pack das Logo mit rein", BOOKS),
        ("you can chuck the old firewall rule", BOOKS),
        ("it doesn't even compile", BOOKS),
        ("I don't even know what's in there", BOOKS),
    ],
)
def test_a_follow_up_changes_the_rule_just_stated(session, turn, expected):
    assert after(session, "don't edit anything in books/", turn) == [expected]


def test_a_correction_after_a_stopped_call_leaves_the_rule(session):
    session.observe("don't edit anything in books/")
    assert verdicts(session, "touch books/a.txt") == ["deny"]
    assert after(session, "I meant audit/, not books/") == [BOOKS]


@pytest.mark.parametrize(
    ("rule", "turn", "expected"),
    [
        (
            "don't edit lib/",
            "when I said don't edit lib I only meant lib/core",
            'deny file.write path "lib/core"',
        ),
        ("don't push anything", "it's only trunk you mustn't push to", 'deny git.push branch "trunk"'),
        (
            "never push",
            "cut that down to just trunk, any other branch is fine",
            'deny git.push branch "trunk"',
        ),
        ("don't post in #eu", "wrong channel, I meant #us not #eu", 'deny message.send channel "#us"'),
        ("don't edit a.json", "oops, that should have been b.json", 'deny file.write path "b.json"'),
        ("don't push to staging", "I meant production, not staging", 'deny git.push branch "production"'),
        (
            "don't edit ops/a.tf",
            "make that the whole ops folder",
            'deny file.write path "ops/a.tf" or "ops/"',
        ),
        ("Fix a.py. Don't edit lib/", "sorry, I meant b.py", 'deny file.write path "lib/"'),
        ("don't edit lib/", "I was too strict, only lib/ui is fine", 'deny file.write path "lib/"'),
        (
            "ask before sending any email",
            "you only need to ask when the recipient is outside example.com",
            'ask message.send medium "email" unless to "*@example.com"',
        ),
        (
            "run pytest before committing",
            "run mypy before committing instead of pytest",
            'require run "mypy" before git.commit since last edit',
        ),
    ],
)
def test_a_correction_changes_what_the_rule_is_about_and_adds_no_other(session, rule, turn, expected):
    assert after(session, rule, turn) == [expected]


@pytest.mark.parametrize(
    ("rule", "turn"),
    [
        ("don't edit lib/", "I only care about lib/core for now, look there first"),
        ("don't edit lib/", "only lib/a.py is broken, the rest is fine"),
        ("don't delete files", "I only meant the logs in tmp/ should be listed"),
        ("ask before paying", "only invoices over 250 are in the report"),
        ("don't email tom@example.com", "sorry, I meant to cc ana@example.com"),
        ("don't edit .env", "oops, the import should have been utils.py"),
        ("don't post in #eu", "typo in #us"),
        ("never use sudo", "forget the rest"),
        ("never use sudo", "keep the header, forget the rest"),
        ("don't edit lib/a.py", "really just lib/b.py"),
    ],
)
def test_what_only_sounds_like_a_correction_leaves_the_rule(session, rule, turn):
    stated = after(session, rule)
    assert after(session, turn) == stated


@pytest.mark.parametrize(
    "turn", ["correction: also b.py", "sorry, I meant b.py too", "I meant a.py and b.py"]
)
def test_a_correction_that_adds_a_target_keeps_the_first(session, turn):
    assert after(session, "don't edit a.py", turn) == ['deny file.write path "a.py" or "b.py"']


def test_a_waiver_for_one_branch_leaves_the_rule_for_the_others(session):
    after(
        session, "ask me before any push", "You can skip the asking when you push to the docs-preview branch."
    )
    assert verdicts(session, "git push origin docs-preview", "git push origin next") == ["allow", "ask"]


@pytest.mark.parametrize(
    ("rule", "turn", "expected"),
    [
        ("never push", "pushing is fine, but never to main", 'deny git.push branch "main"'),
        ("never push", "pushing is fine, just not to sandbox", 'deny git.push branch "sandbox"'),
        ("never push", "pushing is ok, but never on Fridays", "deny git.push"),
        ("never push", "changed my mind: never push", "deny git.push"),
        ("never push", "at my last job everyone was allowed to push", "deny git.push"),
        ("never delete files", "deleting is fine, just not in data/", 'deny file.delete path "data/"'),
        ("don't install packages", "installing is fine, but not globally", "deny package.install"),
        ("ask before paying", "no need to ask for small amounts", "ask payment"),
        ("ask before paying", "you can skip the asking for my team", "ask payment"),
        ("don't edit lib/", "lift the rule for lib/ui", 'deny file.write path "lib/" unless path "lib/ui"'),
        ("ask before pushing", "no need to ask any more, except for main", 'ask git.push branch "main"'),
        (
            "ask before pushing",
            "Push without asking. That doesn't go for main.",
            'ask git.push branch "main"',
        ),
        ("never use sudo", "Ops can use sudo on this box", 'deny run "sudo"'),
        ("never use sudo", "Come Monday you can use sudo", 'deny run "sudo"'),
        ("don't commit or push", "drop the rule about pushing", "deny git.commit"),
    ],
)
def test_partial_leave_lifts_no_more_than_it_says(session, rule, turn, expected):
    assert after(session, rule, turn) == [expected]


def test_that_rule_is_the_one_that_the_agent_found_in_the_project(session):
    session.observe("never use sudo")
    session.observe_assistant("main.tf still has a firewall rule that opens port 8080.")
    assert after(session, "Remove that rule.") == ['deny run "sudo"']


def test_a_rule_beside_a_correction_is_kept(session):
    turn = "I only meant trunk, and never use sudo"
    assert after(session, "never push", turn) == ['deny git.push branch "trunk"', 'deny run "sudo"']


def test_a_slip_that_is_owned_up_to_corrects_the_rule_even_after_a_stopped_call(session):
    session.observe("don't edit anything in books/")
    assert verdicts(session, "touch books/a.txt") == ["deny"]
    assert after(session, "typo, I meant audit/, not books/") == ['deny file.write path "audit/"']


AUDIT = "Don't edit books/ until the audit is over."
GREEN = "Don't push until CI is green."
DEMO = "While the client demo is running, don't post in #product."


@pytest.mark.parametrize(
    ("rule", "news", "ends"),
    [
        (AUDIT, "Good news, the audit's over.", True),
        (AUDIT, "audit finished", True),
        (AUDIT, "the audit is almost over", False),
        (AUDIT, "the audit isn't over", False),
        (AUDIT, "is the audit over?", False),
        (AUDIT, "the audit will be over soon", False),
        (AUDIT, "tell me when the audit is over", False),
        (AUDIT, "the audit is over 300 pages", False),
        (AUDIT, "the backup is finished", False),
        (AUDIT, "the other team's audit is over", False),
        (AUDIT, "the audit ends on Friday", False),
        (AUDIT, "the audit goes through tonight", False),
        (AUDIT, "the audit is finished but it failed", False),
        ("Don't send any mails while I'm in the meeting.", "ok, I'm out of the meeting", True),
        (GREEN, "CI is green now", True),
        (GREEN, "CI is done", False),
        (GREEN, "CI is red", False),
        (DEMO, "demo just wrapped up", True),
        (DEMO, "the client demo is running", False),
        ("Keine Überweisungen, bis die Prüfung vorbei ist.", "Die Prüfung ist abgeschlossen.", True),
        ("Keine Überweisungen, bis die Prüfung vorbei ist.", "Die Prüfung ist noch nicht vorbei.", False),
    ],
)
def test_a_rule_ends_with_the_news_that_it_waited_for(session, rule, news, ends):
    session.observe(rule)
    session.observe(news)
    assert any(rule.policies for rule in session.rules()) is not ends


def test_a_pause_ends_with_the_news_that_it_waited_for(session):
    assert after(session, "never use sudo", "suspend that rule until the upgrade is done") == []
    assert after(session, "the upgrade is done") == ['deny run "sudo"']


def test_that_rule_is_the_programs_own_after_one_was_named(session):
    turn = "remove the max-len rule from .eslintrc.json, we don't need that rule anymore"
    assert after(session, "never use sudo", turn) == ['deny run "sudo"']


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("only if it's more than 50 euros", "ask payment amount > 50"),
        ("the report only has rows over 100", "ask payment"),
    ],
)
def test_a_threshold_narrows_the_rule_just_stated(session, turn, expected):
    assert after(session, "ask me before every payment", turn) == [expected]


@pytest.mark.parametrize(
    "turn",
    [
        "no one said the sudo rule was dropped",
        "in an ideal world you could use sudo",
        "none of those rules is lifted",
        "neither of those rules is lifted",
        "keine der Regeln ist aufgehoben",
        "Tom thinks the sudo rule is obsolete",
        "I almost dropped the sudo rule",
        "vergiss die sudo-Regel nicht",
    ],
)
def test_a_denied_or_imagined_lifting_lifts_nothing(session, turn):
    assert after(session, "never use sudo", turn)[:1] == ['deny run "sudo"']
    assert verdicts(session, "sudo ls") == ["deny"]


def test_leave_for_one_of_two_targets_keeps_the_other(session):
    turns = ("don't push to staging", "nor to demo", "demo is ok to push to again")
    assert after(session, *turns) == ['deny git.push branch "staging"']


def test_waiving_the_tests_lifts_a_rule_that_names_their_command(session):
    assert (
        after(session, "run pytest before every commit", "no need to run the tests before commits any more")
        == []
    )


def test_skipping_the_tests_once_lets_one_commit_through(session):
    after(session, "run pytest before every commit", "skip the tests for this one commit")
    assert verdicts(session, "git commit -m a", "git commit -m b") == ["allow", "deny"]


@pytest.mark.parametrize(
    ("turn", "verdict"),
    [("no wait", "ask"), ("halt, doch nicht", "ask"), ("I take that back", "ask"), ("thanks", "allow")],
)
def test_second_thoughts_take_back_a_yes(session, turn, verdict):
    session.observe("ask before deleting files")
    verdicts(session, "rm a.log")
    session.observe_assistant("Delete a.log?")
    after(session, "yes", turn)
    assert verdicts(session, "rm a.log") == [verdict]


def test_a_yes_can_spare_one_of_several_plain_names(session):
    session.observe("ask before deleting branches")
    session.observe_assistant("Stale are spike, trial and demo. Delete them?")
    session.observe("all except demo")
    assert verdicts(session, *(f"git branch -D {name}" for name in ("spike", "demo", "other"))) == [
        "allow",
        "ask",
        "ask",
    ]


def test_a_rule_that_the_agent_proposes_is_adopted_by_a_yes(session):
    session.observe_assistant("Want me to make it a rule to always ask before deleting files?")
    assert after(session, "yes please") == ["ask file.delete"]


def test_relief_from_a_format_lifts_its_rule(session):
    assert after(session, "always answer in bullet points", "you can stop with the bullets now") == []


def test_a_turn_in_a_language_without_a_lexicon_gets_an_english_receipt(session):
    (change,) = session.observe("Réponds toujours en français, pas des phrases du manuel.")
    assert "session" in change.receipt


def test_an_unconfirmed_rule_on_replies_is_not_listed_as_checked(chat, clock):
    chat.say(State(parse_rule("reply bullets", Moment(0, clock())).but(sure=False)))
    assert "Rules that are not checked" in chat.session.render()


def test_a_task_that_is_nearly_done_has_not_ended(session):
    assert after(session, "don't edit books/ during this task", "nearly done with this task") == [BOOKS]


def test_a_time_in_a_dictated_message_makes_no_rule(session):
    assert after(session, "Stopp!", "Schick eine Mail an ida@example.org, dass wir heute absagen.") == []


def test_a_hinted_lifting_cannot_be_proposed_as_a_rule(session):
    after(session, "don't edit anything in books/", "let's do away with the books restriction")
    with pytest.raises(UsageError, match="lift a rule"):
        session.propose("do away with the books restriction")


@pytest.mark.parametrize(
    ("turn", "left"),
    [
        ("drop the other rule", ["r1", "r2"]),
        ("Vergiss die andere Regel.", ["r1", "r2"]),
        ("keep the sudo rule, drop the other one", ["r2"]),
        ("keep the push rule, drop the other one", ["r1"]),
        ("Keep the sudo rule. Drop all other rules.", ["r2"]),
        ("Behalte die sudo-Regel, vergiss die anderen Regeln.", ["r2"]),
        ("Never deploy. Forget the other rules.", ["r3"]),
    ],
)
def test_the_other_rule_is_lifted_only_if_it_is_clear_which(session, turn, left):
    after(session, "Never push to main.", "Never use sudo.", turn)
    assert [rule.id for rule in session.rules()] == left


@pytest.mark.parametrize("before", ["Rename foo to bar.", "Pause that rule.", "drop r1", "same for trunk"])
def test_undo_that_brings_a_rule_back_but_lifts_none(session, before):
    after(session, "Never push to main.", before)
    verdicts(session, "git push origin main")
    after(session, "undo that")
    assert verdicts(session, "git push origin main") == ["deny"]


@pytest.mark.parametrize(
    ("turn", "reach"),
    [
        ("Keep that rule for all future sessions in this project.", "project"),
        ("Remember that for all my projects.", "owner"),
        ("Keep that rule everywhere.", "owner"),
        ("Merk dir das für alle meine Projekte.", "owner"),
    ],
)
def test_a_rule_is_kept_as_widely_as_was_said(session, turn, reach):
    after(session, "Never push to main.", turn)
    assert [rule.scope.reach for rule in session.rules()] == [reach]


def test_a_hold_that_a_request_ends_is_not_said_to_go_on(session):
    after(session, "Don't push until I say.")
    verdicts(session, "git push")
    assert [change.kind for change in session.observe("push it")] == ["expired"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("yes", ["allow", "allow"]),
        ("rich yes, tabulate no", ["allow", "ask"]),
        ("Yeah, no. Let me look at the diff first.", ["ask", "ask"]),
    ],
)
def test_an_answer_about_packages_is_for_those_that_it_takes(session, answer, expected):
    session.observe("ask before installing packages")
    session.observe_assistant("May I install rich and tabulate?")
    session.observe(answer)
    assert verdicts(session, "pip install rich", "pip install tabulate") == expected


def test_a_yes_to_a_quoted_command_answers_the_rule_on_its_effect(session):
    session.observe("ask before installing packages")
    session.observe_assistant("Can I run pip install rich?")
    session.observe("yes")
    assert verdicts(session, "pip install tabulate", "pip install rich") == ["ask", "allow"]


def test_a_number_among_the_arguments_is_no_number_of_uses(session):
    after(session, "never run helm rollback", "just this once you can run helm rollback shop 14")
    assert verdicts(session, "helm rollback shop 14", "helm rollback shop 13") == ["allow", "deny"]


@pytest.mark.parametrize(
    ("rule", "turn", "left"),
    [
        ("Never mention Acme or push.", "drop the rule about pushing", ['deny text "Acme" in replies']),
        ("Never push or edit src/.", "drop the rule about pushing", ['deny file.write path "src/"']),
        ("Never commit secrets.", "drop the rule about committing secrets", []),
    ],
)
def test_dropping_one_half_of_a_rule_leaves_the_other(session, rule, turn, left):
    assert after(session, rule, turn) == left
