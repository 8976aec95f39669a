"""Fixtures for the whole suite. No test can reach the real home folder or the real store."""

import os
from datetime import UTC, datetime, timedelta

import pytest

import rulekeep


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder. `RULEKEEP_HOME` is its `.rulekeep`, and no other rulekeep variable is set."""
    folder = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(("RULEKEEP_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("RULEKEEP_HOME", str(folder / ".rulekeep"))
    return folder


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
