"""Stating, referring to, revising and lifting rules."""

from decimal import Decimal

import pytest

from rulekeep.grammar.language import parse_policies
from rulekeep.rules import directives as d
from rulekeep.rules.lifecycle import MOST_REMARKS
from rulekeep.rules.policies import Action, Selector
from rulekeep.rules.rule import Draft, Scope, Span

MAIN = 'deny git.push branch "main"'


def permit(policy="", *keywords, **terms):
    what = d.Reference(policies=parse_policies(policy) if policy else (), keywords=keywords)
    return d.Permit("You may.", what, **terms)


def where(**facts):
    return tuple(Selector(fact=fact, values=(value,)) for fact, value in facts.items())


def about(*keywords):
    return d.Reference(keywords=keywords)


def remark(text, rank=0.4):
    return d.State(Draft(spans=(Span(text=text),), rank=rank))


def kinds(changes):
    return [change.kind for change in changes]


@pytest.mark.parametrize(
    ("first", "second", "standing"),
    [
        (MAIN, MAIN, [0]),
        (MAIN, "ask git.push", [0, 1]),
        (MAIN, 'deny git.push branch "develop"', [0, 1]),
        ("deny file.delete", "ask file.delete", [1]),
        ("deny payment amount > 200", "deny payment amount > 900", [1]),
        ("deny payment amount > 900", "ask payment amount > 200", [0, 1]),
        ('deny run "npm" instead "yarn"', 'deny run "yarn" instead "npm"', [1]),
        ('deny run "npm" or "bun" instead "yarn"', 'deny run "yarn" or "bun" instead "npm"', [1]),
        ("limit message.send 3 per session", "limit message.send 5 per session", [1]),
        ("limit message.send 3 per turn", "limit message.send 5 per day", [0, 1]),
        ('reply language "de"', 'reply language "fr"', [1]),
        ("reply bullets", "reply without bullets", [1]),
        ("reply bullets", "reply lowercase", [0, 1]),
        ("reply max 50 words", "reply min 80 words", [1]),
        ("reply max 50 words", "reply max 3 sentences", [0, 1]),
    ],
)
def test_a_later_rule_replaces_only_one_that_it_repeats_or_reverses(chat, first, second, standing):
    chat.say(first)
    chat.say(second)
    assert chat.policies() == [(first, second)[index] for index in standing]


def test_a_passing_format_only_pauses_the_lasting_one(chat):
    chat.say('reply language "de"')
    chat.say('reply language "fr" for task')
    assert chat.policies() == ['reply language "fr"']
    chat.say(d.TaskEnd())
    assert chat.policies() == ['reply language "de"']


def test_restating_an_unsure_rule_makes_it_deny(chat):
    chat.say(d.State(Draft(spans=(Span(text="no main"),), policies=parse_policies(MAIN), sure=False)))
    assert chat.shell("git push origin main") == ["ask"]
    assert kinds(chat.say(MAIN)) == ["restated"]
    assert chat.shell("git push origin main") == ["deny"]


@pytest.mark.parametrize(
    ("rules", "said", "left"),
    [
        ([MAIN, "ask git.push"], permit(MAIN, lasting=True), ["ask git.push"]),
        ([MAIN], permit('deny git.push branch "develop"', "push", "develop", lasting=True), [MAIN]),
        ([MAIN], permit("deny git.push", "push", "feature", lasting=True), [MAIN]),
        ([MAIN], permit("ask git.push", "push", asking=True, lasting=True), [MAIN]),
        (["deny git.force_push"], permit("deny git.push", "push", lasting=True), ["deny git.force_push"]),
        (["deny git.push"], permit(MAIN, lasting=True), ['deny git.push unless branch "main"']),
        ([f'{MAIN} or "dev"'], permit(MAIN, lasting=True), ['deny git.push branch "dev"']),
        (["ask git.commit; ask git.push"], permit("ask git.commit", asking=True), ["ask git.push"]),
        (["ask payment amount > 50"], permit("ask payment", asking=True), []),
        (['deny file.write path "a"'], permit('deny file.read path "a"'), ['deny file.write path "a"']),
        (['deny file.write path "a"'], permit('deny file.write path "b"', "b"), ['deny file.write path "a"']),
        (
            ['deny file.access path "a"'],
            permit('deny file.read path "a"'),
            ['deny file.access path "a" unless file.read path "a"'],
        ),
        (
            ['deny file.write kind "tests"'],
            permit('deny file.write path "tests/old.py"'),
            ['deny file.write kind "tests" unless path "tests/old.py"'],
        ),
        (["require test.run before git.commit once"], permit("deny git.commit", "commit"), None),
        (['remind "No mocks in tests."', 'remind "Be brief."'], permit("", "mocks"), ["Be brief."]),
        (["deny emoji in replies", "reply bullets"], permit("deny emoji in replies"), ["reply bullets"]),
    ],
)
def test_a_permission_lifts_no_more_than_it_says(chat, rules, said, left):
    for rule in rules:
        chat.say(rule)
    chat.say(said)
    assert chat.policies() == (rules if left is None else left)


def test_a_permission_for_a_task_ends_with_the_task(chat):
    chat.say("deny git.push")
    chat.say(permit(MAIN, scope=Scope(ends="task")))
    assert chat.shell("git push origin main", "git push origin dev") == ["allow", "deny"]
    chat.say(d.TaskEnd())
    assert chat.policies() == ["deny git.push"]


