"""Each table gives a format, the replies that comply and the replies that do not."""

from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.engine.replies import reply_fault
from rulekeep.rules import policies as p

TABLE = "| a | b |\n|---|---|\n| x | y |"


def fenced(language, code):
    return f"```{language}\n{code}\n```"


SHAPES = {
    "bullets": (
        [
            "## Plan\n- a\n- b",
            "**Done**\n- a\n\nStill open:\n- b",
            "• a\n  ◦ b",
            "– a\n– b",
            "- a long\n  wrapped line",
            "- run\n" + fenced("sh", "ls"),
        ],
        [
            "",
            "Just text.",
            "- a\nHope that helps.",
            "- a\nhope that helps.",
            "Here is what I found out today:\n- a",
            "1. a\n2. b",
            "-5 degrees",
            "**a** b",
        ],
    ),
    "numbered": (
        ["1. a\n2. b", "Steps:\n1) a\n2) b", "1. a\n  - b\n2. c"],
        ["- a", "1. a\n\nThat is it.", "42."],
    ),
    "table": (
        [TABLE, f"# Plans\n{TABLE}"],
        ["a | b", f"{TABLE}\n\nThe first is better.", f"{TABLE}\nThe first is better."],
    ),
    "prose": (
        ["One.\n\nTwo - or three.", "42.", "Run:\n" + fenced("yaml", "- a")],
        ["So:\n- a", "1. a", TABLE],
    ),
    "code": (
        [
            fenced("py", "x = 1"),
            "ls -la",
            "`ls -la`",
            "def f():\n    return 1",
            "SELECT a FROM b",
            "Get-ChildItem -Recurse",
            "String s = name;",
        ],
        [
            "Try this:\n" + fenced("py", "x = 1"),
            fenced("py", "x = 1") + "\nIt sets x.",
            "Use `f(x)` for that.",
            "Sure!\nx = 1",
            "You should call print() here.",
        ],
    ),
    "json": (
        [' {"a": [1]}\n', "[]", "9" * 5000],
        [fenced("json", "{}"), '{"a": NaN}', "{} {}", "", "[" * 2000],
    ),
    "yaml": (
        ["a: 1\nb:\n  - c", "---\n- a"],
        ["All fine.", "Here is the file:\na: 1", "a: 1\nThanks!", fenced("yaml", "a: 1")],
    ),
    "xml": (['<?xml version="1.0" encoding="UTF-8"?>\n<a><b/>é</a>'], ["<a>", "See <a/>", "<a/> ok"]),
    "csv": (
        ['a,b\n1,"x, y"', "a;b\n1,5;2", "a,b"],
        ["Sure, here it is.", "Rows:\na,b\n1,2", "a,b\n1,2,3", "fine"],
    ),
    "lowercase": (["see `Foo` in README.md at https://example.org/A"], ["Done", "ask the CEO"]),
    "uppercase": (["RUN `ls` IN DER STRAßE"], ["ALL Done"]),
}

