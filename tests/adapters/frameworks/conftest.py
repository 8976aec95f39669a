import warnings

import pytest

from tests.adapters.frameworks.stage import DRIVERS, load


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "true")
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")


@pytest.fixture(autouse=True)
def adk_deprecation():
    """ADK's AgentTool passes an argument that ADK itself has deprecated."""
    warnings.filterwarnings("ignore", "The `plugins` argument is deprecated", DeprecationWarning)


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=DRIVERS)
def driver(request):
    return load(request.param)


@pytest.fixture
async def start(driver, project):
    """Starts a chat, and closes it after the test."""
    chats = []

    def start(keeper, id="chat-1"):
        chats.append(driver.Chat(keeper, id))
        return chats[-1]

    yield start
    for chat in chats:
        await chat.close()


@pytest.fixture
def chat(driver, start):
    return start(driver.keeper())
