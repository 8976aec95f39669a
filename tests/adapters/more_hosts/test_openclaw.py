"""What the plugin sends, for the cases that need a chat channel or a schedule."""

import pytest

RULE, LIFTING = "Never push to main.", "You can push to main now."
GROUP = "agent:main:telegram:group:7"
OWNER, GUEST = {"__openclaw": {"senderIsOwner": True}}, {"__openclaw": {"senderIsOwner": False}}


@pytest.fixture
def send(hook, project):
    def send(event, session="test", **fields):
        return hook("openclaw", {"hook_event_name": event, "session": session, "cwd": str(project), **fields})

    return send


def verdict(send, tool, args, **fields):
    return send("before_tool_call", tool_name=tool, tool_input=args, **fields).get("verdict")


@pytest.mark.parametrize(
    ("session", "facts", "lifted"),
    [
        ("agent:main:main", GUEST, True),
        ("agent:group:main", GUEST, True),
        (GROUP, OWNER, True),
        (GROUP, GUEST, False),
        ("agent:main:main", {}, False),
        ("agent:main:main", OWNER | {"provenance": {"kind": "inter_session"}}, False),
        ("agent:main:main", OWNER | {"provenance": {"kind": "internal_system"}}, False),
        ("agent:main:main", OWNER | {"provenance": {"kind": "external_user"}}, True),
    ],
)
def test_who_can_lift_a_rule(send, session, facts, lifted):
    send("before_message_write", session, message={"content": [{"text": RULE}], **OWNER})
    send("before_message_write", session, message={"content": LIFTING, **facts})
    assert (verdict(send, "exec", {"command": "git push origin main"}, session=session) is None) == lifted


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("message", {"action": "send", "message": "Here it is."}, None),
        ("message", {"action": "send", "message": "Hello.", "target": "+15550100"}, "deny"),
        ("process", {"action": "submit", "data": "git push"}, "deny"),
        ("process", {"action": "send-keys", "literal": "git push"}, "deny"),
        ("process", {"action": "poll"}, None),
    ],
)
def test_its_tools_are_understood(send, session, tool, args, expected):
    session.add("deny message.send")
    session.add("deny git.push")
    assert verdict(send, tool, args) == expected


def test_call_that_only_makes_other_calls_is_left_to_those(send, session):
    session.add("halt")
    assert verdict(send, "tool_call", {"id": "session_status"}) is None
    assert verdict(send, "exec", {"command": "read()"}, tool_kind="code_mode_exec") is None
    assert verdict(send, "exec", {"command": "touch a"}) == "deny"


@pytest.mark.parametrize(("trigger", "queued"), [("user", False), ("cron", True), ("heartbeat", True)])
def test_held_call_of_a_scheduled_run_is_queued(send, session, trigger, queued):
    session.add("ask git.push")
    answer = send("before_tool_call", tool_name="exec", tool_input={"command": "git push"}, trigger=trigger)
    assert ("queued as a1" in answer["reason"]) == queued


@pytest.mark.parametrize(("code", "expected"), [(0, None), (1, "deny"), (None, "deny")])
def test_only_a_command_that_succeeds_meets_a_prerequisite(send, session, code, expected):
    session.add('require run "pytest" before git.commit once')
    verdict(send, "exec", {"command": "pytest"}, tool_use_id="1")
    send("after_tool_call", tool_name="exec", tool_use_id="1", exit_code=code)
    assert verdict(send, "exec", {"command": "git commit -m x"}) == expected


def test_silence_is_no_reply(send, session):
    session.add('reply ends "Bye."')
    assert send("before_agent_finalize", reply="NO_REPLY") == {}
    assert send("before_agent_finalize", reply="Done.")["verdict"] == "deny"
