import pytest

from tests.adapters.audit.writers import claude_code, outline, write


@pytest.fixture
def audit(cli, project):
    """The outline of what the audit finds in a story."""

    def audit(story, writer=claude_code, **options):
        done = cli("audit", "--json", write(project / "talk.jsonl", writer(story, project, **options)))
        assert (done.code, done.json["totals"]["unchecked_calls"]) == (0, 0), done
        return outline(done.json)

    return audit
