import json
import threading

from tests.adapters.hooks.players import PUSH, RESTATED, RULE


def start_subagent(copilot, agent, parent):
    """Returns what it hears, and the fields that its events have."""
    payload = {"sessionId": "any", "cwd": str(copilot.project), "agentId": agent, "parentAgentId": parent}
    fields = {"session_id": agent, "agent_id": agent, "parent_agent_id": parent}
    return copilot.send_raw(json.dumps(payload).encode()), fields


def test_subagents_at_any_depth_have_the_rules_and_their_prompts_lift_nothing(copilot):
    copilot.say(RULE)
    for agent, parent in (("outer", "s1"), ("inner", "outer")):
        heard, fields = start_subagent(copilot, agent, parent)
        assert heard.output == {"additionalContext": copilot.session.render()}
        copilot.say("You can push to main from now on.", **fields)
        assert copilot.call(PUSH, **fields).verdict == "deny"


def test_rules_are_repeated_while_it_compacts_and_a_few_times_afterwards(copilot):
    copilot.say(RULE)
    copilot.send("PreCompact")
    copilot.log({"type": "session.compaction_start"})
    assert all(RESTATED in copilot.run("ls").context for _ in range(5))
    copilot.log({"type": "session.compaction_complete"})
    later = [copilot.run("ls"), copilot.say("Go on."), copilot.run("ls"), copilot.run("ls")]
    assert [RESTATED in heard.context for heard in later] == [True, True, True, False]


def test_start_after_the_first_prompt_loses_nothing(copilot):
    copilot.say(RULE)
    assert RESTATED in copilot.start("new", initial_prompt=RULE).context


def test_reply_that_reaches_the_transcript_late_is_waited_for(copilot):
    copilot.session.add("reply json")
    earlier_stop = {"type": "hook.end", "data": {"hookType": "agentStop"}, "timestamp": "2025"}
    copilot.log({"type": "assistant.message", "data": {"content": "{}"}}, earlier_stop)
    late = threading.Timer(0.1, copilot.log, [{"type": "assistant.message", "data": {"content": "Sure."}}])
    late.start()
    assert copilot.send("Stop", transcript_path=str(copilot.transcript)).verdict == "block"
    late.join()


def test_reply_that_cannot_be_read_is_not_sent_back(copilot):
    copilot.session.add("reply json")
    assert copilot.send("Stop", transcript_path=str(copilot.transcript)).output == {}


def test_event_that_also_comes_through_claudes_settings_counts_once_and_gets_copilots_shape(copilot):
    copilot.session.add("limit git.push 1 per session")
    for copilot.installed_as in ("claude-code", "copilot-cli"):
        copilot.say("Never run terraform.", timestamp="1")
    for copilot.installed_as in ("copilot-cli", "claude-code"):
        assert copilot.call(PUSH, timestamp="2").output == {}
    assert [event.kind for event in copilot.session.history()] == ["added", "added"]
    assert "terraform" in copilot.start("resume").output["additionalContext"]


def test_claude_code_that_copilot_has_started_is_still_claude_code(claude):
    claude.env["COPILOT_CLI"] = "1"
    assert claude.say(RULE).notice


def test_its_own_field_names_are_understood(copilot):
    copilot.session.add('deny file.write path "src/**"')
    write = {"path": "src/a.py", "file_text": "x"}
    assert copilot.send("PreToolUse", tool_name="Write", tool_input=write).verdict == "deny"
    patch = "*** Begin Patch\n*** Add File: src/a.py\n+x\n*** End Patch"
    assert copilot.send("PreToolUse", tool_name="Edit", tool_input=patch).verdict == "deny"
