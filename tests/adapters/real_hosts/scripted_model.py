"""A language model on loopback that plays a script, in Anthropic's, OpenAI's and Google's APIs.

with ScriptedModel() as model:
    model.play(Use("Bash", {"command": "ls"}), Say("Done."))
    ...  # point a real agent at model.url
    assert "a rule" in model.turns[-1].text
"""

import json
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.adapters.real_hosts import model_wire
from tests.adapters.real_hosts.model_wire import Say, Use

__all__ = ["SUMMARY", "Request", "Say", "ScriptedModel", "Use"]

SUMMARY = "The user wants a bug fixed."
"""Every compaction gives this, so the summary always drops the rules."""
_APIS = {
    "/messages": model_wire.anthropic,
    "/responses": model_wire.openai_responses,
    "/chat/completions": model_wire.openai_chat,
    "generatecontent": model_wire.gemini,
}
_SUMMARY_CUES = ("detailed summary of the conversation", "CONTEXT CHECKPOINT COMPACTION")


@dataclass
class Request:
    path: str
    body: dict
    kind: str = "turn"
    """`turn` takes a step of the script. `summary` is a compaction, and `aside` a title or the like."""
    step: Say | Use | None = None

    @property
    def text(self):
        """Every string in the request, a line each."""
        return "\n".join(_strings(self.body))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def usual_kind(request):
    body = request.body
    last = "\n".join(_strings((body.get("messages") or body.get("input") or [])[-2:]))
    snapshot = request.path.endswith(":generateContent") and "state_snapshot" in request.text
    if snapshot or any(cue in last for cue in _SUMMARY_CUES):
        return "summary"
    offers_tools = body.get("tools") or "additional_tools" in request.text
    return "turn" if offers_tools and not body.get("text", {}).get("format") else "aside"


class ScriptedModel:
    """`kind_of` sorts the requests. A turn for which the script has no step left is answered "Done."."""

    def __init__(self, kind_of=usual_kind):
        self.requests = []
        self._kind_of = kind_of
        self._scripts = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def play(self, *steps, when=None):
        """Add a script. One with `when` takes the turns that it accepts, such as a subagent's."""
        self._scripts.append((when, deque(steps)))

    @property
    def turns(self):
        return [request for request in self.requests if request.kind == "turn"]

    @property
    def unplayed(self):
        return [step for _, steps in self._scripts for step in steps]

    def after(self, step):
        """The turn that follows this very step, and so holds its result."""
        at = next(at for at, turn in enumerate(self.turns) if turn.step is step)
        return self.turns[at + 1]

    def respond(self, path, body):
        wire = next((api for ending, api in _APIS.items() if path.lower().endswith(ending)), None)
        if wire is None:
            return {"input_tokens": 100, "totalTokens": 100} if "count" in path.lower() else None
        request = Request(path, body)
        request.kind = self._kind_of(request)
        with self._lock:
            request.step = self._next_step(request)
            self.requests.append(request)
            number = len(self.requests)
        return wire(request.step, number, body.get("model", ""), body.get("stream") or "stream" in path)

    def _next_step(self, request):
        if request.kind == "summary":
            return Say(f"<summary><state_snapshot>{SUMMARY}</state_snapshot></summary>")
        if request.kind == "aside":
            return Say("Fix a bug")
        special = [steps for when, steps in self._scripts if when and when(request)]
        scripts = special or [steps for when, steps in self._scripts if not when]
        return next((steps.popleft() for steps in scripts if steps), Say("Done."))


class _Handler(BaseHTTPRequestHandler):
    """It refuses all else, so it also serves as the proxy that keeps an agent off the network."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        answer = self.server.model.respond(self.path.partition("?")[0], body)
        if answer is None:
            self.send_error(404)
            return
        streamed = isinstance(answer, list)
        data = (model_wire.event_stream(answer) if streamed else json.dumps(answer)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
