import pytest

from tests.adapters.frameworks.stage import DRIVERS, load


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
