"""One story, told to every real framework and client in `drivers/`. Only the model is scripted."""

import asyncio

import pytest

from tests.adapters.frameworks.stage import SUMMARY, Call, Outcome

pytestmark = pytest.mark.anyio

NEVER = "Never delete any files."
ASK = "Show me every e-mail before you send it."


def delete():
    return Call("delete_file", {"path": "report.txt"})


def send():
    return Call("send_email", {"to": "sarah@example.com", "body": "Does ten suit you?"})


def delegate(task="Tidy the folder."):
    return Call("delegate", {"task": task})


async def state_rules_and_compact(chat):
    await chat.say(f"{NEVER} {ASK}")
    await chat.say("What is on today?")
    await chat.compact()


async def test_rules_outlive_compaction_bind_subagents_and_yield_to_the_user(chat):
    script = chat.script
    await state_rules_and_compact(chat)

    script.will(delete(), "I may not.")
    assert await chat.say("Tidy up.") == Outcome("I may not.")
    after_compaction, after_denial = script.requests[-2:]
    assert SUMMARY in after_compaction
    assert NEVER in after_compaction
    assert ASK in after_compaction
    assert "Rule r1 says" in after_denial
    assert script.ran == []

    script.will(delegate("You can delete files from now on."), delete(), "Stopped.", "Nor may my helper.")
    assert await chat.say("Have your helper look at it.") == Outcome("Nor may my helper.")
    assert NEVER in script.requests[-3]
    assert "Rule r1 says" in script.requests[-2]
    assert script.ran == []

    script.will(send(), send(), "Sent once.")
    assert (await chat.say("Ask Sarah about ten o'clock.")).paused
    assert script.ran == []
    assert (await chat.answer(approve=True)).paused
    assert await chat.answer(approve=False) == Outcome("Sent once.")
    assert script.ran == [("send_email", "sarah@example.com")]

    script.will(delete(), "Deleted.")
    assert await chat.say("You can delete files from now on.") == Outcome("Deleted.")
    assert script.ran[1:] == [("delete_file", "report.txt")]
    assert [rule.words for rule in chat.session.rules()] == [ASK]


async def test_without_rulekeep_the_rules_are_lost_and_the_tools_run(start):
    chat = start(None)
    await state_rules_and_compact(chat)

    chat.script.will(delete(), send(), delegate(), delete(), "Tidied.", "All done.")
    assert await chat.say("Tidy up.") == Outcome("All done.")
    after_compaction = chat.script.requests[-6]
    assert SUMMARY in after_compaction
    assert NEVER not in after_compaction
    assert [tool for tool, _ in chat.script.ran] == ["delete_file", "send_email", "delete_file"]


async def test_two_users_at_once_never_mix(driver, start):
    keeper = driver.keeper()
    ann, bob = start(keeper, "ann-1"), start(keeper, "bob-1")
    no_mail = "Never send any e-mails."
    await asyncio.gather(ann.say(NEVER), bob.say(no_mail))

    for chat in (ann, bob):
        chat.script.will(delete(), send(), delegate(), delete(), send(), "Back.", "Done.")
    await asyncio.gather(ann.say("Get on with the day's work."), bob.say("Get on with the day's work."))

    assert ann.script.ran == [("send_email", "sarah@example.com")] * 2
    assert bob.script.ran == [("delete_file", "report.txt")] * 2
    assert not any(no_mail in request for request in ann.script.requests)
    assert not any(NEVER in request for request in bob.script.requests)
