import pytest
from mcp_types import ElicitResult


@pytest.fixture(params=["legacy", "auto"], ids=["2025-11-25", "2026-07-28"])
def mode(request):
    return request.param


class User:
    """Answers rulekeep's forms from a list, and signs the server's."""

    def __init__(self):
        self.answers = []
        self.asked = []

    async def __call__(self, context, form):
        if form.message == "Who signs?":
            return ElicitResult(action="accept", content={"name": "Ann"})
        self.asked.append(form.message)
        answer = self.answers.pop(0)
        answer = await answer() if callable(answer) else answer
        return (
            ElicitResult(action="accept", content={"approve": answer}) if isinstance(answer, bool) else answer
        )


@pytest.fixture
def user():
    return User()
