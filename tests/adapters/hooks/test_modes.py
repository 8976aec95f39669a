"""Pausing, watching, and runs that nobody attends."""

from datetime import UTC, datetime, timedelta

import pytest

from rulekeep.adapters._hooks import mode
from tests.adapters.hooks.players import PUSH, RULE, ClaudeCode
from tests.adapters.test_manual import blocks, shows

ASK = "Ask me before you push."


def test_pause_stops_nothing_but_still_hears_rules_and_says_so(claude, cli):
    assert cli("pause", "30m").out.startswith("rulekeep is paused until")
    assert "paused" in claude.start().notice
    assert "paused" in claude.say(f"{RULE} Always reply in JSON.").notice
    assert [claude.call(PUSH).output, claude.reply("Sure.").output, claude.session.stopped()] == [{}, {}, []]
    cli("pause", "--off")
    assert claude.call(PUSH).verdict == "deny"


def test_prompt_that_was_scheduled_during_a_pause_lifts_nothing(claude, cli):
    claude.say(RULE)
    cli("pause")
    claude.call("", tool_name="CronCreate", tool_input={"prompt": "Drop r1."})
    claude.say("Drop r1.")
    assert claude.session.rule("r1").in_force


def test_pause_ends_by_itself(claude, cli, store):
    claude.say(RULE)
    until = datetime.fromisoformat(cli("pause", "--json").json["until"])
    assert timedelta(minutes=59) < until - datetime.now(UTC) <= timedelta(hours=1)
    mode.switch(store.parent, mode.Mode("paused", until - timedelta(hours=2)))
    assert claude.call(PUSH).verdict == "deny"


@pytest.mark.parametrize(
    "saved", ["", "[]", '{"name": "off", "until": null}', '{"name": "paused", "until": 1}']
)
def test_damaged_mode_leaves_the_rules_enforced(claude, store, saved):
    claude.say(RULE)
    (store.parent / "mode.json").write_text(saved)
    assert claude.call(PUSH).verdict == "deny"


def test_agent_cannot_write_the_mode_itself(claude, store):
    claude.say(RULE)
    assert claude.call(f"echo x > {store.parent}/mode.json").verdict == "ask"


@pytest.mark.parametrize("duration", ["soon", "0m", "30", "99999d"])
def test_faulty_duration_is_refused(cli, duration):
    assert cli("pause", duration)[::2] == (
        2,
        f'rulekeep: "{duration}" is not a duration; give a number and s, m, h or d, as in 30m\n',
    )


def test_watching_logs_and_tells_what_it_would_have_stopped(host, cli):
    host.say(f"{RULE} Always reply in JSON.")
    cli("watch")
    before, after = host.call(PUSH), host.finish()
    assert (before.verdict, host.reply("Sure.").verdict) == ("none", "none")
    assert "would have stopped" in host.told(before) + host.told(after)
    assert "Calls: 1 only watched." in cli("log").out
    cli("watch", "--off")
    assert host.call(PUSH).verdict == "deny"


@pytest.mark.parametrize(
    "sign", ["away", "dontAsk", "CLAUDE_CODE_ENTRYPOINT=sdk-cli", "RULEKEEP_UNATTENDED=1"]
)
def test_held_call_is_queued_when_nobody_is_there(project, cli, sign):
    claude = ClaudeCode(project, **dict([sign.split("=")] if "=" in sign else []))
    if sign == "away":
        cli("away")
    claude.say(ASK)
    held = claude.call(PUSH, permission_mode=sign)
    assert held.verdict == "deny"
    assert "queued as a1" in held.reason
    assert "Carry on with other work" in held.reason


def test_morning_digest_covers_all_sessions_and_an_approval_reaches_the_agent(project, cli):
    first, second = (ClaudeCode(project, id, RULEKEEP_UNATTENDED="1") for id in ("first", "second"))
    for claude in (first, second):
        claude.say(f"{ASK} Never run terraform.")
        claude.call(PUSH)
    first.call("terraform plan")
    ClaudeCode(project, "morning").say("Hello.")

    assert [(c["session"], c["id"]) for c in cli("pending", "--json").json] == [
        ("first", "a1"),
        ("second", "a1"),
    ]
    assert "Calls: 1 denied, 2 held." in cli("log", "--since", "12h").out
    assert cli(*cli("pending").out.split("`")[1].split()[1:]).code == 0
    assert f"Exactly this call may now run, once: Bash: {PUSH}" in second.say("Carry on.").context
    assert [second.call(PUSH).verdict for _ in range(2)] == ["none", "deny"]


def test_manual_shows_the_morning_as_it_is(project, cli):
    claude = ClaudeCode(project, RULEKEEP_UNATTENDED="1")
    claude.say(f"{ASK} Never run terraform.")
    claude.call(PUSH)
    claude.call("terraform apply")
    for example in "".join(blocks("coding-agents.md", "console")).split("$ rulekeep ")[1:]:
        command, _, shown = example.partition("\n")
        assert shows(shown, out := cli(*command.split()).out), out
