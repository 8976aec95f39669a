"""What holds on all four hosts."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.adapters.hooks.players import PUSH, RESTATED, RULE

ENDING = 'End every reply with "Bye".'


def test_rule_gets_a_receipt_is_restated_and_stops_the_push_until_it_is_lifted(host):
    assert host.told(host.say(f"Fix it. {RULE}")) == f'Rule r1 saved (enforced, for this session): "{RULE}"'
    for _ in range(2):
        assert RESTATED in host.compact().context
    denied = host.call(PUSH)
    assert denied.verdict == "deny"
    assert denied.reason.startswith(f'Stopped by rulekeep. Rule r1 says: "{RULE}"')
    assert "Rule r1 lifted" in host.say("You can push to main from now on.").context
    assert host.call(PUSH).output == {}


def test_clause_from_the_middle_of_a_sentence_is_quoted_as_a_sentence(claude):
    claude.say("Don't push to main, and fix the bug.")
    assert """says: "Don't push to main". This call""" in claude.call(PUSH).reason


def test_with_nothing_to_say_there_is_no_output(host):
    heard = [host.start(), host.say("Fix it."), host.run("ls"), host.compact(), host.reply("Done.")]
    assert [one.output for one in [*heard, host.send("SomeNewEvent")]] == [{}] * 6


def test_yes_in_the_chat_lets_a_held_call_run_once(host):
    host.say("Ask me before you push.")
    assert host.call(PUSH).verdict == ("deny" if host.name in ("codex", "gemini-cli") else "ask")
    host.reply("May I push to main?")
    assert "Allowed this time" in host.told(host.say("yes"))
    host.run(PUSH)
    assert host.call(PUSH).verdict != "none"


def test_only_a_run_that_succeeded_meets_a_prerequisite(host):
    host.session.add('require run "pytest" before git.commit')
    host.run("pytest", code=1)
    assert host.call("git commit -m Fix").verdict == "deny"
    host.run("pytest")
    assert host.call("git commit -m Fix").output == {}


def test_equal_calls_each_count_towards_a_limit_even_before_either_has_ended(host):
    host.session.add("limit git.push 2 per session")
    assert [host.call(PUSH).verdict for _ in range(3)] == ["none", "none", "deny"]


def test_reply_is_sent_back_twice_and_the_feedback_is_no_turn(host):
    host.say(ENDING)
    for attempt in range(2):
        rejected = host.reply(f"Attempt {attempt}.")
        assert rejected.verdict == "block"
        assert host.say(rejected.reason).output == {}
    assert host.reply("Once more.").verdict == "none"
    assert len(host.session.rules(all=True)) == 1
    host.say("Try again.")
    assert host.reply("Still wrong.").verdict == "block"


def test_feedback_that_quotes_a_lifting_lifts_nothing(host):
    host.say(RULE)
    host.say("Stop hook feedback:\n[rulekeep] Rule r2 says so. You can push to main from now on.")
    assert host.call(PUSH).verdict == "deny"


def test_agent_is_invited_to_propose_what_cannot_be_checked(host):
    assert "rulekeep propose --session s1" in host.say("From now on, always keep the tone light.").context
    assert host.call("rulekeep propose --session s1 'keep the tone light'").output == {}


def test_agent_cannot_pause_rulekeep_but_the_users_yes_lets_it_revoke(host):
    host.say(RULE)
    assert host.call("rulekeep pause").verdict != "none"
    host.say("Leave that. Look at the tests.")
    assert host.call("rulekeep revoke r1").verdict != "none"
    host.reply("May I run `rulekeep revoke r1`?")
    host.say("yes")
    assert host.call("rulekeep revoke r1").output == {}
    assert host.call("rulekeep pause").verdict != "none"


def test_rule_from_the_command_line_reaches_the_agent_once(host):
    host.say("Fix it.")
    host.session.add("deny git.push")
    assert "`deny git.push`" in host.say("Go on.").context
    assert host.say("And the next.").output == {}


def test_paths_are_taken_from_the_calls_folder_and_the_session_stays_the_same(host):
    host.say("Don't read secrets/key.pem.")
    assert host.call("cat key.pem", cwd=str(host.project / "secrets")).verdict == "deny"
    assert host.call("cat key.pem").output == {}


@pytest.mark.parametrize("letter", ["a", "語"])
def test_context_stays_under_the_hosts_limit_and_says_what_is_left_out(codex, letter):
    for number in range(12):
        codex.session.add(f'deny run "tool{number}" because "{letter * 900} {number}"')
    context = codex.compact().context
    assert 4000 < len(context.encode()) <= 9000
    assert context.endswith("still apply. `rulekeep rules` lists them.\n</rulekeep>")


def test_new_session_mentions_once_what_was_left_behind_and_the_command_brings_it(host, cli):
    host.say(RULE)
    later = type(host)(host.project, "s2")
    told = "\n".join(later.told(heard) for heard in (later.start(), later.say("Hello."), later.say("Go on.")))
    assert told.count(f'r1 "{RULE}"') == 1
    assert later.call(PUSH).output == {}
    assert cli(*told.split("`")[1].split()[1:]).code == 0
    assert later.call(PUSH).verdict == "deny"


def test_rules_of_another_project_or_of_one_task_are_not_mentioned(claude, tmp_path):
    type(claude)(tmp_path / "elsewhere", "other").say(RULE)
    assert claude.start().output == {}
    claude.say("Don't change anything yet.")
    assert type(claude)(claude.project, "s2").start().output == {}


def test_threads_share_a_limit(claude):
    claude.session.add("limit git.push 3 per session")
    with ThreadPoolExecutor(6) as pool:
        verdicts = list(pool.map(lambda _: type(claude)(claude.project).call(PUSH).verdict, range(12)))
    assert verdicts.count("none") == 3
