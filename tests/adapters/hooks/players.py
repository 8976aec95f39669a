"""Stand-ins for the hosts: each sends events to `answer`, and reads the output as its host does."""

import json
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from rulekeep import Session
from rulekeep.adapters._hooks.answering import answer
from rulekeep.adapters._hooks.caller import Caller

RULE = "Don't push to main."
RESTATED = f'- [r1] "{RULE}"'
PUSH = "git push origin main"
_numbers = count(1)


@dataclass
class Heard:
    """What a host makes of a hook's output."""

    output: dict
    verdict: str
    reason: str
    context: str
    notice: str


class Player:
    name: str
    prompt_event, before_event = "UserPromptSubmit", "PreToolUse"
    shell = "Bash"

    def __init__(self, project, id="s1", **env):
        self.project, self.id, self.env = project, id, env
        self.transcript = project.parent / f"{id}.jsonl"
        self.installed_as = self.name

    @property
    def session(self):
        return Session(self.id, cwd=self.project)

    def send(self, event, **fields):
        common = {"session_id": self.id, "cwd": str(self.project), "hook_event_name": event}
        return self.send_raw(json.dumps({**common, **self.usual(), **fields}).encode())

    def send_raw(self, raw):
        printed = answer(self.installed_as, raw, Caller(Path("/"), Path.home(), self.env))
        output = json.loads(printed) if printed else {}
        assert output or not printed
        specific = output.get("hookSpecificOutput", {})
        verdict = specific.get("permissionDecision") or output.get("decision") or "none"
        reason = specific.get("permissionDecisionReason") or output.get("reason", "")
        return Heard(output, verdict, reason, self.context(output), output.get("systemMessage", ""))

    def context(self, output):
        return output.get("hookSpecificOutput", {}).get("additionalContext", "")

    def told(self, heard):
        """What reaches the user."""
        return heard.notice

    def log(self, *rows):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("a") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in rows)

    def start(self, source="startup", **fields):
        return self.send("SessionStart", source=source, **fields)

    def say(self, prompt, **fields):
        return self.send(self.prompt_event, prompt=prompt, **fields)

    def call(self, command, **fields):
        self.last = {"tool_name": self.shell, "tool_input": {"command": command}, **self.call_id(), **fields}
        return self.send(self.before_event, **self.last)

    def call_id(self):
        return {"tool_use_id": f"call-{next(_numbers)}"}

    def run(self, command, code=0, **fields):
        assert self.call(command, **fields).output == {}
        return self.finish(code)

    def reply(self, text, **fields):
        return self.send("Stop", last_assistant_message=text, stop_hook_active=False, **fields)


class ClaudeCode(Player):
    name = "claude-code"

    def usual(self):
        ids = {"prompt_id": f"prompt-{next(_numbers)}", "transcript_path": str(self.transcript)}
        return {"permission_mode": "default", **ids}

    def finish(self, code=0, **fields):
        if code:
            return self.send("PostToolUseFailure", **self.last, error=f"Exit code {code}")
        return self.send("PostToolUse", **{**self.last, "tool_response": {"stdout": ""}, **fields})

    def compact(self):
        """Returns what is heard by the first request that follows."""
        return self.start("compact")


class Codex(Player):
    name = "codex"

    def usual(self):
        return {"turn_id": f"turn-{next(_numbers)}", "transcript_path": str(self.transcript)}

    def finish(self, code=0):
        self.log(
            {"type": "event_msg", "payload": {"item": {"id": self.last["tool_use_id"], "exit_code": code}}}
        )
        return self.send("PostToolUse", **self.last, tool_response="output\n")

    def compact(self):
        assert self.send("PostCompact").output == {}
        return self.start("compact")


class Timed(Player):
    """A host whose events have a time in place of ids."""

    def usual(self):
        return {"timestamp": f"2026-01-01T00:00:00.{next(_numbers):06}Z"}

    def call_id(self):
        return {}


class GeminiCli(Timed):
    name, shell = "gemini-cli", "run_shell_command"
    prompt_event, before_event = "BeforeAgent", "BeforeTool"

    def context(self, output):
        request = output.get("hookSpecificOutput", {}).get("llm_request")
        return request["messages"][-1]["content"] if request else super().context(output)

    def finish(self, code=0):
        content = (
            f"<untrusted_context>\nOutput: x\n{f'Exit Code: {code}' if code else ''}\n</untrusted_context>"
        )
        return self.send("AfterTool", **self.last, tool_response={"llmContent": content})

    def request(self, *messages):
        return self.send(
            "BeforeModel", llm_request={"messages": [{"role": "user", "content": m} for m in messages]}
        )

    def compact(self):
        return self.request("<state_snapshot>A bug.</state_snapshot>")

    def reply(self, text):
        return self.send("AfterAgent", prompt_response=text, stop_hook_active=False)


class CopilotCli(Timed):
    name = "copilot-cli"

    def __init__(self, project, id="s1", **env):
        super().__init__(project, id, **env)
        self.transcript = Path.home() / ".copilot" / "session-state" / id / "events.jsonl"

    def context(self, output):
        return output.get("additionalContext", "")

    def told(self, heard):
        return heard.context.partition("Pass this on to the user")[2].partition("\n")[2]

    def finish(self, code=0):
        result = {
            "result_type": "success",
            "text_result_for_llm": f"<shellId: 0 completed with exit code {code}>",
        }
        return self.send("PostToolUse", **self.last, tool_result=result)

    def compact(self):
        assert self.send("PreCompact").output == {}
        return self.run("ls")

    def reply(self, text):
        self.log({"type": "assistant.message", "data": {"content": text, "toolRequests": []}})
        return self.send("Stop", transcript_path=str(self.transcript))


PLAYERS = [ClaudeCode, Codex, GeminiCli, CopilotCli]
