from tests.adapters.hooks.players import PUSH, RESTATED, RULE, Codex


def test_held_call_is_a_denial_with_no_key_that_would_void_it(codex):
    codex.say("Ask me before you push.")
    held = codex.call(PUSH)
    specific = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": held.reason,
    }
    assert held.output == {"hookSpecificOutput": specific}
    assert "After their yes" in held.reason


def test_headless_run_queues_a_held_call(codex):
    codex.log({"type": "session_meta", "payload": {"originator": "codex_exec"}})
    codex.say("Ask me before you push.")
    assert "queued as a1" in codex.call(PUSH).reason


def test_subagent_hears_the_rules_after_its_next_tool_once_it_has_compacted(codex):
    codex.say(RULE)
    assert RESTATED in codex.send("SubagentStart", agent_id="sub").context
    assert codex.send("PostCompact", agent_id="sub").output == {}
    assert codex.run("ls").output == {}
    assert RESTATED in codex.run("ls", agent_id="sub").context
    assert codex.run("ls", agent_id="sub").output == {}


def test_rules_are_said_once_after_a_compaction(codex):
    codex.say(RULE)
    codex.compact()
    assert codex.run("ls").output == {}


def test_fork_inherits_from_the_session_that_its_transcript_names(codex):
    codex.say(RULE)
    fork = Codex(codex.project, "fork")
    fork.log({"type": "session_meta", "payload": {"forked_from_id": "s1"}})
    assert RESTATED in fork.start("fork").context
    assert fork.call(PUSH).verdict == "deny"
    fork.say("You can push to main from now on.")
    assert (fork.call(PUSH).verdict, codex.call(PUSH).verdict) == ("none", "deny")


def test_every_file_of_a_patch_is_checked(codex):
    codex.session.add('deny file.write path "src/**"')
    patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Update File: b\n*** Move to: src/b\n*** End Patch"
    assert codex.call(patch, tool_name="apply_patch").verdict == "deny"
    assert codex.call(patch.replace("src/", "docs/"), tool_name="apply_patch").output == {}


def test_without_a_transcript_a_command_that_ended_has_succeeded(codex):
    codex.session.add('require run "pytest" before git.commit')
    codex.call("pytest")
    codex.send("PostToolUse", **codex.last, tool_response="1 passed", transcript_path=None)
    assert codex.call("git commit -m Fix").output == {}
