"""What the helpers share, shown on Anthropic's own message type."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from anthropic.types import Message

from rulekeep import UsageError
from rulekeep.adapters.anthropic import RulekeepLoop, Step

ASK = "Show me every e-mail before you send it."
SEND = ("send_email", {"to": "sarah@example.com"})
DELETE = ("delete_file", {"path": "a.txt"})


@pytest.fixture
def chat(project):
    return RulekeepLoop().conversation("chat-1")


def response(*parts, stop_reason="end_turn", ids="call"):
    content = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "tool_use", "id": f"{ids}_{number}", "name": part[0], "input": part[1]}
        for number, part in enumerate(parts)
    ]
    return Message.construct(type="message", role="assistant", content=content, stop_reason=stop_reason)


def results(step):
    (message,) = step.messages
    return [block["content"] for block in message["content"]]


def test_held_call_waits_among_its_siblings_and_runs_once(chat, tools, script):
    assert chat.observe(ASK) == [change.receipt for change in [*RulekeepLoop().session("other").observe(ASK)]]
    step = chat.respond(response(DELETE, SEND, DELETE), tools)
    assert [(call.id, call.tool, call.approval, call.rules) for call in step.held] == [
        ("call_1", "send_email", "a1", ("r1",))
    ]
    with ThreadPoolExecutor(4) as workers:
        resumed = list(workers.map(lambda _: chat.resume(step, tools, approve=True), range(4)))
    assert [results(step) for step in resumed].count(["deleted", "sent", "deleted"]) == 1
    assert [tool for tool, _ in script.ran] == ["delete_file", "delete_file", "send_email"]


def test_held_call_is_resumed_in_another_process(chat, tools):
    chat.observe(ASK)
    saved = chat.respond(response(SEND), tools).model_dump_json()
    worker = (
        "import sys; from rulekeep.adapters.anthropic import RulekeepLoop, Step\n"
        "step = Step.model_validate_json(sys.stdin.read())\n"
        "tools = {'send_email': lambda to, body='Hello': f'sent to {to}'}\n"
        "print(RulekeepLoop().conversation('chat-1').resume(step, tools, approve=True).model_dump_json())"
    )
    printed = subprocess.check_output([sys.executable, "-c", worker], input=saved, text=True, timeout=200)
    assert results(Step.model_validate_json(printed)) == ["sent to sarah@example.com"]


def test_each_held_call_has_its_own_answer_here_or_in_the_session(chat, tools, script):
    chat.observe(ASK)
    step = chat.respond(response(*(("send_email", {"to": to}) for to in "abcd")), tools)
    chat.session.approve(step.held[2].approval)
    step = chat.resume(step, tools, approve={"call_0": True, "call_1": False})
    assert script.ran == [("send_email", "a"), ("send_email", "c")]
    assert "refused" in results(step)[1]
    assert [call.id for call in step.held] == ["call_3"]


def test_loop_that_never_pauses_takes_a_yes_in_the_chat(chat, tools, script):
    chat.observe(ASK)
    assert "wait for their approval" in results(chat.respond(response(SEND), tools))[0]
    assert chat.respond(response('Shall I send "Hello" to sarah@example.com?')).done
    chat.observe("Yes, send it.")
    assert results(chat.respond(response(SEND, ids="again"), tools)) == ["sent"]


def test_calls_are_checked_in_turn_and_only_a_success_prepares(chat, tools):
    def run_checks(passing):
        if not passing:
            raise ValueError("they fail")

    chat.session.add('require tool "run_checks" before message.send')
    calls = [("run_checks", {"passing": False}), SEND, ("run_checks", {"passing": True}), SEND]
    failed, denied, passed, sent = results(chat.respond(response(*calls), [run_checks, *tools]))
    assert (failed, denied[:7], passed, sent) == ("ValueError: they fail", "Rule r1", "null", "sent")


def test_rules_see_default_arguments(chat):
    chat.observe("Never push to main.")
    step = chat.respond(response(("git_push", {})), {"git_push": lambda branch="main": "pushed"})
    assert "Rule r1" in results(step)[0]


def test_models_mistakes_go_back_to_the_model(chat, tools, script):
    calls = [("launch", {}), ("send_email", {"too": "a"}), ("send_email", ["a"]), DELETE]
    unknown, misspelt, no_object, cut = results(
        chat.respond(response(*calls, stop_reason="max_tokens"), tools)
    )
    assert unknown == 'There is no tool "launch".'
    assert misspelt.startswith("TypeError")
    assert "not a JSON object" in no_object
    assert "cut off" in cut
    assert script.ran == []


def test_bad_reply_is_sent_back_twice_and_the_feedback_is_no_turn(chat):
    chat.session.add("reply max 2 words")
    steps = [chat.respond(response("One two three.")) for _ in range(3)]
    assert [step.done for step in steps] == [False, False, True]
    assert "Write the reply again" in steps[0].messages[0]["content"]


def test_retried_turn_is_read_once(chat):
    chat.session.add("deny file.delete for 2 turns")
    for _ in range(5):
        chat.observe("Tidy up.")
    assert len(chat.session.rules()) == 1


def test_broken_store_stops_calls_and_lets_the_user_talk(chat, tools, script, store):
    store.parent.mkdir()
    store.write_text("not a database")
    assert chat.observe("Hello") == []
    assert "cannot read the user's rules" in chat.request()["system"][0]["text"]
    assert "could not check" in results(chat.respond(response(DELETE), tools))[0]
    assert chat.respond(response("Sorry.")).done
    assert script.ran == []


def test_another_owner_cannot_answer(project, tools, script):
    loop = RulekeepLoop()
    ann = loop.conversation("chat-1", owner="ann")
    ann.observe(ASK)
    step = loop.conversation("chat-1", owner="bob").resume(
        ann.respond(response(SEND), tools), tools, approve=True
    )
    assert "another owner" in results(step)[0]
    assert script.ran == []


def test_agent_proposes_if_it_may(project):
    chat = RulekeepLoop(propose=True).conversation("chat-1")
    chat.observe("Lascia stare la cartella legacy.")
    (tool,) = chat.request()["tools"]
    proposal = {"quote": "Lascia stare la cartella legacy", "policy": 'deny file.write path "legacy/**"'}
    chat.respond(response((tool["name"], proposal)))
    assert [rule.policy for rule in chat.session.rules()] == [proposal["policy"]]


def test_async_forms_keep_the_store_and_plain_tools_off_the_event_loop(project):
    threads = []

    def note(*_, **__):
        threads.append(threading.current_thread())

    async def converse():
        chat = RulekeepLoop(on_decision=note, on_change=note).conversation("chat-1")
        await chat.aobserve(ASK)
        await chat.aresume(await chat.arespond(response(SEND), tools), tools, approve=True)
        await chat.arespond(response("Sent."))

    tools = {"send_email": note}
    asyncio.run(converse())
    assert len(threads) > 4
    assert threading.main_thread() not in threads


def test_mistakes_are_named(chat, tools):
    async def fetch(): ...

    chat.observe(ASK)
    step = chat.respond(response(SEND), tools)
    for mistake, cause in [
        (lambda: chat.respond(response(SEND), [fetch]), "use arespond"),
        (lambda: chat.respond(response(SEND), [{"name": "send_email"}]), "not their definitions"),
        (lambda: chat.respond(response(SEND).content), "pass the whole response"),
        (lambda: chat.resume(step, approve=True), "needs the tool send_email"),
        (lambda: chat.resume(step, tools, approve="no"), "pass a bool"),
        (lambda: chat.resume(step, tools, approve={"a1": True}), "call_0"),
        (lambda: chat.resume(step.model_dump_json(), tools), "model_validate_json"),
        (lambda: RulekeepLoop().conversation().observe("Hello"), r"pass one to conversation\(\)"),
    ]:
        with pytest.raises(UsageError, match=cause):
            mistake()
    assert len(chat.session.pending()) == 1
