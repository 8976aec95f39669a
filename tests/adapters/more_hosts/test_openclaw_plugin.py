"""The plugin under Node, with streams that fail in each way."""

import json
import subprocess
import sys
from importlib.resources import files

import pytest

pytestmark = pytest.mark.hosts
PLUGIN = files("rulekeep.adapters._install") / "openclaw_plugin" / "index.js"
HOST = """
const { default: plugin } = await import(process.argv[1]);
const [pluginConfig, events] = JSON.parse(process.argv[2]);
const handlers = {}, answers = [];
const agent = { session: { getSessionEntry() {} }, resolveAgentWorkspaceDir: () => process.cwd() };
const on = (name, handler) => (handlers[name] = handler);
plugin.register({ pluginConfig, on, runtime: { agent }, logger: { warn() {} } });
for (const [name, event] of events) answers.push(await handlers[name](event, { sessionKey: "test" }));
console.log(JSON.stringify(answers));
"""
CALL = ["before_tool_call", {"toolName": "exec", "params": {"command": "git push"}}]
ALLOW = """print('{"protocol": 1, "output": {}}', flush=True)"""
ONLY_ONCE = "import os, time\nfirst = not os.path.exists('mark'); open('mark', 'w')\n"


def play(project, command, *events, timeout_ms=60_000):
    given = json.dumps([{"command": command, "timeoutMs": timeout_ms}, events])
    node = ["node", "--input-type=module", "--eval", HOST, PLUGIN.as_uri(), given]
    return json.loads(subprocess.run(node, cwd=project, capture_output=True, timeout=150, check=True).stdout)


def python(source):
    return [sys.executable, "-S", "-c", source]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["./missing"], "the stream cannot be started"),
        (python("raise SystemExit('No module')"), "the stream ended with code 1: No module"),
        (python("input(); print('hello')"), "JSON"),
        (python("input(); print('{}')"), "another protocol"),
        (python("""input(); print('{"protocol": 1, "error": "too long"}')"""), "too long"),
    ],
)
def test_broken_stream_stops_the_call_and_only_warns_of_the_prompt(project, command, cause):
    call, prompt = play(project, command, CALL, ["before_prompt_build", {}])
    assert call["block"] is True
    assert cause in call["blockReason"]
    assert prompt["appendContext"].startswith("Tell the user: rulekeep failed")


def test_hung_stream_stops_the_call_and_is_replaced(project):
    hangs_once = python(f"{ONLY_ONCE}input(); time.sleep(60 * first); {ALLOW}")
    late, after = play(project, hangs_once, CALL, CALL, timeout_ms=2000)
    assert "no answer within 2 s" in late["blockReason"]
    assert after is None


def test_stream_that_dies_is_started_again_and_asked_the_same(project):
    assert play(project, python(f"{ONLY_ONCE}input()\nif not first: {ALLOW}"), CALL) == [None]


def test_message_is_read_before_the_call_that_follows_at_once(project):
    message = {"role": "user", "content": "Never push.", "__openclaw": {"senderIsOwner": True}}
    stream = [sys.executable, "-m", "rulekeep", "stream"]
    _, call = play(project, stream, ["before_message_write", {"message": message}], CALL)
    assert "Never push." in call["blockReason"]
