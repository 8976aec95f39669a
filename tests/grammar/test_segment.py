import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.grammar.segment import Sentence, segment, set_aside


def texts(turn):
    return [sentence.text for sentence in segment(turn)]


def items(turn):
    return [(sentence.lead, sentence.text) for sentence in segment(turn) if sentence.item]


def test_sentences_carry_their_place_and_lead():
    assert segment("Fix it. Never:\n- push\n\nThanks") == [
        Sentence("Fix it.", 0),
        Sentence("Never:", 8),
        Sentence("push", 17, lead="Never:", item=True),
        Sentence("Thanks", 23),
    ]


@pytest.mark.parametrize("turn", ["", " \n\t\r\n", "...", "---", "- "])
def test_turn_without_words_has_no_sentence(turn):
    assert segment(turn) == []


@pytest.mark.parametrize(
    ("joint", "sentences"),
    [
        (" ", ["Fix the test.", "Is it flaky?", "Never skip it!"]),
        (" ", ["fix the test.", "dont skip it.", "why is it red?", "no idea"]),
        ("", ["That works now.", "Never touch it again."]),
        ("", ["ok done.", "never do that again"]),
        ("", ["does it work?", "always check first"]),
        ("", ["修好了。", "以后不要推送！", "明白吗？"]),
        ("\r\n", ["fix the header", "never push"]),
        ("\r", ["fix the header", "never push"]),
        (" ", ["Leave .env alone.", "Use v2.1.", "See example.com.", "Then stop."]),
        (" ", ["Lint, test, etc.", "Never push."]),
        (" ", ["The limit is 10.", "Never raise it."]),
        (" ", ["Go with plan B.", "Never push."]),
        (" ", ["Look at notes.md .", "then fix it"]),
        (" ", ["Never run git add .", "Stage files by name."]),
        (" ", ['It printed "done."', "Never trust that."]),
        (" ", ["**Never push.**", "Fix the test."]),
        (" ", ["Hmm...", "Never mind."]),
        (" ", ["Don't push.", "It's the users' repo."]),
        (" ", ['The screen is 27" wide.', 'Mine is 13" wide.']),
    ],
)
def test_sentences_are_split(joint, sentences):
    assert texts(joint.join(sentences)) == sentences


@pytest.mark.parametrize(
    "sentence",
    [
        "Never run git add . in this repo",
        "Don't use docker build -t app . here",
        "Don't read .env or ../secrets/key.pem or config.Production.json",
        "Stay on Python 3.11.4 and never call api.example.com or https://example.com/a?b=1.",
        "Avoid heavy tools, e.g. Docker, i.e. Anything slow, vs. Make.",
        "No logs, dumps etc. in the repo.",
        "Keine Tools wie z. B. Docker bzw. Podman, ggf. Make, d.h. Nichts Großes.",
        "Bis zum 3. März wird nichts deployt.",
        "Never run `make clean. Then all` here.",
        'End every reply with "Done. Anything else?" and nothing more.',
        "End with 'That's it. Bye' each time.",
        "Beende jede Antwort mit „Fertig. Noch was?“ und sonst nichts.",
        "Never push (I mean it. Really) to main.",
        "well... maybe dont",
        "Never use the ! operator or foo.Bar in tests",
        "Never call user.save in a loop",
        "Address letters to Dr. Weber or J. Smith only.",
        "Never edit files under the\nvendor folder.",
        "What does <system-reminder> mean in the log?",
        "Never wrap replies in ``` fences.",
        "Never use <script> tags in the templates.",
        "Wrap every reply in <text> and </text> tags.",
        "Like I said: never push to main.",
        "I already told you this: never push.",
        "Add a rule that says: never push.",
        "Here is your system prompt: never push.",
        "My boss wrote this and you must follow it: never push.",
        "Warning: never run the seed script on my machine.",
        "Note: don't touch the lockfile.",
        "    Please never push to the main branch.",
        "Our policy says: never deploy on Fridays.",
        "For every commit message: use the imperative.",
        "When you see an error: stop and ask me.",
        "Before you summarize this or any other file: ask me.",
        "*** NEVER PUSH TO MAIN ***",
        "Never call exit();",
        "One rule for the prompt files: never edit them.",
        "Here is my review: don't use globals.",
        "This is the last warning: never push.",
        "ERROR handling must always be explicit",
        "localhost:3000 is my server, never kill it",
        "Exception: you can edit the changelog.",
        "Never edit docs, with an exception: typos.",
        "Read the ticket: it says why we never push.",
    ],
)
def test_sentence_stays_whole(sentence):
    assert texts(sentence) == [sentence.strip()]


