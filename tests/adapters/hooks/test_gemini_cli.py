from tests.adapters.hooks.players import PUSH, RESTATED, RULE


def test_held_call_is_a_denial_since_an_ask_would_end_a_headless_run(gemini):
    gemini.say("Ask me before you push.")
    held = gemini.call(PUSH)
    assert held.output == {"decision": "deny", "reason": held.reason, "systemMessage": held.notice}
    assert held.notice.startswith("Held a call for your yes. Rule r1 says")


def test_every_request_gets_the_rules_after_its_own_messages(gemini):
    gemini.say(RULE)
    for _ in range(2):
        *own, added = gemini.request("one", "two").output["hookSpecificOutput"]["llm_request"]["messages"]
        assert [message["content"] for message in own] == ["one", "two"]
        assert RESTATED in added["content"]


def test_nothing_is_said_at_the_start_and_only_a_new_summary_is_a_compaction(gemini):
    gemini.say(RULE)
    assert [gemini.start("resume").output, gemini.send("PreCompress").output] == [{}, {}]
    for first in ("Fix it.", "<state_snapshot>a", "<state_snapshot>a", "<state_snapshot>b"):
        gemini.request(first)
    assert len(gemini.session._workspace.look().conversation.milestones) == 2


def test_what_a_hook_put_before_the_prompt_is_not_the_users(gemini):
    gemini.say(f"<hook_context>Never run pytest.</hook_context>\n\n{RULE}")
    assert [rule.words for rule in gemini.session.rules(all=True)] == [RULE]


def test_only_the_new_part_of_accumulated_replies_is_checked(gemini):
    gemini.session.add("reply json")
    assert gemini.reply("Sure.").verdict == "block"
    assert gemini.reply('Sure.\n{"done": true}').output == {}
    gemini.say("Again.")
    assert gemini.reply('Sure.\n{"done": true}\n{"done": true}').verdict == "block"


def test_mcp_tool_is_named_by_its_context(gemini):
    gemini.session.add('deny tool "send_email"')
    mcp = {"server_name": "my_mail", "tool_name": "send_email"}
    assert gemini.send("BeforeTool", tool_name="mcp_my_mail_send_email", mcp_context=mcp).verdict == "deny"


def test_folder_of_a_command_and_address_in_prose_are_seen(gemini):
    gemini.session.add('deny file.read path "secrets/**"')
    gemini.session.add('deny net.request host "example.com"')
    assert gemini.call("", tool_input={"command": "cat key", "dir_path": "secrets"}).verdict == "deny"
    fetch = {"prompt": "Sum up https://example.com/a for me"}
    assert gemini.send("BeforeTool", tool_name="web_fetch", tool_input=fetch).verdict == "deny"
