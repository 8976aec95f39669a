import pytest

from tests.adapters.hooks import players


@pytest.fixture(params=players.PLAYERS, ids=lambda player: player.name)
def host(request, project):
    return request.param(project)


@pytest.fixture
def claude(project):
    """Claude Code in a terminal."""
    return players.ClaudeCode(project, CLAUDE_CODE_SESSION_ATTENDED="1")


@pytest.fixture
def codex(project):
    return players.Codex(project)


@pytest.fixture
def gemini(project):
    return players.GeminiCli(project)


@pytest.fixture
def copilot(project):
    return players.CopilotCli(project)
