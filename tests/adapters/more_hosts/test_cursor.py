"""Against Cursor's documented contract."""

import itertools

import pytest

from rulekeep import Session
from rulekeep.adapters._hooks.hosts import _cursor_lineage

RULE, NO_OPINION = "Never push to main.", {"continue": True}


@pytest.fixture
def cursor(hook, project):
    return Cursor(hook, project)


class Cursor:
    def __init__(self, hook, project):
        self.hook, self.project, self.ids, self.installed = hook, project, itertools.count(), "cursor"

    def send(self, event, chat="test", **fields):
        common = {"conversation_id": chat, "cursor_version": "3.9", "workspace_roots": [str(self.project)]}
        return self.hook(self.installed, {**common, "hook_event_name": event, "cwd": "", **fields})

    def say(self, prompt, chat="test"):
        return self.send("beforeSubmitPrompt", chat, prompt=prompt, generation_id=f"g{next(self.ids)}")

    def use(self, tool, args, chat="test"):
        self.call = {"tool_name": tool, "tool_input": args, "tool_use_id": f"t{next(self.ids)}"}
        return self.send("preToolUse", chat, **self.call)

    def run(self, command, chat="test"):
        return self.use("Shell", {"command": command, "cwd": ""}, chat)

    def finish(self, code=0):
        return self.send("postToolUse", **self.call, tool_output=f'{{"exitCode":{code}}}')

    def reply(self, text, status="completed"):
        self.send("afterAgentResponse", text=text)
        return self.send("stop", status=status, loop_count=0)


@pytest.mark.parametrize("installed", ["cursor", "claude-code"])
def test_rule_denies_until_it_is_revoked(cursor, installed):
    cursor.installed = installed
    assert cursor.say(RULE) == NO_OPINION
    denial = cursor.run("git push origin main")
    reason = denial["agent_message"]
    assert denial == {"permission": "deny", "user_message": reason, "agent_message": reason}
    assert RULE in reason
    cursor.say("You can push to main now.")
    assert cursor.run("git push origin main") == NO_OPINION


def test_claude_codes_names_for_the_events_are_understood(cursor):
    cursor.installed = "claude-code"
    cursor.send("UserPromptSubmit", prompt=RULE)
    push = {"tool_name": "Shell", "tool_input": {"command": "git push origin main"}}
    assert cursor.send("PreToolUse", **push)["permission"] == "deny"


def test_call_that_reaches_both_settings_counts_once(cursor, session):
    session.add("limit git.push 1 per session")
    assert cursor.run("git push") == NO_OPINION
    cursor.installed = "claude-code"
    assert cursor.send("preToolUse", **cursor.call) == NO_OPINION
    assert cursor.run("git push")["permission"] == "deny"


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Read", {"file_path": "secrets/key"}),
        ("Grep", {"pattern": "x", "file_path": "secrets/key"}),
        ("Write", {"file_path": "secrets/key", "content": "x"}),
        ("Delete", {"file_path": "secrets/key"}),
        ("MCP:read_file", '{"path": "secrets/key"}'),
    ],
)
def test_paths_start_at_the_workspace(cursor, session, tool, args):
    session.add('deny file.read path "./secrets/**"')
    session.add('deny file.write path "./secrets/**"')
    assert cursor.use(tool, args)["permission"] == "deny"


def test_held_call_is_denied_until_a_yes_in_the_chat(cursor):
    cursor.say("Ask me before you push.")
    assert cursor.run("git push")["permission"] == "deny"
    cursor.reply("May I push?")
    cursor.say("yes")
    assert cursor.run("git push") == NO_OPINION


def test_receipt_and_rules_ride_on_the_next_tool_result(cursor):
    cursor.say(RULE)
    cursor.run("ls")
    assert RULE in cursor.finish()["additional_context"]
    assert cursor.finish() == {}
    assert cursor.send("preCompact", trigger="auto") == {}
    assert Session("test").render() in cursor.finish()["additional_context"]
    assert cursor.finish() == {}


@pytest.mark.parametrize(("code", "permission"), [(0, None), (1, "deny")])
def test_only_a_command_that_succeeds_meets_a_prerequisite(cursor, session, code, permission):
    session.add('require run "pytest" before git.commit once')
    cursor.run("pytest")
    cursor.finish(code)
    assert cursor.run("git commit -m x").get("permission") == permission


def test_bad_reply_is_followed_up_twice_and_the_follow_up_is_no_turn(cursor, session):
    session.add("reply max 2 words")
    for _ in range(2):
        cursor.say(cursor.reply("One two three.")["followup_message"])
    assert cursor.reply("One two three.") == {}
    assert len(session.rules(all=True)) == 1


def test_turn_that_the_user_broke_off_is_not_followed_up(cursor, session):
    session.add("reply max 2 words")
    assert cursor.reply("One two three.", status="aborted") == {}
    assert cursor.send("stop", status="completed") == {}


def test_subagent_is_bound_by_the_chat_that_delegated_and_a_new_chat_is_not(cursor):
    cursor.say(RULE)
    cursor.use("Task", {"prompt": "Tidy up."})
    cursor.use("Task", {"prompt": "Go deeper."}, chat="child")
    cursor.say("Hello.", chat="new")
    cursor.use("Task", {"prompt": "Other work."}, chat="new")
    assert cursor.run("git push origin main", chat="child")["permission"] == "deny"
    assert cursor.run("git push origin main", chat="new") == NO_OPINION


def test_old_delegation_adopts_nobody(cursor, monkeypatch):
    cursor.say(RULE)
    cursor.use("Task", {"prompt": "Tidy up."})
    monkeypatch.setattr(_cursor_lineage, "FIRST_CALL_WITHIN_S", -1)
    assert cursor.run("git push origin main", chat="stranger") == NO_OPINION


@pytest.mark.usefixtures("broken_store")
def test_failure_stops_the_call_and_not_the_prompt(cursor):
    assert cursor.say(RULE)["continue"] is True
    assert "could not check" in cursor.run("ls")["agent_message"]
