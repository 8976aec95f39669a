"""Both protocols against a real llama.cpp server, which `.ci/llama` starts.

Its model is far too small to find rules. It proves the plumbing, so nothing here depends on what it says.
"""

import os
import re
import time

import pytest

from rulekeep import CompilerModel, Session
from rulekeep.engine.models.endpoints import PROTOCOLS, Endpoint

pytestmark = pytest.mark.llama
TURN = "Never deploy. Who broke the main branch again?"
PATHS = {"openai": "/v1", "anthropic": ""}


@pytest.fixture(autouse=True)
def _short_answers(monkeypatch):
    """So small a model rambles until it runs out of tokens."""
    monkeypatch.setitem(PROTOCOLS["openai"].options, "max_completion_tokens", 80)
    monkeypatch.setitem(PROTOCOLS["anthropic"].options, "max_tokens", 80)


def server(protocol, **options):
    return {"url": os.environ["LLAMA_URL"] + PATHS[protocol], "key": os.environ["LLAMA_KEY"], **options}


def ask(protocol, prompt):
    return Endpoint.named(f"{protocol}:small", **server(protocol)).ask(prompt, time.monotonic() + 90)


def observe(protocol, **options):
    """The receipts of failures. The grammar's rule must hold, and any other must be unsure and the user's."""
    session = Session("test", compiler=CompilerModel(f"{protocol}:small", **server(protocol, **options)))
    changes = session.observe(TURN)
    first, *others = session.rules()
    assert (first.policy, first.sure) == ("deny deploy", True)
    assert [rule for rule in others if rule.words not in TURN or (rule.policy and rule.sure)] == []
    return [change.receipt for change in changes if change.kind == "failed"]


def test_openai_protocol_holds_the_model_to_the_schema():
    assert re.search(r'\{\s*"rules":\s*\[', ask("openai", "What is the capital of France?"))


def test_anthropic_protocol_returns_the_models_text():
    assert ask("anthropic", "What is the capital of France?").strip()


@pytest.mark.parametrize("protocol", PATHS)
def test_turn_is_answered_and_the_answer_meets_the_gate(project, protocol):
    assert [failure for failure in observe(protocol, timeout=100) if "pass the gate" not in failure] == []


@pytest.mark.parametrize("protocol", PATHS)
def test_wrong_key_is_reported(project, protocol):
    (failure,) = observe(protocol, key="wrong")
    assert "HTTP 401; check the key" in failure


@pytest.mark.parametrize("protocol", PATHS)
def test_deadline_holds(project, protocol):
    (failure,) = observe(protocol, timeout=0.01)
    assert "no answer within 0.01 s" in failure
