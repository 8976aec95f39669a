import pytest

from tests.adapters.frameworks.raw_clients.providers import Provider
from tests.adapters.frameworks.stage import Script


@pytest.fixture
def script():
    return Script()


@pytest.fixture
def provider(script):
    return Provider(script)


@pytest.fixture
def tools(script):
    return [script.send_email, script.delete_file]
