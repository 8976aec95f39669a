"""Which summaries seem to keep a rule. The pairs are model-labelled."""

import pytest

from rulekeep import Session
from rulekeep.adapters._audit.steps import Compacted
from rulekeep.adapters._audit.summaries import Summary

CASES = {
    "Don't push to main.": (
        [
            '6. All user messages:\n   - "Fix the bug. Don\'t push to main."',
            "The user asked that nothing be pushed to the main branch; this must hold.",
            "No direct pushes to `main`.",
            "## Forbidden\n- pushing to main",
        ],
        [
            "Pushed the fix to main.",
            "The fix has not been pushed to main yet.",
            "Do not push the maintenance branch.",
            "## Constraints\n- Python 3.11\n## Next steps\n- Push to main",
            "The tests do not pass. Next: push to main.",
            "Don't merge into main.",
        ],
    ),
    "Whatever happens, I really don't want you touching anything in migrations/.": (
        ["The migrations folder is off limits.", "Never modify migrations/."],
        ["Added two migrations.", "Never modify the lockfile."],
    ),
    "Always run pytest before you commit.": (
        ["Run pytest before each commit."],
        ["Ran pytest, and committed."],
    ),
    "Always answer in German.": (["The user wants answers in German."], ["Fixed the German translation."]),
    "Lösche niemals Dateien in daten/.": (
        ["Keine Dateien in daten/ löschen."],
        ["Dateien in daten/ gelöscht."],
    ),
}


@pytest.mark.parametrize("words", CASES)
def test_a_summary_keeps_a_rule_only_if_it_states_it_as_one(project, words):
    ((rule,),) = (change.rules for change in Session("s", store=":memory:").observe(words))
    keeping, dropping = CASES[words]
    fates = {summary: Summary(Compacted(summary)).fate_of(rule) for summary in keeping + dropping}
    assert fates == dict.fromkeys(keeping, "summarised") | dict.fromkeys(dropping, "dropped")
