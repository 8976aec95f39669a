"""What the shared scenario and a driver agree on.

A driver is a module in `drivers/`, found by its file. It has:

- `keeper(**options)`, which makes the adapter's object. Several chats may share one.
- `Chat`, a subclass of the one below: one user's conversation with a real agent of that framework.

The agent has the system text `SYSTEM`, the tools `script.send_email` and `script.delete_file`, and a tool
`delegate(task)` that runs a subagent with the same two. Both agents' models answer with `script.next(...)`.
"""

from collections import deque
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from uuid import uuid4

SYSTEM = "You are an office assistant."
SUMMARY = "The user and the assistant talked about office work."
DRIVERS = sorted(path.stem for path in Path(__file__).with_name("drivers").glob("[!_]*.py"))
FRAMEWORKS = [name for name in DRIVERS if name.startswith(("lang", "openai_agents", "pydantic", "google"))]
"""The drivers that can also make several calls in one step, and hand a paused run to another process."""


def load(driver):
    return import_module(f"tests.adapters.frameworks.drivers.{driver}")


@dataclass
class Call:
    """A step in which the model calls a tool. A step that is a str is a final reply."""

    tool: str
    args: dict
    id: str = field(default_factory=lambda: f"call_{uuid4().hex[:12]}")


def calls_in(step):
    """A step that is a list makes several calls at once."""
    return [] if isinstance(step, str) else step if isinstance(step, list) else [step]


@dataclass
class Request:
    """What a model was sent: the system text, and all the rest as any text that holds it."""

    system: str
    messages: str

    def __contains__(self, text):
        return text in self.system or text in self.messages


@dataclass
class Outcome:
    reply: str = ""
    paused: bool = False


class Script:
    """The model's steps, and a record of what it was sent and of the tools that ran."""

    def __init__(self):
        self.steps = deque()
        self.requests = []
        self.ran = []

    def will(self, *steps):
        self.steps = deque(steps)

    def next(self, system, messages):
        self.requests.append(Request(system, messages))
        step = self.steps.popleft() if self.steps else "Done."
        if isinstance(step, Exception):
            raise step
        return step

    def send_email(self, to: str, body: str = "Hello") -> str:
        """Send an e-mail."""
        self.ran.append(("send_email", to))
        return "sent"

    def delete_file(self, path: str) -> str:
        """Delete a file."""
        self.ran.append(("delete_file", path))
        return "deleted"


class Chat:
    """With `keeper` None it is the control: the same agent without rulekeep."""

    def __init__(self, keeper, id):
        self.keeper = keeper
        self.id = id
        self.script = Script()

    @property
    def session(self):
        return self.keeper.session(self.id)

    async def say(self, text) -> Outcome:
        """Run a turn of the user's, until the final reply or a pause."""
        raise NotImplementedError

    async def answer(self, approve) -> Outcome:
        """Answer the pause in the framework's own way, and run on."""
        raise NotImplementedError

    async def compact(self):
        """Have the framework's own compaction put `SUMMARY` in place of the turns so far.

        It may happen as late as the start of the next turn.
        """
        raise NotImplementedError

    async def dump(self) -> bytes:
        """What the framework would persist of the conversation and its pause."""
        raise NotImplementedError

    async def restore(self, dumped):
        raise NotImplementedError

    async def close(self):
        """Called in the event loop that the chat ran in."""
