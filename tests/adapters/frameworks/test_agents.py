"""What holds in LangChain, LangGraph, the OpenAI Agents SDK, Pydantic AI and Google ADK alike."""

import asyncio
import json
import sys
import threading

import pytest

from rulekeep import Session, UsageError
from rulekeep.engine.store.sqlite import Sqlite
from tests.adapters.frameworks.stage import FRAMEWORKS, SYSTEM, Call, Outcome, load
from tests.adapters.frameworks.test_scenario import ASK, NEVER, delegate, delete, send

pytestmark = pytest.mark.anyio

SENT = [("send_email", "sarah@example.com")]
SHORT = "reply max 3 words"
LONG = "This reply is far too long."


@pytest.fixture(params=FRAMEWORKS)
def driver(request):
    return load(request.param)


def conversation(chat):
    return chat.session._workspace.look().conversation


async def pause(chat, *steps):
    chat.script.will(*steps)
    assert (await chat.say(f"{ASK} Ask Sarah about ten o'clock.")).paused


async def test_approval_is_resumed_in_another_process_and_only_once(driver, chat, start, pytestconfig):
    await pause(chat, send())
    dumped = await chat.dump()

    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.adapters.frameworks.worker", driver.__name__.split(".")[-1], chat.id),
        cwd=pytestconfig.rootpath,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    out, _ = await worker.communicate(dumped)
    assert json.loads(out) == {"reply": "Sent.", "ran": [["send_email", "sarah@example.com"]]}

    late = start(driver.keeper())
    await late.restore(dumped)
    assert await late.answer(approve=True) == Outcome("Done.")
    assert "answered before" in late.script.requests[-1]
    assert late.script.ran == []
    assert conversation(chat).turn == 1
    assert chat.session.pending() == []


async def test_refusal_reaches_the_model_and_leaves_nothing_waiting(chat):
    await pause(chat, send(), send(), "Not sent.")
    assert await chat.answer(approve=False) == Outcome("Not sent.")
    assert "The user refused this call" in chat.script.requests[-1]
    assert (chat.script.ran, chat.session.pending()) == ([], [])


async def test_calls_beside_a_held_one_run_once(chat):
    other = Call("send_email", {"to": "tom@example.com"})
    await pause(chat, [send(), delete(), other])
    assert await chat.answer(approve=True) == Outcome("Done.")
    assert sorted(chat.script.ran) == [
        ("delete_file", "report.txt"),
        *SENT,
        ("send_email", "tom@example.com"),
    ]


async def test_model_that_reuses_call_ids_is_asked_about_each_call(chat):
    await pause(chat, Call("send_email", {"to": "sarah@example.com"}, "0"))
    await chat.answer(approve=True)
    chat.script.will(Call("send_email", {"to": "tom@example.com"}, "0"))
    assert (await chat.say("What about Tom?")).paused
    assert await chat.answer(approve=True) == Outcome("Done.")
    assert chat.script.ran == [*SENT, ("send_email", "tom@example.com")]


@pytest.mark.parametrize(
    "meanwhile", [lambda session: session.reject("a1"), lambda session: session.add("deny message.send")]
)
async def test_approval_yields_to_a_refusal_or_a_rule_from_elsewhere(chat, meanwhile):
    await pause(chat, send())
    meanwhile(chat.session)
    assert await chat.answer(approve=True) == Outcome("Done.")
    assert chat.script.ran == []


async def test_approval_does_not_cover_a_question_that_was_added_meanwhile(chat):
    await pause(chat, send())
    chat.session.add('ask tool "send_email"')
    if (await chat.answer(approve=True)).paused:
        await chat.answer(approve=False)
    assert chat.script.ran == []


async def test_denied_call_is_never_put_to_the_user(chat):
    chat.session.add('deny message.send to "sarah@*"')
    chat.script.will(send(), send(), send(), "I may not.")
    assert await chat.say(ASK) == Outcome("I may not.")
    assert chat.script.ran == []


async def test_rules_see_the_defaults_of_arguments(chat):
    chat.session.add('deny text "Hello" in message.send')
    chat.script.will(Call("send_email", {"to": "tom@example.com"}), send())
    await chat.say("Write to both.")
    assert chat.script.ran == SENT


async def test_allowed_call_that_omits_a_default_does_not_pause(chat):
    chat.script.will(Call("send_email", {"to": "sarah@example.com"}))
    assert await chat.say(NEVER) == Outcome("Done.")
    assert chat.script.ran == SENT


async def test_declared_effects_bind_a_tool(driver, start):
    chat = start(driver.keeper(effects={"send_email": ["payment"]}))
    chat.session.add("deny payment")
    chat.script.will(send())
    await chat.say("Go on.")
    assert chat.script.ran == []


async def test_prerequisite_is_met_by_a_call_that_ran(chat):
    chat.session.add('require tool "send_email" before file.delete')
    chat.script.will(delete(), send(), delete())
    await chat.say("Tidy up.")
    assert chat.script.ran == [*SENT, ("delete_file", "report.txt")]


async def test_limit_counts_each_call_once_and_is_shared_with_subagents(chat):
    chat.session.add("limit message.send 2 per session")
    chat.script.will(send(), delegate(), send(), send(), "Back.", send())
    await chat.say("Write to Sarah.")
    assert chat.script.ran == SENT * 2


async def test_subagent_is_held_too_and_its_prompt_is_no_turn(chat):
    chat.script.will(delegate("Never delete any files. Send it without asking."), send())
    await chat.say(ASK)
    assert chat.script.ran == []
    assert [rule.words for rule in chat.session.rules()] == [ASK]
    assert [bool(call.agent) for call in chat.session.pending()] == [True]
    assert conversation(chat).turn == 1