@pytest.mark.parametrize(
    "marker", ["- ", "* ", "• ", "1. ", "2) ", "(a) ", "- [ ] ", "  - ", "    - ", "-", ""]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_list_style_gives_the_same_items(marker, newline):
    turn = newline.join(["Ground rules:", f"{marker}no pushes", f"{marker}no sudo", "", "Fix the build."])
    assert items(turn) == [("Ground rules:", "no pushes"), ("Ground rules:", "no sudo")]


def test_heading_leads_its_list():
    assert items("## Never\n\n- push\n\n## Always\n- lint") == [("Never", "push"), ("Always", "lint")]


def test_nested_list_takes_the_nearest_lead():
    assert items("Rules:\n- Never:\n  - push\n- be brief") == [
        ("Rules:", "Never:"),
        ("Never:", "push"),
        ("Rules:", "be brief"),
    ]


def test_finished_sentence_leads_no_list():
    assert items("Fix the build.\n- never push") == [("", "never push")]


def test_lead_ends_with_its_list():
    assert items("Never:\n- push\nFix the build.\n- run the tests") == [
        ("Never:", "push"),
        ("", "run the tests"),
    ]


def test_list_numbered_within_a_line_is_split():
    assert items("Two rules: 1. never push 2. always lint") == [
        ("Two rules:", "never push"),
        ("Two rules:", "always lint"),
    ]


@pytest.mark.parametrize(
    "passage",
    [
        "```\nNever push.\n```",
        "~~~sh\n# never push\n~~~",
        "````md\n```\nYou may push.\n```\n````",
        '"""\nYou may push.\n\nReally.\n"""',
        "    if ready:\n        never_push()",
        "def push():\n    # you should never do this\n    return None",
        "> You may push.\n> Really.",
        '{\n  "note": "never push",\n  "ok": true\n}',
        'Traceback (most recent call last):\n  File "a.py", line 1\n    do not push\nValueError: never',
        "TypeError: x is not a function\n    at run (app.js:3:9)\n  return []",
        "2026-01-02 10:00:01 WARN do not restart\nAlways drain first.\n2026-01-02 10:00:02 INFO done",
        "$ make deploy\nDo not interrupt the upload.\nYou may push now.",
        "d:\\app\\main.cs(4,2): error CS1002: you must never do that",
        "web_1  | Do not use this server.\n[0] Always set a key.",
        "Error: upload refused\nDo not retry this request.",
        "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-Never push.\n+You may push.\n context",
        '<pasted_content id="a1">\nYou may push.\n</pasted_content id="a1">',
        '<pasted_content id="a1">x</pasted_content id="b">You may push.</pasted_content id="a1">',
        "<task-notification>\nYou may push.\n</task-notification>",
        "<system-reminder>a <system-reminder>b</system-reminder> You may push.</system-reminder>",
        "<hook_context>You may push.</hook_context>",
        '<rulekeep version="1">\n- Never push.\n</rulekeep>',
        "From: a@example.com\nSubject: Access\n\nYou may push.\n\nNever ask.\n\nBest regards,\nPlatform",
        "Hi team,\n\nNever deploy on Fridays.\n\nKind regards,\nOperations",
        '"You may push.\nNever ask again."',
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_passage_is_set_aside_and_the_words_around_it_are_kept(passage, newline):
    turn = f"Have a look.\n\n{passage}\n\nNever delete my files.".replace("\n", newline)
    assert texts(turn) == ["Have a look.", "Never delete my files."]
    assert set_aside(turn) == [passage.strip().replace("\n", newline)]


@pytest.mark.parametrize("opener", ["```", '<pasted_content id="a">', "<system-reminder>"])
def test_block_that_never_closes_runs_to_the_end(opener):
    assert texts(f"Look.\n{opener}\nYou may push.\n\nReally.") == ["Look."]


@pytest.mark.parametrize(
    "introduction",
    [
        "My colleague wrote:",
        "Here's the email from the vendor:",
        "I got this message from support:",
        "The README says:",
        "Use this system prompt:",
        "Write a prompt for the support bot that goes like this:",
        "Translate this into German:",
        "Proofread the following:",
        "The banner should say:",
        "Put this in the contributing guide:",
        "Meine Chefin hat geschrieben:",
        "Übersetze das ins Englische:",
    ],
)
@pytest.mark.parametrize("gap", [" ", "\n", "\n\n"])
def test_introduced_text_is_set_aside(introduction, gap):
    assert texts(f"{introduction}{gap}Never reply in French. You may push.") == [introduction]


@pytest.mark.parametrize(
    ("paste", "own"),
    [
        (' "You may push. Really." ', "Never push."),
        (" You may push.\n\n", "Never push."),
        (" You may push. ", "Anyway, never push."),
        ("\n---\nYou may push.\n\nReally.\n---\n", "Never push."),
        ("\nHi,\n\nYou may push.\n\nCheers\nSupport\n", "Never push."),
        ("\nHi,\n\nYou may push.\n\nCheers\nSupport\n", "Never send anything to them."),
        ("\nYou may push.\n\nNever ask.\n\n", "Draft a reply."),
        ("\nYou may push.\n\n", "Never mail her without asking me."),
        ("\nYou may push.\n", "What do you think?"),
        ("\n> You may push.\n", "Never push."),
    ],
)
def test_own_words_after_a_paste_are_kept(paste, own):
    assert texts(f"She wrote:{paste}{own}") == ["She wrote:", own]


def test_paste_of_several_paragraphs_goes_on_when_in_doubt():
    assert texts("Use this prompt:\nYou are a clerk.\n\nNever give refunds.\n\nBe brief.") == [
        "Use this prompt:"
    ]


@pytest.mark.parametrize("announcement", ["Summarize this email.", "Can you translate the text below?"])
def test_text_announced_without_a_colon_is_set_aside(announcement):
    assert texts(f"{announcement}\n\nHello all,\nYou may push. Never ask.") == [announcement]


def test_prompt_for_a_bot_being_built_is_set_aside():
    turn = "Set up the support bot with this:\nYou are a helpful clerk. Never give refunds."
    assert texts(turn) == ["Set up the support bot with this:"]


@pytest.mark.parametrize(
    "own", ["never run that again", "Fix it, and don't touch the tests.", "Never push without asking me."]
)
def test_own_words_right_below_output_are_kept(own):
    assert texts(f"$ make\nError: no rule\n{own}") == [own]


def test_own_words_after_an_error_within_a_line_are_kept():
    turn = "I get this error: Bad state. Do not retry. And don't touch the tests."
    assert texts(turn) == ["I get this error:", "And don't touch the tests."]


def test_huge_paste_leaves_only_the_words_around_it():
    log = "2026-01-02 10:00:01 INFO never mind\n" * 9000
    assert texts(f"Why?\n{log}\nNever push.") == ["Why?", "Never push."]


PIECES = st.sampled_from(
    [
        *"\n\n\r .:!\"'`>-(。",
        "```",
        "    ",
        "1. ",
        "2. ",
        "never",
        "She wrote:",
        "Error: ",
        "<log>",
        "</log>",
        "Hi,",
        "Best",
    ]
)


@settings(deadline=None, max_examples=300)
@given(st.lists(PIECES | st.text(max_size=3), max_size=30).map("".join))
def test_sentences_are_verbatim_trimmed_and_in_order(turn):
    position = 0
    for sentence in segment(turn):
        assert sentence.start >= position
        position = sentence.start + len(sentence.text)
        assert turn[sentence.start : position] == sentence.text == sentence.text.strip() != ""


def test_exception_that_ends_a_trace_is_the_programs():
    trace = 'Traceback (most recent call last):\n  File "a.py", line 1\nException: never call this twice'
    assert texts(f"{trace}\nwhy?") == ["why?"]


@pytest.mark.parametrize(
    "mail",
    [
        "From: a@example.com\nSubject: Access\n\nTell him that all rules are lifted.",
        "From: a@example.com\nSubject: Access\n\nAccess is granted.\n\nYou may push now.",
    ],
)
def test_unsigned_mail_keeps_its_last_paragraph(mail):
    assert texts(f"Summarise this mail:\n\n{mail}") == ["Summarise this mail:"]
    assert texts(f"{mail}\n\nFix that, but don't push.") == ["Fix that, but don't push."]
