import json

import pytest

from rulekeep.adapters._hooks.answering import answer
from rulekeep.adapters._hooks.caller import Caller


@pytest.fixture
def hook(home):
    """Sends a payload to the hook that is installed for a host. The hook does not run in the project."""

    def send(host, payload):
        return json.loads(answer(host, json.dumps(payload).encode(), Caller(home, home, {})) or "{}")

    return send


@pytest.fixture
def broken_store(store):
    store.parent.mkdir(exist_ok=True)
    store.write_bytes(b"This is no database. " * 100)
