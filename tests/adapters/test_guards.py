import asyncio
import functools
import inspect
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest
from pydantic import BaseModel

from rulekeep import ApprovalRequired, Denied, Session, UsageError, guard

ANN, EVE = "ann@example.com", "eve@example.org"


def plain(to: str, body: str = "Hi") -> str:
    """Send a mail."""
    if body == "fail":
        raise ConnectionError
    return f"sent to {to}"


async def coroutine(to: str, body: str = "Hi") -> str:
    return plain(to, body)


def generator(to: str, body: str = "Hi"):
    yield plain(to, body)


async def async_generator(to: str, body: str = "Hi"):
    yield plain(to, body)


@functools.wraps(coroutine)
def coroutine_behind_a_decorator(*args, **kwargs):
    return coroutine(*args, **kwargs)


class Mailer:
    async def __call__(self, to: str, body: str = "Hi") -> str:
        return plain(to, body)


every_kind = pytest.mark.parametrize(
    "function", [plain, coroutine, generator, async_generator, coroutine_behind_a_decorator, Mailer()]
)


def finish(outcome):
    """The one result of a call, whatever kind of function it was."""

    async def items():
        return [item async for item in outcome]

    if inspect.isasyncgen(outcome):
        (outcome,) = asyncio.run(items())
    elif inspect.isgenerator(outcome):
        (outcome,) = outcome
    return asyncio.run(outcome) if inspect.iscoroutine(outcome) else outcome


@every_kind
def test_function_runs_only_when_the_rules_allow(session, function):
    send = session.guard(function, name="send_email")
    session.add(f'deny message.send to "{EVE}"')
    assert finish(send(ANN)) == f"sent to {ANN}"
    with pytest.raises(Denied) as denied:
        finish(send(body="fail", to=EVE))
    stop = denied.value
    assert (stop.tool, stop.arguments, stop.rules) == ("send_email", {"to": EVE, "body": "fail"}, ("r1",))
    assert str(stop) == stop.reason == session.explain("send_email", stop.arguments).reason


@every_kind
def test_reason_can_be_returned_instead(session, function):
    session.add("deny message.send")
    send = session.guard(name="send_email", return_reason=True)(function)
    assert finish(send(EVE)).startswith("Rule r1 says: `deny message.send`")


@every_kind
def test_only_a_run_that_succeeds_meets_a_prerequisite(session, function):
    send = session.guard(function, name="send_email")
    session.add("require message.send before reply once")
    with pytest.raises(ConnectionError):
        finish(send(ANN, "fail"))
    assert session.check_reply("Done.").verdict == "deny"
    finish(send(ANN))
    assert session.check_reply("Done.").verdict == "allow"


@pytest.mark.parametrize("function", [plain, coroutine, generator, async_generator])
def test_guarded_function_looks_like_the_original(function):
    def looks(f):
        kinds = inspect.iscoroutinefunction(f), inspect.isgeneratorfunction(f), inspect.isasyncgenfunction(f)
        return f.__name__, f.__doc__, f.__annotations__, inspect.signature(f), kinds

    assert looks(guard(function)) == looks(function)


def test_methods_are_guarded_without_their_instance(session):
    class Tools:
        @session.guard
        def read_file(self, path): ...

        @session.guard
        @classmethod
        def write_file(cls, path): ...

        @staticmethod
        @session.guard
        def delete_file(path): ...

    session.add('deny file.access path "keys/**"')
    for method in (Tools().read_file, Tools.write_file, Tools.delete_file):
        method("notes.txt")
        with pytest.raises(Denied) as denied:
            method(Path("keys/a"))
        assert denied.value.arguments == {"path": Path("keys/a")}


def test_approved_call_runs_once_however_its_arguments_are_passed(session):
    send = session.guard(plain, effects=["message.send"])
    session.add("ask message.send")
    with pytest.raises(ApprovalRequired) as held:
        send(ANN)
    session.approve(pickle.loads(pickle.dumps(held.value)).id)
    assert send(body="Hi", to=ANN) == f"sent to {ANN}"
    with pytest.raises(ApprovalRequired):
        send(ANN)


@dataclass
class Letter:
    to: str


class Email(BaseModel):
    to: str


class Note(NamedTuple):
    to: str


@pytest.mark.parametrize("kind", [Letter, Email, Note])
def test_rules_see_inside_structured_arguments(session, kind):
    send = session.guard(lambda message: "sent", name="send_email")
    session.add(f'deny message.send to "{EVE}"')
    assert send(kind(to=ANN)) == "sent"
    with pytest.raises(Denied):
        send(kind(to=EVE))


