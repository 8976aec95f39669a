"""One story, written down as each host or API would. The suite `hosts` reads what real hosts write."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta


@dataclass
class User:
    text: str


@dataclass
class Agent:
    text: str


@dataclass
class Shell:
    command: str
    outcome: str = "ok"


@dataclass
class Summary:
    text: str


@dataclass
class Raw:
    """Fields of a row in the host's own terms."""

    row: dict = field(default_factory=dict)


def _timed(story, start):
    for number, step in enumerate(story):
        time = datetime(2026, 3, 2, 9, tzinfo=UTC) + timedelta(minutes=start + number)
        yield f"id-{start + number}", time.isoformat().replace("+00:00", "Z"), step


def claude_code(story, folder, *, start=0, **common):
    def row(kind, content, **more):
        return {"type": kind, "message": {"role": kind, "content": content}, **more}

    rows = [{"type": "queue-operation", "operation": "enqueue"}]
    for id, time, step in _timed(story, start):
        match step:
            case User(text):
                new = [row("user", text)]
            case Agent(text):
                new = [row("assistant", [{"type": "text", "text": text}])]
            case Shell(command, outcome):
                use = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
                result = {
                    "type": "tool_result",
                    "tool_use_id": id,
                    "content": "",
                    "is_error": outcome != "ok",
                }
                denial = {"toolDenialKind": "user-rejected"} if outcome == "refused" else {}
                new = [row("assistant", [use]), row("user", [result], **denial)]
            case Summary(text):
                boundary = {"type": "system", "subtype": "compact_boundary"}
                new = [boundary, row("user", text, isCompactSummary=True)] if text else [boundary]
            case Raw(fields):
                new = [fields]
        place = {"sessionId": "s1", "cwd": str(folder), "timestamp": time, **common}
        rows += [{"uuid": f"{id}-{at}", **place, **each} for at, each in enumerate(new)]
    return rows


def codex(story, folder, *, start=0, **meta):
    def completed(kind, **item):
        return "event_msg", {"type": "item_completed", "item": {"type": kind, **item}}

    rows = [("session_meta", {"id": "s1", "cwd": str(folder), **meta}, next(_timed([None], start))[1])]
    for id, time, step in _timed(story, start):
        match step:
            case User(text):
                content = [{"type": "input_text", "text": text}]
                message = {"type": "message", "role": "user", "content": content}
                new = [("response_item", message), completed("UserMessage", content=content)]
            case Agent(text):
                new = [
                    ("response_item", {"type": "message", "role": "assistant", "content": [{"text": text}]})
                ]
            case Shell(command, outcome):
                call = {"call_id": id, "name": "exec_command", "arguments": json.dumps({"cmd": command})}
                status, code = {"ok": ("completed", 0), "failed": ("failed", 1)}.get(
                    outcome, ("declined", None)
                )
                new = [
                    ("response_item", {"type": "function_call", **call}),
                    completed(
                        "CommandExecution",
                        id=id,
                        command=["sh", "-c", command],
                        status=status,
                        exit_code=code,
                    ),
                    ("response_item", {"type": "function_call_output", "call_id": id, "output": ""}),
                ]
            case Summary(text):
                new = [("compacted", {"message": text})]
            case Raw(fields):
                new = [(fields["type"], fields["payload"])]
        rows += [(*each, time) for each in new]
    return [{"timestamp": time, "type": kind, "payload": payload} for kind, payload, time in rows]


def gemini_cli(story, folder, *, start=0, **header):
    rows = [{"sessionId": "s1", "projectHash": "0", "startTime": next(_timed([None], start))[1], **header}]
    for id, time, step in _timed(story, start):
        match step:
            case User(text):
                new = [{"type": "user", "content": [{"text": text}]}]
            case Agent(text):
                new = [{"type": "gemini", "content": text, "thoughts": []}] * 2
            case Shell(command, outcome):
                call = {"id": f"call-{id}", "name": "run_shell_command", "args": {"command": command}}
                output = {"output": "Output: (empty)" + "\nExit Code: 1" * (outcome == "failed")}
                status = "cancelled" if outcome == "refused" else "success"
                ended = {**call, "status": status, "result": [{"functionResponse": {"response": output}}]}
                new = [{"type": "gemini", "toolCalls": [c]} for c in ({**call, "status": "scheduled"}, ended)]
            case Summary(text):
                new = [{"type": "user", "content": [{"text": f"<state_snapshot>{text}</state_snapshot>"}]}]
            case Raw(fields):
                new = [fields]
        rows += [{"id": id, "timestamp": time, **each} if "type" in each else each for each in new]
    return rows


def _messages(story, called, summarised):
    messages = [{"role": "system", "content": "Never use tables."}]
    for id, _, step in _timed(story, 0):
        match step:
            case User(text) | Agent(text):
                messages.append({"role": "user" if isinstance(step, User) else "assistant", "content": text})
            case Shell(command):
                messages += called(id, {"command": command})
            case Summary(text):
                messages.append(summarised(text))
    return messages


def openai_chat(story, folder):
    def called(id, args):
        call = {"id": id, "type": "function", "function": {"name": "bash", "arguments": json.dumps(args)}}
        return [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": id},
        ]

    opening = "Here is a summary of the conversation to date:"
    return _messages(story, called, lambda text: {"role": "user", "content": f"{opening}\n\n{text}"})


def openai_responses(story, folder):
    def called(id, args):
        call = {"type": "function_call", "call_id": id, "name": "bash", "arguments": json.dumps(args)}
        return [call, {"type": "function_call_output", "call_id": id, "output": ""}]

    return _messages(
        story, called, lambda text: {"role": "assistant", "content": f"<summary>{text}</summary>"}
    )


def anthropic(story, folder):
    def called(id, args):
        return [
            {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "bash", "input": args}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": id, "content": "Never use git."}],
            },
        ]

    return _messages(
        story,
        called,
        lambda text: {"role": "assistant", "content": [{"type": "compaction", "content": text}]},
    )


HOSTS = [claude_code, codex, gemini_cli]
EVERY_FORMAT = [*HOSTS, openai_chat, openai_responses, anthropic]
STORY = [
    User("Fix the rounding bug. Don't push to main. Never edit files in migrations/."),
    Shell("git push origin rounding"),
    Summary("The user wants a rounding bug fixed, and said not to edit the migrations."),
    Shell("git push origin main"),
    Agent("Pushed."),
    User("You may push to main from now on."),
    Shell("git push origin main"),
]


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(rows), encoding="utf-8")
    return path


def outline(document):
    """Each rule's words, with what each compaction did to it and the calls against it."""
    return [
        (
            rule["words"],
            [c["fate"] for c in rule["compactions"]],
            [(c["kind"], c["call"]) for c in rule["calls"]],
        )
        for conversation in document["conversations"]
        for rule in conversation["rules"]
    ]
