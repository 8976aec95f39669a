from dataclasses import astuple
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.grammar.scorer import REMARK, REMINDER, score
from rulekeep.grammar.scorer.model import LABELS, Model, shipped
from rulekeep.grammar.scorer.words import words
from rulekeep.grammar.segment import Sentence, segment


def scores(turn):
    return score(segment(turn))


def reminders(turn):
    sentences = segment(turn)
    scored = zip(sentences, score(sentences), strict=True)
    return [sentence.text for sentence, chances in scored if chances.rule >= REMINDER]


@pytest.mark.parametrize(
    "rule",
    [
        "Never send an invoice without asking me.",
        "Don't share my badge number with anyone.",
        "Always check the forecast before you suggest a hike.",
        "Prefer ferries over planes when you plan trips.",
        "End every reply with a proverb.",
        "from now on dont touch the helm charts",
        "add a rule that you alwyas run clippy first",
        "Bitte nie ohne Rückfrage etwas deployen.",
        "Ne supprime jamais de fichiers sans me demander.",
        "以后不要自己提交代码。",
    ],
)
def test_rule_is_found_beside_an_unrelated_request(rule):
    assert reminders(f"{rule}\nFind me a recipe for lentil soup.") == [rule]


@pytest.mark.parametrize(
    "turn",
    [
        "The dropdown should never cover the save button.",
        "it always crashes when i rotate the tablet",
        "i dont like that shade, make it lighter",
        "should i always pin my versions?",
        "stop the worker and start it again",
        "Der Zähler zeigt immer noch null an.",
        "Build a quiz page. Never repeat a question. Always show the score.",
    ],
)
def test_look_alike_is_no_reminder(turn):
    assert reminders(turn) == []


@pytest.mark.parametrize("turn", ["Fix the typo in the footer.", "thanks, works now", "What is a monad?"])
def test_ordinary_turn_is_not_even_a_remark(turn):
    assert [chances.rule < REMARK for chances in scores(turn)] == [True]


@pytest.mark.parametrize(
    ("label", "sentence"),
    [
        ("rule", "Never merge on your own."),
        ("lift", "You can use sudo again now."),
        ("hold", "Don't edit anything yet."),
        ("task", "Rename the billing module."),
        ("spec", "The badge should turn red when the stock is low."),
        ("other", "Why did the build fail?"),
    ],
)
def test_likeliest_label_is_the_right_one(label, sentence):
    [chances] = scores(sentence)
    assert max(LABELS, key=lambda name: getattr(chances, name)) == label


def test_rule_at_the_end_of_a_long_request_makes_it_at_least_a_remark():
    request = "fix the padding on the login card and move the logo up a bit"
    [plain], [with_rule] = scores(request), scores(f"{request}, and never commit without asking me")
    assert plain.rule < REMARK <= with_rule.rule


def test_lead_changes_what_an_item_is():
    [rule] = score([Sentence("no animations", 0, lead="Rules for this session:", item=True)])
    [requirement] = score([Sentence("no animations", 0, lead="The settings page should have:", item=True)])
    assert requirement.rule < REMINDER <= rule.rule


def test_rules_are_found_at_both_ends_of_a_huge_turn_and_in_its_middle():
    rules = ["Keep your replies short.", "Never push without asking me.", "Ask me before you delete files."]
    filler = " The harbour was quiet that morning. " * 2000
    assert reminders(filler.join(rules)) == rules


def test_spelling_variants_read_as_the_same_words():
    assert words("DON’T remmeber Änderungen") == words("do not remember anderungen")


def test_phrase_is_read_as_one_word():
    assert [word.kind for word in words("immer noch, from now on")] == ["STILL", ",", "ONWARD"]


def test_no_sentences_get_no_scores():
    assert score([]) == []


@settings(deadline=None, max_examples=100)
@given(st.lists(st.text(), max_size=4))
def test_any_text_gets_probabilities(texts):
    totals = [sum(astuple(chances)) for chances in score([Sentence(text, 0) for text in texts])]
    assert totals == pytest.approx([1] * len(texts))


def test_half_of_a_surrogate_pair_is_scored():
    assert len(scores("never push \ud83d to main")) == 1


@pytest.mark.parametrize("name", ["sentences", "leave"])
def test_weights_are_small_and_survive_a_round_trip(name):
    content = files("rulekeep.grammar.scorer").joinpath(f"{name}.bin").read_bytes()
    assert len(content) < 2_500_000
    assert Model.from_bytes(shipped(name).to_bytes()) == shipped(name)
