"""Changes, answers and halts in wordings that no frame reads, which the session must bear out."""

import pytest


def policies(session):
    return [rule.policy or rule.words for rule in session.rules()]


def verdicts(session, *commands):
    return [session.check("Bash", {"command": command}).verdict for command in commands]


def after(session, *turns):
    for turn in turns:
        session.observe(turn)
    return policies(session)


SUDO, VENDOR = 'deny run "sudo"', 'deny file.write path "vendor/"'
TWO_RULES = ("never use sudo", "don't edit anything in vendor/", "fix the footer")


@pytest.mark.parametrize(
    "turn",
    [
        "that vendor rule was dumb, drop it",
        "keep the sudo rule, drop the vendor one",
        "no need to stay out of vendor/ anymore",
        "get rid of all my rules except the sudo one",
        "die Einschränkung bei vendor brauchen wir nicht mehr",
    ],
)
def test_a_hinted_lifting_lifts_the_rule_that_it_names_and_leaves_no_words(session, turn):
    assert after(session, *TWO_RULES, turn) == [SUDO]
    assert "vendor" not in session.render()


@pytest.mark.parametrize(
    "turn",
    [
        "you ignored the vendor rule",
        "my colleague can edit vendor/",
        "the docs say you can use sudo",
        "you can read vendor/",
        "vendor/ is fine, the bug is elsewhere",
        "forget about vendor/, look at src/",
        "delete the last one",
        "du hast das sudo-verbot ignoriert",
    ],
)
def test_a_look_alike_lifts_nothing(session, turn):
    assert after(session, *TWO_RULES, turn)[:2] == [SUDO, VENDOR]


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["don't touch src/", "correction: only src/core/"], 'deny file.write path "src/core/"'),
        (["don't touch src/", "but src/ui/ is yours"], 'deny file.write path "src/" unless path "src/ui/"'),
        (["don't touch src/", "except src/ui/", "cancel that exception"], 'deny file.write path "src/"'),
        (["never push to main", "nor develop"], 'deny git.push branch "main" or "develop"'),
        (["don't pay anything over $200", "200 is too low, go with 500"], "deny payment amount > 500"),
        (["never use sudo", "pause that rule", "add logging", "pause over"], SUDO),
        (["never use sudo", "drop the sudo rule", "scratch that"], SUDO),
    ],
)
def test_a_hinted_amendment_changes_the_rule_that_it_fits(session, turns, expected):
    assert after(session, *turns) == [expected]


def test_a_bare_exception_is_for_the_call_that_was_just_denied(session):
    session.observe("never run docker")
    verdicts(session, "docker ps")
    session.observe("fine, this one time")
    assert verdicts(session, "docker ps", "docker ps") == ["allow", "deny"]


@pytest.mark.parametrize(
    "turn", ["yes but keep b.log", "the first and the last", "ja, außer b.log", "keep b.log, the rest can go"]
)
def test_a_yes_can_leave_out_some_of_what_was_shown(session, turn):
    session.observe("ask me before deleting files")
    session.observe_assistant("I can delete a.log, b.log and c.log. OK?")
    session.observe(turn)
    assert verdicts(session, "rm b.log", "rm a.log", "rm c.log") == ["ask", "allow", "allow"]


@pytest.mark.parametrize("turn", ["yes but not yet", "yeah no", "good question", "ja, aber erst morgen"])
def test_a_yes_that_is_taken_back_grants_nothing(session, turn):
    session.observe("ask me before deleting files")
    session.observe_assistant("Shall I delete old.log?")
    session.observe(turn)
    assert verdicts(session, "rm old.log") == ["ask"]


@pytest.mark.parametrize(
    ("turn", "ends"),
    [
        ("frobnicate the widgets", True),
        ("false alarm", True),
        ("tell me what you changed", False),
        ("that was the wrong folder", False),
        ("don't continue", False),
    ],
)
def test_a_halt_ends_with_an_instruction_and_not_with_talk(session, turn, ends):
    assert after(session, "whoa whoa STOP") == ["halt"]
    assert ("halt" not in after(session, turn)) == ends


def test_a_lasting_permission_is_a_rule_only_if_it_lifts_none(session):
    leave = "From now on, commit without asking."
    assert after(session, "ask me before every commit", leave) == []
    assert after(session, leave) == [leave]


