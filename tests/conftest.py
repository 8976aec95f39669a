"""Fixtures for the whole suite. No test can reach the real home folder or the real store."""

import os
import uuid
from datetime import UTC, datetime, timedelta

import pytest

import rulekeep
from rulekeep.adapters._hooks.resident_control import Place
from rulekeep.engine.store import database

_SETTINGS = ("RULEKEEP_", "XDG_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder. `RULEKEEP_HOME` is its `.rulekeep`, and no other rulekeep variable is set.

    A resident process that a hook starts there is stopped afterwards.
    """
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("RULEKEEP_HOME", str(folder / ".rulekeep"))
    yield folder
    Place(folder / ".rulekeep").stop()


@pytest.fixture
def store(home):
    """The path of the default store."""
    return home / ".rulekeep" / "rulekeep.db"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project folder, which is also the current one."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


class Clock:
    """A clock that moves only when it is told to."""

    def __init__(self):
        self.time = datetime.now(UTC)

    def __call__(self):
        return self.time

    def advance(self, **duration):
        self.time += timedelta(**duration)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def session(project):
    """The session "test", in the default store."""
    return rulekeep.Session("test", cwd=project)


@pytest.fixture(scope="session")
def postgres_server():
    from benchmarks.postgres_server import running

    with running() as server:
        yield server


@pytest.fixture
def empty_postgres(postgres_server):
    """The URL of a new schema with no tables."""
    name = f"test_{uuid.uuid4().hex}"
    with postgres_server.connect() as connection:
        connection.execute(f"CREATE SCHEMA {name}")
    yield f"{postgres_server.url}?options=-csearch_path%3D{name}"
    database._on_a_server.cache_clear()


@pytest.fixture
def postgres(empty_postgres, home, monkeypatch):
    """The URL of a new PostgreSQL store, which is also the default one."""
    monkeypatch.setenv("RULEKEEP_STORE", empty_postgres)
    database.migrate()[0].close()
    opened = database.open_database()
    yield empty_postgres
    opened.close()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def each_database(request):
    """Runs the test with SQLite as the default store, and in the suite `postgres` with PostgreSQL."""
    if request.param == "postgres":
        request.getfixturevalue("postgres")
