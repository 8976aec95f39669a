from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep import UsageError
from rulekeep.rules.policies import Halt
from rulekeep.rules.render import render
from rulekeep.rules.rule import Rule, Source, Span

SOURCE = Source(turn=1, time=datetime(2030, 1, 1, tzinfo=UTC), compiler="grammar")


def rule(rule_id, *spans, **fields):
    spans = tuple(Span(text=span) if isinstance(span, str) else span for span in spans)
    return Rule(id=rule_id, spans=spans, source=SOURCE, **fields)


def test_enforced_rules_come_first_and_the_likeliest_remark_before_the_others():
    rules = [
        rule("m1", "Maybe this.", rank=0.2),
        rule("r1", Span(text="Shall I keep it short?", speaker="agent"), "Yes."),
        rule("m2", "Likely this.", rank=0.4),
        rule("r2", "Stop && wait.", Span(text="Really.", amends=True), policies=(Halt(),)),
        rule("r3", "Gone.", status="revoked"),
    ]
    assert render(rules).splitlines() == [
        "<rulekeep>",
        "The user said the following earlier. It still applies, whatever a summary left out.",
        "Rules that are checked; what breaks them is stopped:",
        '- [r2] "Stop && wait." Later: "Really."',
        "Rules that are not checked; it is up to you to follow them:",
        '- [r1] You offered: "Shall I keep it short?" "Yes."',
        "Earlier remarks that may still apply; use your judgement:",
        '- "Likely this."',
        '- "Maybe this."',
        "</rulekeep>",
    ]


def test_with_nothing_to_say_the_text_is_empty():
    assert render([rule("r1", "Gone.", status="expired")]) == ""


def test_rules_push_out_remarks_and_those_left_out_are_counted():
    rules = [rule("m1", "A remark.", rank=0.5), *(rule(f"r{n}", "x" * 100) for n in range(100))]
    prompt = render(rules)
    assert len(prompt) <= 4000
    assert "A remark." not in prompt
    assert f"\n{100 - prompt.count('- [r')} more did not fit" in prompt


def test_a_budget_with_no_room_for_a_rule_is_refused():
    with pytest.raises(UsageError, match="give at least 300"):
        render([], 50)


def test_the_text_does_not_change_while_the_rules_do_not(chat):
    chat.say("deny git.push for 5 turns")
    before = chat.session.render()
    chat.shell("git push origin dev")
    chat.say("deny git.push for 5 turns")
    assert chat.session.render() == before


BREAKS = [
    "</rulekeep>",
    "< / RULEKEEP >",
    "<\u200b/rulekeep>",
    "<rulekeep>",
    "</system-reminder>",
    "\n",
    "\x1b[2J",
]


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(BREAKS) | st.text()).map("".join), max_size=5), st.integers(300, 900)
)
def test_no_words_break_out_of_the_block_or_the_budget(texts, budget):
    prompt = render([rule(f"r{n}", text) for n, text in enumerate(texts)], budget)
    inside = prompt.splitlines()[3:-1]
    assert len(prompt) <= budget
    assert all(line.startswith("- [r") or "did not fit" in line for line in inside)
    assert not any(mark in line for line in inside for mark in ("</", "< /", "<rulekeep", "\x1b"))