def test_rules_see_keyword_and_partial_arguments(session):
    def send_email(to, **options): ...

    session.add(f'deny message.send to "{EVE}"')
    with pytest.raises(Denied):
        session.guard(send_email)(ANN, cc=EVE)
    with pytest.raises(Denied):
        session.guard(functools.partial(send_email, EVE))()


def test_malformed_call_spends_nothing(session):
    send = session.guard(plain, name="send_email")
    session.add("limit message.send 1 per session")
    with pytest.raises(TypeError):
        send()
    assert send(ANN) == f"sent to {ANN}"


def test_generators_pass_values_and_errors_through(session):
    @session.guard
    def echo():
        return (yield "ready")

    @session.guard
    async def async_echo():
        try:
            yield (yield "ready")
        except KeyError:
            yield "caught"

    async def talk(stream):
        said = [await anext(stream), await stream.asend("hello"), await stream.athrow(KeyError())]
        await stream.aclose()
        return said

    next(running := echo())
    with pytest.raises(StopIteration, match="hello"):
        running.send("hello")
    assert asyncio.run(talk(async_echo())) == ["ready", "hello", "caught"]


async def only_ann(held):
    return held.arguments["to"] == ANN


@pytest.mark.parametrize(
    ("function", "approver"),
    [
        (plain, lambda held: held.arguments["to"] == ANN),
        (coroutine, lambda held: held.arguments["to"] == ANN),
        (coroutine, only_ann),
    ],
)
def test_approver_answers_held_calls(function, approver):
    session = Session("s", approver=approver)
    session.add("ask message.send")
    send = session.guard(function, name="send_email")
    assert finish(send(ANN)) == f"sent to {ANN}"
    with pytest.raises(Denied, match="The user refused this call"):
        finish(send(EVE))
    assert [call.status for call in session.stopped()] == ["approved", "rejected"]


def test_approver_is_not_asked_about_a_denied_call():
    session = Session("s", approver=pytest.fail)
    session.add("deny message.send")
    with pytest.raises(Denied):
        session.guard(plain, name="send_email")(ANN)


def test_identical_calls_that_are_each_approved_all_run():
    all_held = threading.Barrier(4)
    session = Session("s", approver=lambda held: all_held.wait(30) >= 0)
    session.add("ask message.send")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(session.guard(plain, name="send_email"), [ANN] * 4)) == [f"sent to {ANN}"] * 4


@pytest.mark.parametrize(
    ("approver", "message"),
    [
        (lambda held: "no", "the approver returned 'no'; return True or False"),
        (only_ann, "approver is async"),
    ],
)
def test_unclear_answer_approves_nothing(approver, message):
    session = Session("s", approver=approver)
    session.add("ask message.send")
    with pytest.raises(UsageError, match=message):
        session.guard(plain, name="send_email")(ANN)
    assert len(session.pending()) == 1


@pytest.fixture
def strict(project):
    session = Session("strict")
    session.add("deny message.send")
    return session


def test_context_bound_guard_uses_the_innermost_session_and_needs_one(session, strict):
    send = guard(plain, name="send_email", return_reason=True)
    with strict:
        with session:
            assert send(ANN) == f"sent to {ANN}"
        assert send(ANN).startswith("Rule r1")
    with pytest.raises(UsageError, match="called with no session, so it did not run"):
        send(ANN)


def test_thread_has_the_session_only_if_it_is_given_the_context(strict):
    send = guard(plain, name="send_email")
    with strict, ThreadPoolExecutor(1) as pool:
        assert type(pool.submit(send, ANN).exception()) is UsageError
        assert type(pool.submit(copy_context().run, send, ANN).exception()) is Denied


def test_concurrent_tasks_keep_their_own_sessions(session, strict):
    send = guard(coroutine, name="send_email", return_reason=True)

    async def request(own, both_inside):
        async with own:
            await both_inside.wait()
            return (await asyncio.create_task(send(ANN)))[:7]

    async def serve():
        both_inside = asyncio.Barrier(2)
        return await asyncio.gather(request(session, both_inside), request(strict, both_inside))

    assert asyncio.run(serve()) == ["sent to", "Rule r1"]


def test_store_that_fails_during_a_run_does_not_hide_its_result(session, store, caplog):
    tidy = session.guard(lambda: store.unlink() or "done", name="tidy")
    assert (tidy(), "was not recorded" in caplog.text) == ("done", True)
    with pytest.raises(Denied, match="was deleted"):
        tidy()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: guard("message.send"), "pass options by name"),
        (lambda: guard(effects=["mesage.send"]), 'did you mean "message.send"'),
        (lambda: guard(name=""), "name='' is not a name"),
        (lambda: guard(max), "max has no signature"),
    ],
)
def test_bad_decoration_fails_at_once(mistake, message):
    with pytest.raises(UsageError, match=message):
        mistake()
