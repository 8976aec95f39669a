import asyncio
import inspect
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import rulekeep
from rulekeep import ApprovalRequired, Denied, Session, guard

METHODS = [
    name
    for name, method in inspect.getmembers(Session, inspect.isfunction)
    if not (name.startswith("_") or inspect.iscoroutinefunction(method))
]


def test_public_contract(project):
    session = Session("support-42")
    assert [change.kind for change in session.observe("Show me every e-mail before you send it.")] == [
        "added"
    ]

    @session.guard
    def send_email(to: str, subject: str, body: str) -> str:
        return "sent"

    @guard
    async def read_file(path: str) -> str:
        return "read"

    mail = ("sarah@example.com", "Thursday", "Does ten suit you?")
    with pytest.raises(ApprovalRequired) as held:
        send_email(*mail)
    session.approve(held.value.id)
    assert send_email(*mail) == "sent"
    with pytest.raises(ApprovalRequired):
        send_email(*mail)

    assert session.check("Bash", {"command": "git push"}).verdict == "allow"
    assert session.explain("Bash", {"command": "git push"}).effects
    assert session.check_reply("Done.").verdict == "allow"
    assert "Show me every e-mail before you send it." in session.render()
    session.add('deny file.read path "secrets/**"')
    with session, pytest.raises(Denied):
        asyncio.run(read_file("secrets/key.pem"))
    session.revoke("r1")
    assert [(rule.id, rule.words) for rule in session.rules()] == [("r2", 'deny file.read path "secrets/**"')]


@pytest.mark.parametrize("name", METHODS)
def test_async_form_runs_its_method_off_the_event_loop(name):
    def spy(self, *args, **kwargs):
        return args, kwargs, threading.current_thread() is threading.main_thread()

    session = object.__new__(type("Spied", (Session,), {name: spy}))
    form = getattr(Session, f"a{name}")
    assert inspect.signature(form) == inspect.signature(getattr(Session, name))
    assert asyncio.run(form(session, 1, key=2)) == ((1,), {"key": 2}, False)


def test_async_forms_work_on_the_store(session):
    async def converse():
        await session.aadd("ask git.push")
        await session.aapprove((await session.acheck("Bash", {"command": "git push"})).approval)
        return await asyncio.gather(*(session.acheck("Bash", {"command": "git push"}) for _ in range(3)))

    assert sorted(decision.verdict for decision in asyncio.run(converse())) == ["allow", "ask", "ask"]


def test_every_public_name_resolves_and_no_other():
    assert [name for name in dir(rulekeep) if getattr(rulekeep, name)] == sorted(rulekeep.__all__)
    assert not hasattr(rulekeep, "BaseSession")


def test_importing_the_package_imports_nothing_else():
    code = "import sys; before = set(sys.modules); import rulekeep; print(*set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["rulekeep"]


def test_guards_and_async_forms_keep_their_static_types():
    usage = Path(__file__).with_name("typed_usage.py")
    no_cache = f"--cache-dir={os.devnull}"  # Two runs that share one collide, and CI runs mypy meanwhile.
    command = [sys.executable, "-m", "mypy", no_cache, "--follow-imports=silent", usage]
    checked = subprocess.run(command, cwd=usage.parents[2], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr
