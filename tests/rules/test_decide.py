"""Prerequisites, limits and unknown targets, and what a stopped agent is told."""

import pytest

from rulekeep import Session


def run(session, command, ok=True):
    verdict = session.check("Bash", {"command": command}, call_id="call").verdict
    session.record_result("call", ok=ok)
    return verdict


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("pytest && git commit -m x", "allow"),
        ("touch a && pytest > log && git commit -m x", "allow"),
        ("pytest; git commit -m x", "deny"),
        ("pytest || git commit -m x", "deny"),
        ("pytest | tail && git commit -m x", "deny"),
        ("pytest && touch a && git commit -m x", "deny"),
        ("git commit -m x && pytest", "deny"),
    ],
)
def test_a_prerequisite_is_met_within_a_call_only_if_it_must_have_succeeded(session, command, verdict):
    session.add('require run "pytest" before git.commit since last edit')
    assert run(session, command) == verdict


@pytest.mark.parametrize(
    ("freshness", "verdicts"),
    [
        ("since last edit", ["deny", "allow", "allow", "deny"]),
        ("each turn", ["deny", "allow", "deny", "deny"]),
        ("once", ["deny", "allow", "allow", "allow"]),
    ],
)
def test_a_prerequisite_must_be_as_fresh_as_it_says(chat, freshness, verdicts):
    session, commit = chat.session, "git commit -m x"
    session.add(f"require test.run before git.commit {freshness}")
    run(session, "pytest", ok=False)
    seen = [run(session, commit)]
    run(session, "pytest")
    seen.append(run(session, commit))
    chat.say()
    seen.append(run(session, commit))
    run(session, "touch a.py")
    assert [*seen, run(session, commit)] == verdicts


def test_a_run_whose_failure_would_not_show_meets_no_prerequisite(session):
    session.add("require test.run before git.commit once")
    run(session, "pytest || true")
    assert run(session, "git commit -m x") == "deny"


def test_a_prerequisite_can_hold_for_each_target(session, project):
    for name in "ab":
        (project / name).touch()
    session.add("require file.read before file.modify each target")
    run(session, "cat a")
    assert [run(session, "echo x >> a"), run(session, "echo x >> b")] == ["allow", "deny"]


def test_a_reply_can_need_a_step_first(session):
    session.add("require web.search before reply each turn")
    assert session.check_reply("Probably.").verdict == "deny"
    session.check("WebSearch", {"query": "tides"}, call_id="search")
    session.record_result("search")
    assert session.check_reply("At noon.").verdict == "allow"


def test_a_limit_counts_commands_and_not_recipients(chat):
    chat.say("limit message.send 2 per session")
    assert [chat.mail(["a@example.com", "b@example.com"]) for _ in range(3)] == ["allow", "allow", "deny"]


def test_a_call_that_would_overrun_a_limit_spends_none_of_it(chat):
    chat.say("limit git.commit 1 per turn")
    commit = "git commit -m x"
    assert chat.shell(f"{commit}; {commit}", commit, commit) == ["deny", "allow", "deny"]
    chat.say()
    assert chat.shell(commit) == ["allow"]


def test_a_total_adds_up_the_amounts_of_its_period(project, clock):
    session = Session("sums", clock=clock)
    session.add("limit payment 100 total per day")

    def pay(amount):
        return session.check("make_payment", {"payee": "Ann", "amount": amount}).verdict

    assert [pay(60), pay(50), pay(40)] == ["allow", "deny", "allow"]
    clock.advance(hours=25)
    assert pay(100) == "allow"


def test_a_negative_amount_gives_no_room_under_a_total(session):
    session.add("limit payment 100 total per session")
    verdicts = [session.check("make_payment", {"amount": amount}).verdict for amount in (-50, 120)]
    assert verdicts == ["allow", "deny"]


def test_a_prohibition_asks_when_the_fact_it_needs_is_unknown(session):
    session.add("deny payment amount > 100")
    assert session.check("pay_invoice", {"invoice_id": "7"}).verdict == "ask"


def test_a_stop_names_the_rule_quotes_the_user_and_says_what_to_do(session):
    session.add('deny run "npm" instead "pnpm" because "We use pnpm here."')
    assert session.check("Bash", {"command": "npm test"}).reason == (
        'Rule r1 says: "We use pnpm here." This call would run a program (npm test). Use pnpm instead.'
    )
