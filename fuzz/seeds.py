"""Well-formed inputs, from the manual, the tests and the labelled conversations."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from evaluation.cases import CASES, Json, load
from rulekeep.adapters._hooks import hosts
from rulekeep.engine.analysis.programs.catalogue import shipped_entries
from tests.adapters.audit import writers

NEXT_TURN = "\n§\n"
AGENT = "Agent: "
_DOCS = Path(__file__).parents[1] / "docs"
_DIFF = """\
diff --git a/src/a.py b/src/b.py
new mode 100755
rename from src/a.py
rename to src/b.py
--- a/src/a.py\t2026-01-01
+++ b/src/b.py
@@ -1,2 +1,2 @@
 kept
-old
+new
diff --git "a/my key.pem" "b/my key.pem"
deleted file mode 100644
--- "a/my key.pem"
+++ /dev/null
@@ -1 +0,0 @@
-gone
"""


def _cases() -> Iterator[Json]:
    return (case for file in sorted(CASES.rglob("*.jsonl")) for case in load(file))


def _arguments() -> Iterator[tuple[str, str]]:
    calls = (step["args"] for case in _cases() for step in case["steps"] if "call" in step)
    return ((name, value) for args in calls for name, value in args.items() if isinstance(value, str))


def rules() -> Iterator[str]:
    page = (_DOCS / "rule-language.md").read_text(encoding="utf-8")
    yield from re.findall(r"^(?:deny|ask|reply|require|limit|halt|remind)\b.*", page, re.MULTILINE)
    yield from (f"halt {scope}" for scope in re.findall(r"`((?:for|until) .*?)`", page))


def conversations() -> Iterator[str]:
    for case in _cases():
        spoken = (step for step in case["steps"] if "user" in step or "assistant" in step)
        yield NEXT_TURN.join(step["user"] if "user" in step else AGENT + step["assistant"] for step in spoken)


def commands() -> Iterator[str]:
    yield from (value for name, value in _arguments() if name in ("command", "cmd"))
    yield from (example.partition(" => ")[0] for entry in shipped_entries() for example in entry.examples)


def patches() -> Iterator[str]:
    yield _DIFF
    yield from (value for _, value in _arguments() if value.startswith("*** Begin Patch"))


def transcripts() -> Iterator[str]:
    for writer in (*writers.HOSTS, writers.openai_chat, writers.openai_responses, writers.anthropic):
        for end in (2, 5, None):
            rows = writer(writers.STORY[:end], Path("/srv/app"))
            yield from (json.dumps(rows), json.dumps({"messages": rows}), "\n".join(map(json.dumps, rows)))


def events() -> Iterator[str]:
    documented = re.findall(r"^> (.*)", (_DOCS / "stream.md").read_text(encoding="utf-8"), re.MULTILINE)
    yield from ("\n".join(documented[:end]) for end in range(1, len(documented) + 1))
    call = {"id": 7, "tool": "pay", "args": {"amount": 5}, "effects": ["payment"], "annotations": {"a": True}}
    hook = {
        "hook_event_name": "PreToolUse",
        "session_id": "s",
        "tool_name": "Bash",
        "tool_input": {"command": "git push"},
    }
    for event in (
        {"event": "call", "agent": "helper", "cwd": "src", "owner": "local", **call},
        {"event": "user", "text": "Answer in bullets.", "origin": "user", "turn_id": "t"},
        {"event": "reply", "text": "Done.", "retries": 1},
        {"event": "propose", "quote": "Ask me before you push.", "policy": "ask git.push"},
        {"event": "compact", "budget": 500},
        *({"event": "hook", "host": host, "input": hook} for host in hosts.names()),
    ):
        yield f"{documented[0]}\n{json.dumps({'session': 's', **event})}"
