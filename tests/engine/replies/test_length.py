import pytest

from rulekeep.engine.replies import reply_fault
from rulekeep.rules.policies import ReplyLength

COUNTS = {
    "words": [
        ("1. well-known fix\n2. don't **wait** 🎉", 4),
        ("yes—or no - maybe", 4),
        ("[the guide](https://example.org/a) at https://example.org/b", 4),
        ("Run `git status`:\n```\na b c\n```", 3),
        ("```\na b c\n```", 3),
        ("设置已经保存", 3),
    ],
    "sentences": [
        ("Mrs. Ito met J. R. Smith at 5 p.m. on Friday, i.e. too late.", 1),
        ("Das gilt z. B. für ca. 5 Dateien bzw. Ordner, d. h. ab dem 3. Mai. Danach nicht.", 2),
        ("Edit app.config.ts for v1.2. Then see www.example.org/a.b?c.", 2),
        ("We ship to the U.S. It takes a week.", 2),
        ("The U.S. Senate met Acme Inc. staff.", 1),
        ("Bring pens, paper, etc. Lunch is provided.", 2),
        ("Am 24.12. ist zu.", 1),
        ("Steps: 1. open it, 2. close it.", 1),
        ("No. See No. 5.", 2),
        ("It took 20 ms. Builds take 5 s. Fine.", 3),
        ("Take plan B. Tests pass.", 2),
        ('She said "stop." Then... nothing?! Odd', 3),
        ("done. tests pass. ship it", 3),
        ("Run `echo a. B? C` now. Use `git add .` first.", 2),
        ("# Title\n\n1. First step\n2. Second step.\n\n```\nA. B. C.\n```", 2),
        ("好了。可以吗？", 2),
    ],
    "characters": [(" e\u0301 **a**\n", 7)],
    "lines": [("a\r\n\r\nb\n```\nc\n```\n", 3)],
    "paragraphs": [("# T\n\na\nb\n\nc:\n- d\n\n- e\n\n---\n\nf", 3), ("a\n\n```\nb\n\nc\n```", 1)],
    "bullets": [("- a\n  - b\n- c\n\ntext\n\n1. d", 3)],
}


@pytest.mark.parametrize(
    ("unit", "text", "count"), [(u, *case) for u, cases in COUNTS.items() for case in cases]
)
def test_a_reply_is_counted_as_its_reader_would(unit, text, count):
    assert reply_fault(ReplyLength(bound="exactly", count=count, unit=unit), text) is None


@pytest.mark.parametrize(
    ("bound", "count", "unit", "per", "fault"),
    [
        ("max", 9, "words", "reply", None),
        ("max", 8, "words", "reply", "it has 9 words; the limit is 8"),
        ("min", 2, "paragraphs", "reply", None),
        ("min", 3, "bullets", "reply", "it has 2 bullets; it needs at least 3"),
        ("exactly", 2, "sentences", "bullet", "bullet 1 has 1 sentence; it needs exactly 2"),
        ("max", 3, "words", "sentence", None),
        ("max", 2, "words", "sentence", "sentence 2 has 3 words; the limit is 2"),
        ("max", 2, "sentences", "paragraph", None),
        ("max", 12, "characters", "line", "line 1 has 24 characters; the limit is 12"),
    ],
)
def test_a_bound_holds_for_each_part(bound, count, unit, per, fault):
    policy = ReplyLength(bound=bound, count=count, unit=unit, per=per)
    assert reply_fault(policy, "It works. Two notes now.\n\n- one thing\n- another thing") == fault