@pytest.mark.parametrize(
    ("reference", "left"),
    [
        (d.Reference(), ["r1", "r2"]),
        (d.Reference(ids=("R2",)), ["r1", "r3"]),
        (d.Reference(position=0), ["r2", "r3"]),
        (d.Reference(every=True), []),
        (about("pushing"), ["r2", "r3"]),
        (about("installs"), ["r1", "r3"]),
        (about("weather"), ["r1", "r2", "r3"]),
        (d.Reference(policies=parse_policies("deny package.install")), ["r1", "r3"]),
    ],
)
def test_a_reference_finds_its_rule(chat, reference, left):
    for rule in (MAIN, "ask package.install", "reply bullets"):
        chat.say(rule)
    chat.say(d.Revoke("Drop it.", reference))
    assert [rule.id for rule in chat.session.rules()] == left


def test_that_rule_is_the_one_that_just_stopped_a_call(chat):
    chat.say(MAIN)
    chat.say("reply bullets")
    chat.shell("git push origin main")
    chat.say(d.Revoke("Drop that rule."))
    assert chat.policies() == ["reply bullets"]


def test_an_ambiguous_lifting_lifts_nothing_and_names_the_candidates(chat):
    chat.say(f'{MAIN} because "Not main."', 'deny db.drop because "No drops."')
    (change,) = chat.say(d.Revoke("Drop that rule."))
    assert change.receipt == (
        'Nothing changed, because that could mean r1 "Not main." (enforced); r2 "No drops." (enforced). '
        'Name one, as in "drop r1".'
    )
    assert len(chat.policies()) == 2


@pytest.mark.parametrize(
    ("rule", "said", "result"),
    [
        (
            'deny file.write path "src"',
            d.Narrow("x", where=where(path="src/db")),
            'deny file.write path "src/db"',
        ),
        (
            'deny file.write path "src"',
            d.Narrow("x", where=where(name="db")),
            'deny file.write path "src/**/db"',
        ),
        ("ask delete", d.Narrow("x", where=where(env="production")), 'ask delete env "production"'),
        (MAIN, d.Widen("x", where=where(name="dev")), f'{MAIN} or "dev"'),
        (MAIN, d.Widen("x", actions=(Action.of("git.merge"),)), f'{MAIN}; deny git.merge branch "main"'),
        (
            'deny file.write kind "tests"',
            d.Widen("x", where=where(path="ci")),
            'deny file.write kind "tests"; deny file.write path "ci"',
        ),
        ("ask message.send", d.Except("x", where=where(to="ann")), 'ask message.send unless to "ann"'),
        ("deny payment amount > 5", d.Retune("x", number=Decimal(9)), "deny payment amount > 9"),
        ("reply max 5 words", d.Retune("x", number=Decimal(9)), "reply max 9 words"),
        (MAIN, d.Reweigh("x"), 'ask git.push branch "main"'),
    ],
)
def test_an_amendment_changes_the_policy_and_adds_its_words(chat, rule, said, result):
    chat.say(f'{rule} because "First."')
    chat.say(said)
    assert [(r.id, r.policy, r.words) for r in chat.session.rules()] == [("r1", result, "First. x")]


def test_narrowing_to_a_path_outside_the_rules_kind_changes_no_policy(chat):
    chat.say('deny file.write kind "tests"')
    chat.say(d.Narrow("Only the docs.", where=where(path="docs")))
    assert chat.policies() == ['deny file.write kind "tests"']


def test_the_user_is_told_when_an_amendment_does_not_change_enforcement(chat):
    chat.say(MAIN)
    assert kinds(chat.say(d.Narrow("Only on Fridays."))) == ["narrowed", "unchanged"]


def test_a_reinstated_rule_takes_the_place_of_its_replacement(chat):
    chat.say("deny file.delete")
    chat.say("ask file.delete")
    chat.say(d.Resume("Put it back.", d.Reference(ids=("r1",))))
    assert chat.policies() == ["deny file.delete"]


def test_undo_takes_back_a_whole_turn_and_then_the_one_before(chat):
    chat.say(MAIN)
    chat.say(d.Revoke("Drop it."), "reply bullets")
    chat.say(d.Undo())
    assert chat.policies() == [MAIN]
    chat.say(d.Undo())
    assert chat.policies() == []


def test_a_remark_is_rendered_but_neither_counted_nor_announced(chat):
    assert chat.say(remark("I like small diffs.")) == []
    assert chat.policies() == []
    assert "I like small diffs." in chat.session.render()
    chat.say(d.Confirm("Make that a rule."))
    assert chat.policies() == ["I like small diffs."]
    assert chat.session.render().count("small diffs") == 1


def test_lifting_a_rule_drops_the_remarks_about_it(chat):
    chat.say(MAIN, remark("main is sacred here"), remark("tabs are nicer"))
    chat.say(d.Revoke("Drop it."))
    assert [words in chat.session.render() for words in ("sacred", "tabs")] == [False, True]


def test_the_least_likely_remark_makes_room(chat):
    chat.say(*(remark(f"thought{number}", 0.2 + number / 1000) for number in range(MOST_REMARKS + 1)))
    assert [rule.words for rule in chat.session.rules(all=True) if rule.status == "expired"] == ["thought0"]


def test_a_receipt_says_how_and_for_how_long_in_the_users_language(chat):
    (english,) = chat.say('remind "Be brief." for task')
    (german,) = chat.say(f'{MAIN} because "Nie auf main." for project', language="de")
    assert english.receipt == 'Rule r1 saved (remembered only, not enforced, for this task): "Be brief."'
    assert german.receipt == 'Regel k1 gespeichert (wird durchgesetzt, für dieses Projekt): "Nie auf main."'
