"""The Claude Agent SDK, running the Claude Code that it bundles against a scripted model on loopback."""

import json
import os
import tempfile
import uuid
from dataclasses import replace
from pathlib import Path

import claude_agent_sdk as sdk

from rulekeep.adapters.claude_agent_sdk import RulekeepHooks
from tests.adapters.frameworks import stage
from tests.adapters.frameworks.stage import SUMMARY, SYSTEM, Outcome
from tests.adapters.real_hosts.scripted_model import Say, ScriptedModel, Use

keeper = RulekeepHooks
TOOLS = {"send_email": {"to": str, "body": str}, "delete_file": {"path": str}}


class Model(ScriptedModel):
    """Takes its steps from the scenario's script. A `Use` or a `Say` there is played as it is."""

    def __init__(self, script):
        super().__init__()
        self._script = script

    def _next_step(self, request):
        if request.kind != "turn":
            return Say(f"<summary>{SUMMARY}</summary>")
        system, messages = (replace(request, body=request.body[part]).text for part in ("system", "messages"))
        step = self._script.next(system, messages)
        if not isinstance(step, stage.Call):
            return Say(step) if isinstance(step, str) else step
        if step.tool == "delegate":
            task = {"description": "Help", "prompt": step.args["task"], "subagent_type": "general-purpose"}
            return Use("Agent", {**task, "run_in_background": False})
        return Use(f"mcp__office__{step.tool}", step.args)


def as_tool(function, schema):
    @sdk.tool(function.__name__, function.__doc__, schema)
    async def call(arguments):
        return {"content": [{"type": "text", "text": function(**arguments)}]}

    return call


def environment(url, home):
    """The SDK passes on every variable of this process, so each is emptied first."""
    return dict.fromkeys(os.environ, "") | {
        "PATH": "/usr/bin:/bin",
        "HOME": home,
        "TMPDIR": home,
        "CLAUDE_CONFIG_DIR": str(Path(home, "claude")),
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "made-up",
        "HTTP_PROXY": url,
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1",
        "CLAUDE_CODE_ENTRYPOINT": "sdk-py",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


class Chat(stage.Chat):
    """Each turn is a Claude Code process of its own, which resumes the one before."""

    def __init__(self, keeper, id):
        super().__init__(keeper, str(uuid.uuid5(uuid.NAMESPACE_OID, id)))
        self.model = Model(self.script).__enter__()
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.result = None
        self._deferred = None
        tools = [as_tool(getattr(self.script, name), schema) for name, schema in TOOLS.items()]
        self.options = sdk.ClaudeAgentOptions(
            system_prompt=SYSTEM,
            tools=["Agent"],
            mcp_servers={"office": sdk.create_sdk_mcp_server("office", tools=tools)},
            allowed_tools=["Agent", "mcp__office"],
            permission_mode="default",
            setting_sources=[],
            session_id=self.id,
            env=environment(self.model.url, self._home.name),
        )

    def client(self, approve=None):
        return sdk.ClaudeSDKClient(
            self.keeper.attach(self.options, approve=approve) if self.keeper else self.options
        )

    async def turn(self, client, text=None):
        if text is not None:
            await client.query(text)
        *_, self.result = [message async for message in client.receive_response()]
        self.options = replace(self.options, session_id=None, resume=self.result.session_id)
        self._deferred = self.result.deferred_tool_use and self.result.deferred_tool_use.id
        return Outcome(self.result.result or "", paused=self._deferred is not None)

    async def say(self, text):
        async with self.client() as client:
            return await self.turn(client, text)

    async def answer(self, approve):
        async with self.client({self._deferred: approve}) as client:
            return await self.turn(client)

    async def compact(self):
        await self.say("/compact")

    async def dump(self):
        return json.dumps([self._deferred, self.options.env["CLAUDE_CONFIG_DIR"], str(Path.cwd())]).encode()

    async def restore(self, dumped):
        self._deferred, self.options.env["CLAUDE_CONFIG_DIR"], cwd = json.loads(dumped)
        self.options = replace(self.options, session_id=None, resume=self.id, cwd=cwd)

    async def close(self):
        self.model.__exit__()
        self._home.cleanup()