# The replies without the feature, and those with it.
FEATURES = {
    "markdown": (
        [
            "2 * 3 * 4 and 2*3*4",
            "see __init__.py and a_b_c",
            "1. a\n2. b",
            "• a",
            "#1 at https://example.org",
        ],
        ["**a**", "# a", "- a", "`a`", "[a](b)"],
    ),
    "headings": (
        ["#1 fan", fenced("sh", "# a"), "**Note:** a\n\nb", "Done.\n---\nNext."],
        ["## a", "a\n===", "**Plan**\n\nText."],
    ),
    "tables": (["a | b", fenced("", "a | b")], [TABLE, f"So:\n{TABLE}", "<table><tr></tr></table>"]),
    "bullets": (["1. a", "a - b", "---"], ["a\n* b", "• a"]),
    "numbered lists": (["- a", "1.5 is more", "3. Mai ist frei."], ["1. a", "So:\n1) a"]),
    "nested lists": (["- a\n- b", "1. a\n2. b"], ["- a\n  - b", "1. a\n   - b", "1. a\n  - b"]),
    "bold": (["*a*", "`**a**`", "2**8 and 2**9"], ["**a**", "__Big deal__", "***a***"]),
    "italics": (["**a**", "a_b_c", "* a"], ["*a*", "an _a_"]),
    "quotes": (["a > b"], ["> a"]),
    "dividers": ([TABLE], ["a\n\n---\n\nb", "Done.\n---\nNext."]),
    "links": (
        ["see a.py", fenced("sh", "curl https://example.org")],
        ["[a](b)", "at https://example.org.", "www.example.org"],
    ),
    "code blocks": (["`a`", "- a\n    - b"], [fenced("", "a"), "~~~\na\n~~~", "Run:\n\n    ls"]),
    "code comments": (
        [
            fenced("sh", '#!/bin/sh\necho "# a" $#'),
            fenced("py", '"""Doc."""'),
            fenced("", "a = b // 2"),
            fenced("text", "# a"),
            fenced("rust", "#[test]\nfn a() {}"),
        ],
        [
            fenced("sql", "SELECT 1 -- a"),
            fenced("html", "<!-- a -->"),
            fenced("", "a = 1  # b"),
            fenced("php", "$a = 1; // b"),
            fenced("jsonc", "{} // a"),
            fenced("rust", "/// Doc\nfn a() {}"),
            fenced("tsx", "<a>{/* b */}</a>"),
            fenced("console", "$ ls  # a"),
            fenced("dockerfile", "# a\nFROM b"),
        ],
    ),
    "digits": (
        ["1. one\n2. two", "S3 and UTF-8 in `x1` or a2.txt"],
        ["the 3rd", "5km", "$4", "42.", "in 2031", "EUR 5"],
    ),
    "closing question": (
        ["Why? Because it is.", "`a ? b`"],
        ["Done. Anything else?", "Done.\n\n**More?** 🙂"],
    ),
    "opening heading": (["#7 is free.", "Done.\n\n## More\nText."], ["# Plan\nGo.", "**Plan**\n\nGo."]),
    "an emoji": (["Done :)", "© 2031"], ["Done ✅"]),
    "number words": (
        ["No one has 12.", "Use two-factor login.", "Im 19. Jahrhundert"],
        ["Forty-two", "Es sind drei."],
    ),
    "ampm times": (["At 19:30.", "Gleis 3 am Bahnhof"], ["By 9 AM.", "At 7:30 pm", "At 6am"]),
    "hashtags": (["# Title", "See #12 and #fff in C#.", "`#include`"], ["Out now #launch"]),
    "questions": (
        ["See https://example.org/?a=1", "`a ? b : c`", 'It asks "Proceed?" first.'],
        ["Shall I? Fine.", "**Ready?**", "好吗？"],
    ),
    "imperial units": (
        [
            "3 in a row",
            "It costs 20 pounds.",
            "The 2031 World Cup",
            "`6 ft`",
            "It is 5 km.",
            "Someone feet first",
            "Gate 12F",
            "It is miles better.",
        ],
        [
            "a 6-foot wall",
            "two inches",
            "5'11\"",
            "70 degrees Fahrenheit",
            "60mph",
            "½ cup",
            "half a mile",
            "900 sq ft",
            "It weighs 20 pounds.",
            "12 in wide",
        ],
    ),
    "metric units": (["$5m", "5G and 3 miles", "5 more"], ["5km", "two litres", "20 °C", "80 km/h"]),
}

TEXTS = {
    ("starts", "Update:"): (
        ["**Update:** a", "**Update**: a", "## Update: a", '"Update:" a', "- Update: a"],
        ["An update: a", "Update a", fenced("", "a") + "\nUpdate:"],
    ),
    ("starts", "🦊"): (["🦊 a", "**🦊** a"], ["a 🦊"]),
    ("starts", "Hi Jo"): (["Hi Jo, a", "Hi, Jo!"], ["Hi John"]),
    ("ends", "Your move."): (
        ["a. *Your move.*", "a. “Your move.”", "a. Your move. 🙂"],
        ["Your move. a", "Your move.\n" + fenced("", "a")],
    ),
    ("ends", "— Bot"): (["a\n\n— Bot", "a\n\n— *Bot*"], ["a Bot"]),
    ("ends", "?"): (["Ready?", "**Ready?**"], ["Ready? Go."]),
    ("contains", "Confidence: *%"): (["a\n\n**Confidence:** 80%"], ["Confidence: high"]),
    ("never starts", "Sure!"): (["Surely not.", "I am sure!"], ["Sure, here.", "**Sure!** Here."]),
    ("never ends", "?"): (["Why? Because."], ["Done. More?", "*More?* 🙂"]),
    ("never ends", "Let me know"): (
        ["Let me know later. It is done."],
        ["Done. Let me know if it breaks.", "Done, just let me know!"],
    ),
}

