"""OpenClaw. Its hooks are JavaScript, so a plugin (`_install/openclaw_plugin`) passes them on."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook
from rulekeep.adapters._hooks.events import (
    Called,
    Calling,
    Compacted,
    Outcome,
    Prompted,
    Replied,
    Requesting,
    Scene,
)
from rulekeep.adapters._hooks.hosts import _claude_shapes
from rulekeep.adapters._hooks.payloads import Payload, arguments, part, parts, required, text

_SHARED_CHATS = {"group", "channel"}
_SILENCES = ("NO_REPLY", "HEARTBEAT_OK")


def _scene(payload: Payload, caller: Caller) -> Scene:
    attended = None if _is_users_run(payload) else False
    return Scene(
        required(payload, "session"), text(payload, "cwd"), agent=text(payload, "agent"), attended=attended
    )


def _is_users_run(payload: Payload) -> bool:
    return text(payload, "trigger") not in ("cron", "heartbeat")


def _prompted(payload: Payload) -> Prompted | None:
    """Only a message that someone sent has the facts in `__openclaw`. A copy made for a retry has none."""
    message = part(payload, "message")
    sending, source = part(message, "__openclaw"), text(part(message, "provenance"), "kind")
    in_group = _SHARED_CHATS & set(required(payload, "session").split(":")[2:-1])
    if not sending or source not in ("", "external_user") or (in_group and not sending.get("senderIsOwner")):
        return None
    said = text(message, "content") or "\n".join(text(block, "text") for block in parts(message, "content"))
    return Prompted(said, turn_id=text(message, "idempotencyKey") or str(message.get("timestamp", "")))


def _calling(payload: Payload) -> Calling | None:
    """`tool_call` and code mode only make other calls, and each of those has its own event."""
    tool, args = required(payload, "tool_name"), arguments(payload)
    if tool == "tool_call" or text(payload, "tool_kind") == "code_mode_exec":
        return None
    if tool == "process" and text(args, "literal"):
        args = {**args, "action": "write", "data": args["literal"]}
    if tool == "message" and _answers_in_this_chat(args):
        tool = "message_user"
    return Calling(tool, args, _claude_shapes.call_id(payload))


def _answers_in_this_chat(args: Payload) -> bool:
    return text(args, "action") == "send" and args.keys() <= {"action", "message", "replyTo", "final"}


def _called(payload: Payload) -> Called:
    """A command that fails, or goes on in the background, is no error of the tool."""
    ran = payload.get("exit_code") == 0 or text(payload, "tool_name") != "exec"
    return Called(_claude_shapes.call_id(payload), ran and not payload.get("error"))


def _replied(payload: Payload) -> Replied | None:
    reply = text(payload, "reply")
    return None if reply.strip() in _SILENCES else Replied(reply)


def _write(event: str, payload: Payload, outcome: Outcome) -> dict[str, Any]:
    return {field: value for field, value in asdict(outcome).items() if value != getattr(Outcome(), field)}


DIALECT = Dialect(
    name="openclaw",
    title="OpenClaw",
    hooks={
        "before_message_write": Hook(_prompted, informs=True),
        "before_prompt_build": Hook(lambda _: Requesting(), informs=True),
        "before_tool_call": Hook(_calling, gate=True),
        "after_tool_call": Hook(_called),
        "after_compaction": Hook(lambda _: Compacted()),
        "before_agent_finalize": Hook(_replied),
    },
    scene=_scene,
    write=_write,
    shows_notices=False,
)