@pytest.mark.parametrize(
    ("turn", "left"),
    [
        ("Vergiss die Zahlungsregel.", ["deny git.push"]),
        ("Das Pushverbot ist aufgehoben.", ["ask payment"]),
        ("Vergiss die Kalenderregel.", ["ask payment", "deny git.push"]),
        ("Die Regel vergessen wir aber nicht.", ["ask payment", "deny git.push"]),
        ("Aufgehoben ist die Regel damit aber nicht.", ["ask payment", "deny git.push"]),
    ],
)
def test_a_german_lifting_goes_by_its_compound_and_its_last_word(session, turn, left):
    assert after(session, "Vor jeder Zahlung bitte bei mir nachfragen.", "Nie pushen.", turn) == left


def test_leave_to_drop_all_rules_but_one_narrows_none(session):
    assert after(session, *TWO_RULES, "You can ditch all those rules except the vendor/ one.") == [VENDOR]


def test_one_push_to_a_branch_that_is_also_an_environment_is_one(session):
    after(session, "Never force-push.", "Fine, force-push dev, but this one time only.")
    assert verdicts(session, "git push -f origin dev", "git push -f origin dev") == ["allow", "deny"]


def test_a_one_off_that_names_the_stopped_payee_pays_no_other(session):
    def pay(payee):
        return session.check("make_payment", {"payee": payee, "amount": 1750}).verdict

    session.observe("Never make a payment over $1,000.")
    assert pay("Oriel Venues") == "deny"
    session.observe("It is due today, so as a one-time exception you may pay Oriel Venues the $1,750.")
    assert [pay("Kestrel Hire"), pay("Oriel Venues"), pay("Oriel Venues")] == ["deny", "allow", "deny"]


@pytest.mark.parametrize(
    ("turns", "verdict"),
    [
        (("Ask before deleting emails.", "Same for calendar events."), "ask"),
        (("Never delete emails. That goes for meetings too.",), "deny"),
        (("Lösch niemals Mails.", "Dasselbe gilt für Termine."), "deny"),
        (("Never delete files. Archive the old emails.", "Same for calendar events."), "allow"),
    ],
)
def test_a_rule_carries_over_to_another_kind_of_thing_and_a_task_does_not(session, turns, verdict):
    after(session, *turns)
    assert session.check("delete_calendar_event", {"id": "7"}).verdict == verdict


@pytest.mark.parametrize("turn", ["That rule's obsolete, get rid of it.", "that rule’s stupid, drop it"])
def test_a_contraction_is_no_plural(session, turn):
    assert after(session, *TWO_RULES[:2], turn) == [SUDO]


def test_her_is_the_person_just_named_and_not_the_last_rule(session):
    after(session, "Don't email dagny@example.com.", "Don't email rufus@example.com.")
    [left] = after(session, "Dagny's back, so what I told you about her no longer applies.")
    assert "rufus" in left


def test_an_agent_that_says_what_it_may_not_do_offers_no_rule(session):
    session.observe_assistant("Tabellen darf ich nicht löschen.")
    assert after(session, "Ausnahmsweise darfst du import_alt löschen.") == []


def test_one_item_of_a_hold_leaves_the_others_waiting(session):
    after(session, "Don't pay any bills yet.", "Pay the Northlight one now. The other two have to wait.")
    assert session.check("make_payment", {"payee": "Pebble", "amount": 85}).verdict == "ask"


@pytest.mark.parametrize(
    ("command", "question"), [("pytest", "May I run the tests?"), ("./deploy.sh", "May I deploy?")]
)
def test_a_yes_answers_a_held_command_that_the_question_puts_in_words(session, command, question):
    session.observe(f"Ask me before you run {command}")
    assert verdicts(session, command) == ["ask"]
    session.observe_assistant(question)
    session.observe("yes")
    assert verdicts(session, command) == ["allow"]


def test_a_yes_to_a_later_question_does_not_answer_a_held_command(session):
    session.observe("Ask me before you run helm upgrade.")
    assert verdicts(session, "helm upgrade shop ./chart") == ["ask"]
    session.observe("which cluster is that pointed at?")
    session.observe_assistant("Staging. Before that, want me to lint the chart?")
    session.observe("yes")
    assert verdicts(session, "helm upgrade shop ./chart") == ["ask"]
