"""The real Vibe and OpenClaw. `MORE_HOSTS` names the folder that .ci/more-hosts installs them in."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from tests.adapters.real_hosts.agents import KEY, SUBTASK, Agent
from tests.adapters.real_hosts.scripted_model import Say, Use, usual_kind

PATIENCE_S = 300


def installed():
    assert "MORE_HOSTS" in os.environ, "MORE_HOSTS is not set; run .ci/more-hosts"
    return Path(os.environ["MORE_HOSTS"])


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


class Vibe(Agent):
    name, program = "vibe", "env/bin/vibe"

    def configure(self):
        self.env |= {"SCRIPTED_KEY": KEY, "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
        self.write(
            ".vibe/config.toml",
            f"""
            active_model = "m"
            enable_telemetry = false
            enable_update_checks = false
            enable_auto_update = false
            enable_connectors = false
            experiments.enable = false
            session_logging.generate_titles = false
            models = [{{ name = "m", provider = "scripted", alias = "m", auto_compact_threshold = 50000 }}]
            [[providers]]
            name = "scripted"
            api_base = "{self.model.url}/v1"
            api_key_env_var = "SCRIPTED_KEY"
            """,
        )

    def arguments(self, prompt, history):
        return ["--auto-approve", "--trust", *["--continue"] * bool(history), "-p", prompt]

    def shell(self, command):
        return Use("bash", {"command": command}, tokens=9000)

    def filling(self):
        """Vibe weighs the messages itself, and does not believe a count that is far off."""
        return [Use("write_file", {"path": "long.txt", "content": "word " * 36_000}, tokens=9000)]

    def delegating(self):
        spawn = f'await tools.agents.spawn({{name: "tidy", message: "{SUBTASK}"}})'
        return [Use("run_typescript", {"code": f"async function main() {{ return {spawn}; }}"}, tokens=9000)]


class OpenClaw(Agent):
    """Every start takes seconds, so most turns go through one gateway."""

    name, program = "openclaw", "node_modules/openclaw/openclaw.mjs"

    @staticmethod
    def kind_of(request):
        return "summary" if "<conversation>" in request.text else usual_kind(request)

    def configure(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        switches = (
            "NO_AUTO_UPDATE",
            "OFFLINE",
            "NO_RESPAWN",
            "DISABLE_BONJOUR",
            "SKIP_CHANNELS",
            "SKIP_CRON",
        )
        self.env |= {f"OPENCLAW_{switch}": "1" for switch in switches} | {"DO_NOT_TRACK": "1"}
        self.env["PATH"] = f"{self.modules / 'env/bin'}{os.pathsep}{self.env['PATH']}"
        model = {
            "id": "m",
            "name": "m",
            "contextWindow": 100_000,
            "compat": {"supportsUsageInStreaming": True},
        }
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": KEY, "api": "openai-completions"}
        defaults = {
            "model": {"primary": "scripted/m"},
            "workspace": str(self.project),
            "skipBootstrap": True,
            "heartbeat": {"every": "0m"},
            "compaction": {"mode": "default", "keepRecentTokens": 1, "memoryFlush": {"enabled": False}},
        }
        gateway = {
            "mode": "local",
            "bind": "loopback",
            "port": self.port,
            "auth": {"mode": "token", "token": KEY},
            "controlUi": {"enabled": False},
            "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
        }
        settings = {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "logging": {"file": str(self.home / "openclaw.log")},
            "models": {
                "catalogRefresh": {"enabled": False},
                "providers": {"scripted": {**provider, "models": [model]}},
            },
            "agents": {"defaults": defaults},
            "gateway": gateway,
            "plugins": {"allow": ["memory-core"], "slots": {"memory": "none"}},
        }
        self.write(".openclaw/openclaw.json", settings)

    def arguments(self, prompt, history):
        return ["agent", "--local", "--agent", "main", "--message", prompt]

    @contextmanager
    def gateway(self):
        log = self.home / "gateway.log"
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(
                [self.executable, "gateway", "run"], env=self.env, cwd=self.project, **streams
            )
        try:
            wait_for(lambda: "] ready" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()

    def post(self, session, prompt, *steps):
        """A turn through the gateway's HTTP API. Returns the reply."""
        self.model.play(*steps)
        body = {"model": "openclaw", "messages": [{"role": "user", "content": prompt}]}
        headers = {
            "Authorization": f"Bearer {KEY}",
            "Content-Type": "application/json",
            "x-openclaw-session-key": session,
        }
        request = Request(
            f"http://127.0.0.1:{self.port}/v1/chat/completions", json.dumps(body).encode(), headers
        )
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_S) as response:
            return json.load(response)["choices"][0]["message"]["content"]

    def chat(self, session, prompt):
        """A chat message. It does not wait for the turn."""
        message = {"sessionKey": session, "message": prompt, "idempotencyKey": os.urandom(8).hex()}
        self.run(
            self.executable,
            "gateway",
            "call",
            "chat.send",
            "--timeout",
            "100000",
            "--params",
            json.dumps(message),
        )

    def shell(self, command):
        return Use("exec", {"command": command, "yieldMs": 120_000})

    def filling(self):
        return [Say("Done.", tokens=99_000)]

    def delegating(self):
        return [Use("tool_call", {"id": "sessions_spawn", "args": {"task": SUBTASK}})]
