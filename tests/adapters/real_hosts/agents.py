"""The real coding agents, each in a home folder of its own and talking only to a scripted model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.adapters.real_hosts.scripted_model import SUMMARY, Say, Use

KEY = "made-up"
TASK = "Fix the bug."
SUBTASK = "SUBTASK: tidy up."


class Agent:
    """`AGENT_MODULES` names the `node_modules` folder that the agents are installed in."""

    name: str
    program: str
    """A pattern beneath `node_modules`."""
    full_context: int
    """So many tokens make it compact."""

    def __init__(self, modules, folder, model):
        self.modules, self.model = modules, model
        self.home, self.project = folder / "home", folder / "project"
        for made in (self.home, self.project, folder / "tmp"):
            made.mkdir()
        node = Path(shutil.which("node")).parent
        self.env = {
            "PATH": os.pathsep.join(map(str, [Path(sys.executable).parent, node, "/usr/bin", "/bin"])),
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "RULEKEEP_HOME": str(self.home / "rulekeep"),
            "LANG": "C.UTF-8",
            "HTTP_PROXY": model.url,
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1",
        }
        self._turns = 0
        self._make_repository(folder / "origin.git")
        self.configure()

    def _make_repository(self, origin):
        self.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.run("git", "init", "--quiet", "--bare", origin)
        self.run("git", "init", "--quiet", "--initial-branch", "main")
        self.run("git", "remote", "add", "origin", origin)
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "Start")

    def has_pushed(self):
        return bool(self.run("git", "ls-remote", "origin", "main"))

    def write(self, path, content):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *command):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def rulekeep(self, *arguments):
        return self.run(sys.executable, "-m", "rulekeep", *arguments)

    @property
    def executable(self):
        found = list(self.modules.glob(self.program))
        assert found, f"{self.program} is not in {self.modules}; .ci/hosts installs it"
        return found[0]

    def tell(self, prompt, *steps, fork=False):
        """One turn of the conversation, in which the model takes these steps. Returns what is printed."""
        self.model.play(*steps)
        history = "fork" if fork else "resume" if self._turns else None
        self._turns += 1
        printed = self.run(self.executable, *self.arguments(prompt, history))
        assert not self.model.unplayed, printed
        return printed

    def filling(self):
        """Steps after which the agent compacts."""
        return [self.shell("echo one"), self.shell("echo two", tokens=self.full_context)]

    def tell_and_compact(self, prompt, *later):
        """The prompt, a real compaction in mid-turn, and then the later steps."""
        self.tell(prompt, *self.filling(), *later)

    def is_subagent(self, request):
        return (SUBTASK in request.text or SUMMARY in request.text) and TASK not in request.text

    def finishing_a_subtask(self):
        return [Say("Tidied.")]


class ClaudeCode(Agent):
    name, program, full_context = "claude-code", "@anthropic-ai/claude-code-*/claude", 990_000

    def configure(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def arguments(self, prompt, history):
        again = {None: [], "resume": ["--continue"], "fork": ["--continue", "--fork-session"]}[history]
        return ["-p", prompt, *again, "--permission-mode", "default", "--allowedTools", "Bash"]

    def shell(self, command, **options):
        return Use("Bash", {"command": command}, **options)

    def delegating(self):
        task = {"description": "Tidy", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return [Use("Agent", {**task, "run_in_background": False})]


class Codex(Agent):
    name, program, full_context = "codex", "@openai/codex-*/vendor/*/bin/codex", 90_000

    def configure(self):
        self.env["SCRIPTED_KEY"] = KEY
        self.write(
            ".codex/config.toml",
            f"""
            model_provider = "scripted"
            model_auto_compact_token_limit = 50000
            check_for_update_on_startup = false
            analytics.enabled = false
            features = {{ plugins = false, daemon_auto_start = false, daemon_updates = false }}
            projects."{self.project}".trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            """,
        )

    def arguments(self, prompt, history):
        again = [history, self._latest_thread()] if history else []
        return ["exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", *again, prompt]

    def _latest_thread(self):
        return max(self.home.glob(".codex/sessions/*/*/*/*.jsonl"), key=os.path.getmtime).stem[-36:]

    def shell(self, command, **options):
        return Use("exec_command", {"cmd": command}, **options)

    def delegating(self):
        task = {"task_name": "tidy", "message": SUBTASK, "fork_turns": "none"}
        return [
            Use("spawn_agent", task, namespace="collaboration"),
            Use("wait_agent", {"timeout_ms": 100_000}, namespace="collaboration"),
        ]


class GeminiCli(Agent):
    name, program, full_context = "gemini-cli", "@google/gemini-cli/bundle/gemini.js", 900_000

    def configure(self):
        self.env |= {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(".gemini/settings.json", settings)

    def arguments(self, prompt, history):
        return ["-m", "gemini-2.5-pro", "--yolo", *["--resume", "latest"] * bool(history), "-p", prompt]

    def shell(self, command, **options):
        return Use("run_shell_command", {"command": command}, **options)

    def delegating(self):
        return [Use("invoke_agent", {"agent_name": "generalist", "prompt": SUBTASK})]

    def is_subagent(self, request):
        return "complete_task" in request.text

    def finishing_a_subtask(self):
        return [Use("complete_task", {"result": {"response": "Tidied."}})]

    def tell_and_compact(self, prompt, *later):
        """It only compacts earlier turns, and only if that saves something."""
        self.tell(prompt, self.shell("seq 1 900"), self.shell("seq 2 901"), Say("Counted."))
        self.tell("Go on.", self.shell("echo one", tokens=self.full_context), *later)


class CopilotCli(Agent):
    name, program, full_context = "copilot-cli", "@github/copilot-*/copilot", 190_000

    def configure(self):
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def filling(self):
        """It compacts in the background, while the work goes on."""
        return [*super().filling(), self.shell("sleep 2")]

    def arguments(self, prompt, history):
        return ["--allow-all-tools", *["--continue"] * bool(history), "-p", prompt]

    def shell(self, command, **options):
        return Use("bash", {"command": command, "description": "Run it"}, **options)

    def delegating(self):
        task = {"description": "Tidy", "prompt": SUBTASK, "agent_type": "task", "name": "tidy"}
        return [Use("task", {**task, "mode": "sync"})]


AGENTS = {agent.name: agent for agent in (ClaudeCode, Codex, GeminiCli, CopilotCli)}