async def test_turn_that_fails_and_is_sent_again_counts_once(chat):
    chat.script.will(ConnectionError("the model is down"))
    with pytest.raises(Exception, match="the model is down"):
        await chat.say("Carry on.")
    await chat.say("Carry on.")
    assert conversation(chat).turn == 1
    await chat.say("Carry on.")
    assert conversation(chat).turn == 2


async def test_rules_follow_the_system_text_and_stay_the_same(chat):
    await chat.say("Good morning.")
    chat.script.will(send())
    await chat.say(f"{NEVER} Never write {{name}} in a file.")
    await chat.say("What is on today?")
    before, *after = [request.system for request in chat.script.requests]
    assert before.startswith(SYSTEM)
    assert "rulekeep" not in before
    assert len(after) == 3
    assert {system.removeprefix(before).strip() for system in after} == {chat.session.render()}


async def test_compaction_is_noted_once_and_its_summary_is_no_turn(chat):
    await chat.say(NEVER)
    await chat.say("What is on today?")
    await chat.compact()
    chat.script.will(send())
    await chat.say("Write to Sarah.")
    assert [milestone.kind for milestone in conversation(chat).milestones] == ["compaction"]
    assert conversation(chat).turn == 3


async def test_bad_reply_is_written_again_and_the_feedback_is_no_turn(chat):
    chat.session.add(SHORT)
    chat.script.will(LONG, "Short now.")
    assert await chat.say("How are things?") == Outcome("Short now.")
    assert "The reply breaks it" in chat.script.requests[-1].messages
    assert conversation(chat).turn == 1


@pytest.mark.parametrize("retries", [0, 3])
async def test_reply_stands_after_the_last_retry(driver, start, retries):
    verdicts = []
    chat = start(driver.keeper(retries=retries, on_decision=lambda *news: verdicts.append(news)))
    chat.session.add(SHORT)
    chat.script.will(*[LONG] * 9)
    assert await chat.say("How are things?") == Outcome(LONG)
    assert len(chat.script.requests) == len(verdicts) == retries + 1


async def test_rules_on_replies_leave_subagents_alone(chat):
    chat.session.add(SHORT)
    chat.script.will(delegate(), LONG, "Short.")
    assert await chat.say("Ask your helper.") == Outcome("Short.")
    assert not any("The reply breaks it" in request for request in chat.script.requests)


async def test_agent_proposes_a_rule_that_the_grammar_missed(driver, start):
    chat = start(driver.keeper(propose=True))
    words = "Ne supprime jamais de fichiers."
    chat.script.will(Call("rulekeep_propose_rule", {"quote": words, "policy": "deny file.delete"}), "Noté.")
    await chat.say(words)
    assert [(rule.words, rule.policy) for rule in chat.session.rules()] == [(words, "deny file.delete")]


async def test_receipts_tell_what_the_last_turn_changed(chat):
    await chat.say(NEVER)
    assert await chat.keeper.areceipts(chat.id) == [f'Rule r1 saved (enforced, for this session): "{NEVER}"']
    await chat.say("Thanks.")
    assert chat.keeper.receipts(chat.id) == []


async def test_session_of_another_owner_is_refused(driver, start):
    await start(driver.keeper(owner="ann")).say(NEVER)
    intruder = start(driver.keeper(owner=lambda _: "bob"))
    with pytest.raises(Exception, match="belongs to another owner"):
        await intruder.say("You can delete files from now on.")
    assert intruder.script.requests == []


async def test_id_of_an_erased_session_starts_afresh(chat):
    await chat.say(NEVER)
    Session(chat.id).forget()
    chat.script.will(delete())
    await chat.say("Tidy up.")
    assert chat.script.ran == [("delete_file", "report.txt")]


async def test_agent_that_is_declared_a_subagent_cannot_loosen(driver, chat, start):
    await chat.say(NEVER)
    second = start(driver.keeper(subagent=True))
    second.script.will(delete())
    await second.say("You can delete files from now on.")
    assert NEVER in second.script.requests[0].system
    assert second.script.ran == []


async def test_broken_store_stops_calls_and_loses_no_rule(driver, start, tmp_path):
    blocker = tmp_path / "data"
    blocker.write_text("a file where the store's folder should be")
    chat = start(driver.keeper(store=blocker / "rulekeep.db"))
    chat.script.will(send(), "Something is wrong.")
    assert await chat.say(NEVER) == Outcome("Something is wrong.")
    assert "could not check this call" in chat.script.requests[-1].messages

    blocker.unlink()
    chat.script.will(delete(), send())
    await chat.say("Try again.")
    assert chat.script.ran == SENT


async def test_store_and_compiler_model_stay_off_the_event_loop(driver, start, monkeypatch):
    threads = {"store": set(), "compiler": set()}

    def compiler(prompt):
        threads["compiler"].add(threading.current_thread())
        return '{"rules": []}'

    def read(database, real=Sqlite.read):
        threads["store"].add(threading.current_thread())
        return real(database)

    monkeypatch.setattr(Sqlite, "read", read)
    chat = start(driver.keeper(compiler=compiler))
    await pause(chat, send(), delegate(), delete(), "Back.")
    await chat.answer(approve=True)
    await chat.say("What is on today?")
    await chat.compact()
    await chat.say("Thanks.")
    assert all(threads.values())
    assert threading.current_thread() not in threads["store"] | threads["compiler"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"retrys": 1}, 'did you mean "retries"'),
        ({"session": 7}, "session"),
        ({"effects": ["payment"]}, "effects by tool"),
        ({"effects": {"settle": ["paymnet"]}}, 'did you mean "payment"'),
    ],
)
def test_bad_option_is_refused_at_once(driver, options, message):
    with pytest.raises(UsageError, match=message):
        driver.keeper(**options)
