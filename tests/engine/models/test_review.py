"""A compiler model that is a function: what it is told, and what becomes of its answers."""

import json
import threading

import pytest

from rulekeep import CompilerModel, Session, UsageError

HINT = "Who broke the main branch again?"
"""Words in which the grammar finds no rule."""
LIFTING = "The branch has been repaired."
NO_PUSH = 'deny git.push branch "main"'


def answer(*rules, lifts=()):
    return json.dumps(
        {
            "rules": [{"quote": quote, "policy": policy} for quote, policy in rules],
            "lifts": [{"rule": rule, "quote": quote} for rule, quote in lifts],
        }
    )


class Script:
    """Gives these answers in order, and after them finds nothing."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.prompts = []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        return self.answers.pop(0) if self.answers else answer()


@pytest.fixture
def using(project):
    return lambda compiler: Session("test", compiler=compiler)


def kinds(changes):
    return [change.kind for change in changes]


def rules(session):
    return [(rule.id, rule.policy, rule.sure) for rule in session.rules()]


@pytest.mark.parametrize("wrapping", ["{}", "Sure:\n```json\n{}\n```", "<think>{{no}}</think>{}"])
def test_rule_that_only_the_model_finds_asks(using, wrapping):
    session = using(model := Script(wrapping.format(answer((HINT, NO_PUSH)))))
    assert kinds(session.observe(HINT)) == ["added"]
    assert (rules(session), session.rule("r1").source.compiler) == ([("r1", NO_PUSH, False)], "model")
    assert (len(model.prompts), session.invitation()) == (1, "")


def test_rule_that_the_grammar_compiled_is_not_doubled(using):
    session = using(Script(answer(("Never push to main", "ask git.push"))))
    assert kinds(session.observe("Never push to main.")) == ["added"]
    assert rules(session) == [("r1", NO_PUSH, True)]


def test_reminder_of_the_same_turn_gets_one_receipt(using):
    session = using(Script(answer(("the wobbly bits", 'deny file.write path "wobbly"'))))
    assert kinds(session.observe("Always keep your hands off the wobbly bits.")) == ["compiled"]


def test_model_is_sent_own_words_reply_and_rules_with_secrets_masked(using):
    session = using(model := Script())
    session.add('deny payment because "Not with 4111 1111 1111 1111."')
    session.observe_assistant("I found 5555 5555 5555 4444.")
    session.observe("Voici 4012 8888 8888 1881 pour toi.\n```\nprivate code\n```")
    assert json.loads(model.prompts[0].splitlines()[-1]) == {
        "rules_in_force": [{"id": "r1", "words": "Not with [hidden].", "policy": "deny payment"}],
        "agent_reply": "I found [hidden].",
        "user_message": "Voici [hidden] pour toi.",
    }


def test_model_is_not_asked_about_words_that_are_not_the_users(using):
    session = using(model := Script())
    session.observe(HINT, origin="tool")
    session.observe("```\ncode\n```")
    assert model.prompts == []


def test_model_is_asked_once_and_outside_any_transaction(using):
    other, seen = using(False), []

    def model(prompt):
        seen.append(rules(other))
        other.add("ask payment")
        return answer((HINT, NO_PUSH))

    using(model).observe(f"Never deploy. {HINT}")
    assert seen == [[("r1", "deny deploy", True)]]
    assert [rule.policy for rule in other.rules()] == ["deny deploy", "ask payment", NO_PUSH]


def test_fault_is_shown_to_the_model_for_one_repair(using):
    session = using(model := Script(answer((HINT, "deny git.psuh")), answer((HINT, NO_PUSH))))
    assert kinds(session.observe(HINT)) == ["added"]
    assert 'rules.0: unknown effect "git.psuh" (column 6); did you mean "git.push"?' in model.prompts[1]


@pytest.mark.parametrize(
    "wrong",
    [
        "",
        "INJECTED",
        "\ud800",
        '{"rules": ' + "[" * 100_000 + "}",
        '{"rules": "INJECTED", "lifts": []}',
        '{"rules": [], "lifts": [], "INJECTED": true}',
        answer(*[(HINT, NO_PUSH)] * 13),
        answer(("INJECTED", NO_PUSH)),
        answer((HINT, 'deny git.push because "INJECTED"')),
        answer((HINT, 'deny git.push instead "INJECTED"')),
        answer((HINT, "deny git.push for owner")),
        answer(lifts=[("INJECTED", HINT)]),
        answer(lifts=[("r1", "INJECTED")]),
    ],
    ids=lambda wrong: ascii(wrong[:70]),
)
def test_wrong_answer_leaves_the_grammars_result(using, wrong, caplog):
    session = using(model := Script(wrong, wrong))
    changes = session.observe(f"Never deploy. {HINT}")
    assert (kinds(changes), rules(session)) == (["added", "failed"], [("r1", "deny deploy", True)])
    assert (len(model.prompts), "the compiler model failed" in caplog.text) == (2, True)
    assert "INJECTED" not in f"{changes} {session.render()} {caplog.text}"


def test_sound_part_of_an_answer_outlives_a_failed_repair(using):
    session = using(Script(answer((HINT, NO_PUSH), ("Invented.", None)), "no"))
    assert kinds(session.observe(HINT)) == ["added", "failed"]


def test_model_cannot_bring_back_what_the_turn_lifted(using):
    session = using(Script(answer(("Merci", NO_PUSH))))
    session.add(NO_PUSH)
    assert (kinds(session.observe("Drop r1. Merci.")), rules(session)) == (["revoked", "failed"], [])


def test_slow_function_is_abandoned(using):
    release = threading.Event()
    session = using(CompilerModel(lambda _: release.wait() and answer((HINT, NO_PUSH)), timeout=0.05))
    changes = session.observe(HINT)
    release.set()
    assert [change.receipt for change in changes] == [
        "The grammar's reading stands, because the compiler model failed: no answer within 0.05 s; "
        "raise the timeout, or use a faster model."
    ]


@pytest.mark.parametrize(
    ("model", "cause"), [(lambda _: {}["made-up-key"], "it raised KeyError;"), (len, "it returned int;")]
)
def test_broken_function_is_named_without_its_message(using, model, cause, caplog):
    (change,) = using(model).observe(HINT)
    assert cause in change.receipt
    assert "made-up-key" not in change.receipt + caplog.text


@pytest.fixture
def asked(using):
    """A session whose user has just been asked whether to lift r1."""
    session = using(Script(answer(lifts=[("r1", LIFTING)])))
    session.add(NO_PUSH)
    assert [change.receipt for change in session.observe(LIFTING)] == [
        f'Did you mean to lift r1 "{NO_PUSH}" (enforced)? '
        'Nothing changes unless you answer "yes" or "drop r1".'
    ]
    assert rules(session) == [("r1", NO_PUSH, True)]
    return session


@pytest.mark.parametrize("yes", ["yes", "Yes, please!", "Ja.", "drop r1"])
def test_lifting_waits_for_the_users_yes(asked, yes):
    asked.observe_assistant("The push is still blocked.")
    assert (kinds(asked.observe(yes)), rules(asked)) == (["revoked"], [])


@pytest.mark.parametrize("turns", [["no"], ["great"], ["Yes, fix the tests."], ["Hm.", "yes"]])
def test_anything_but_a_yes_in_the_next_turn_lifts_nothing(asked, turns):
    asked.observe("yes", origin="subagent")
    for turn in turns:
        asked.observe(turn)
    assert rules(asked) == [("r1", NO_PUSH, True)]


def test_yes_that_may_answer_the_agent_lifts_nothing(asked):
    asked.observe_assistant("Shall I run the tests?")
    assert (kinds(asked.observe("yes")), len(asked.rules())) == (["unconfirmed"], 1)


def test_yes_that_may_answer_a_held_call_lifts_nothing(asked):
    asked.add("ask message.send")
    asked.check("send_email", {"to": "ann@example.com"})
    assert (kinds(asked.observe("yes")), len(asked.rules())) == (["unconfirmed", "granted"], 2)


def test_lifting_sentence_that_was_taken_for_a_rule_goes_with_the_yes(using):
    lifting = "From now on, treat the branch as repaired."
    session = using(Script(answer(lifts=[("r1", lifting)])))
    session.add(NO_PUSH)
    assert kinds(session.observe(lifting)) == ["added", "suggested"]
    session.observe("yes")
    assert session.render() == ""


def test_yes_to_the_lifting_ends_no_hold(asked):
    asked.add('deny file.write until "go-ahead"')
    asked.observe("yes")
    assert rules(asked) == [("r2", "deny file.write", True)]


def test_locked_rule_is_neither_sent_nor_offered(project):
    (project / "rules").write_text(NO_PUSH)
    model = Script(*[answer(lifts=[("L1", LIFTING)])] * 2)
    assert kinds(Session("test", rules_file="rules", compiler=model).observe(LIFTING)) == ["failed"]
    assert '"rules_in_force": []' in model.prompts[0]


async def coroutine(prompt):
    return prompt


@pytest.mark.parametrize(
    ("model", "options", "fault"),
    [
        (7, {}, "neither a model's name nor a plain function"),
        (coroutine, {}, "neither a model's name nor a plain function"),
        (str, {"key": "made-up"}, "takes no URL or key"),
        (str, {"timeout": 0}, "timeout"),
        (str, {"timeout": float("nan")}, "timeout"),
        ("small", {}, "write openai:MODEL or anthropic:MODEL"),
        ("openai:small", {}, "set OPENAI_API_KEY"),
        ("openai:small", {"url": "localhost:8080"}, "URL is not valid"),
        ("openai:small", {"url": "file:///answer"}, "URL is not valid"),
        ("openai:small", {"url": "http://ann:made-up@localhost"}, "URL is not valid"),
        ("openai:small", {"key": "made-up\nkey"}, "copy it again"),
    ],
)
def test_faulty_configuration_is_refused_without_the_key(monkeypatch, model, options, fault):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(UsageError, match=fault) as refused:
        CompilerModel(model, **options)
    assert "made-up" not in str(refused.value)