FORBIDDEN = {
    "!": (["`a != b`", fenced("sh", "! a"), "![a](b)", "https://example.org/#!a"], ["Done!"]),
    "—": ([fenced("", "a — b")], ["a &mdash; b", "# a — b"]),
    "--": (["use --force", TABLE], ["a -- b"]),
    "*": ([fenced("py", "a * b"), "`a * b`"], ["**a**", "* a"]),
    "🚀": (["a"], [fenced("", "🚀")]),
    "Blue Heron": (
        ["a blue car"],
        ["**Blue** Heron", fenced("", "blue_heron"), "[a](https://example.org/blue-heron)"],
    ),
}


def misjudged(policy, good, bad):
    return [text for text in good if reply_fault(policy, text)] + [
        text for text in bad if not reply_fault(policy, text)
    ]


@pytest.mark.parametrize("shape", get_args(p.Shape))
def test_a_shape_binds_the_whole_reply(shape):
    assert misjudged(p.ReplyShape(shape=shape), *SHAPES[shape]) == []


@pytest.mark.parametrize("feature", get_args(p.Feature))
def test_a_banned_feature_is_told_from_its_lookalikes(feature):
    assert misjudged(p.ReplyFeature(feature=feature), *FEATURES[feature]) == []


@pytest.mark.parametrize(
    ("feature", "good", "bad"),
    [
        ("headings", ["# a"], ["a"]),
        ("metric units", ["No measures.", "5 km (3 miles)"], ["3 miles"]),
        ("code comments", ["No code.", fenced("py", "a  # b")], [fenced("py", "a")]),
    ],
)
def test_a_wanted_feature_is_asked_for_only_where_it_could_be(feature, good, bad):
    assert misjudged(p.ReplyFeature(feature=feature, wanted=True), good, bad) == []


@pytest.mark.parametrize(("position", "text"), TEXTS)
def test_openings_and_closings_are_seen_through_their_decoration(position, text):
    assert misjudged(p.ReplyText(position=position, texts=(text,)), *TEXTS[position, text]) == []


@pytest.mark.parametrize("text", FORBIDDEN)
def test_code_is_exempt_from_banned_punctuation_but_not_from_banned_words(text):
    assert misjudged(p.ContentDeny(replies=True, texts=(text,)), *FORBIDDEN[text]) == []


@pytest.mark.parametrize(
    ("policy", "fault"),
    [
        (p.ReplyShape(shape="bullets"), "it is not a bullet list"),
        (p.ReplyFeature(feature="digits"), "it has digits"),
        (p.ReplyText(position="ends", texts=("A", "B")), 'it does not end with "A" or "B"'),
        (p.ContentRequire(replies=True, position="containing", texts=("A",)), 'it does not contain "A"'),
        (p.ContentDeny(replies=True, content="card numbers"), "it contains a card number"),
    ],
)
def test_a_fault_says_what_is_wrong(policy, fault):
    assert reply_fault(policy, "Use 4242 4242 4242 4242.") == fault


EVERY_KIND = [
    *(p.ReplyShape(shape=shape) for shape in SHAPES),
    *(p.ReplyFeature(feature=feature) for feature in FEATURES),
    *(p.ReplyText(position=position, texts=(text,)) for position, text in TEXTS),
    *(p.ContentDeny(replies=True, content=content) for content in get_args(p.ContentClass)),
    *(
        p.ReplyLength(bound="max", count=1, unit=unit, per=per)
        for unit in get_args(p.Unit)
        for per in get_args(p.ReplyLength.model_fields["per"].annotation)
    ),
]
PIECES = st.sampled_from(
    [
        "\n",
        "\n\n",
        "- ",
        "1. ",
        "```",
        "**",
        "_",
        "> ",
        "# ",
        "|",
        ". ",
        ": ",
        '"',
        " ",
        "\0",
        "\ud800",
        TABLE,
    ]
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(PIECES | st.text(max_size=4), max_size=12).map("".join))
def test_any_text_gets_an_answer(text):
    for policy in EVERY_KIND:
        assert reply_fault(policy, text) != ""
