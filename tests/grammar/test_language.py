from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep import RuleSyntaxError
from rulekeep.grammar.language import parse_policies, parse_rule
from rulekeep.rules import policies as p
from rulekeep.rules.rule import Draft, Moment, Scope, Span

NOW = Moment(4, datetime(2030, 1, 1, tzinfo=UTC))
of = p.Action.of

EXAMPLES = {
    'ask message.send unless to "*@example.com"': p.ActionApproval(
        action=of("message.send"), unless=(of("message.send", to="*@example.com"),)
    ),
    "ask git.commit unless requested": p.ActionApproval(action=of("git.commit"), unless_requested=True),
    "ask payment amount > 500": p.ActionApproval(
        action=p.Action(effect="payment", bound=p.Bound(comparison=">", amount=Decimal(500)))
    ),
    'deny git.push branch "main"': p.ActionDeny(action=of("git.push", branch="main")),
    'deny run "terraform destroy"': p.ActionDeny(action=of("run", command="terraform destroy")),
    'deny run "npm" instead "pnpm"': p.ActionDeny(action=of("run", command="npm"), instead="pnpm"),
    'deny tool "WebFetch"': p.ActionDeny(action=of("tool", name="WebFetch")),
    'deny file.read path "confidential/**"': p.PathDeny(action=of("file.read", path="confidential/**")),
    'deny file.write path "src/**"': p.PathDeny(action=of("file.write", path="src/**")),
    'deny file.create path "*.md" unless path "docs/**"': p.PathDeny(
        action=of("file.create", path="*.md"), unless=(of("file.create", path="docs/**"),)
    ),
    "reply bullets": p.ReplyShape(shape="bullets"),
    "reply max 100 words": p.ReplyLength(bound="max", count=100, unit="words"),
    'reply ends "Anything else?"': p.ReplyText(position="ends", texts=("Anything else?",)),
    'reply language "de"': p.ReplyLanguage(language="de"),
    "reply without code blocks": p.ReplyFeature(feature="code blocks"),
    'deny text "Co-Authored-By" in git.commit': p.ContentDeny(
        texts=("Co-Authored-By",), actions=(of("git.commit"),)
    ),
    "deny card numbers in calls, replies": p.ContentDeny(
        content="card numbers", actions=(p.EVERY_CALL,), replies=True
    ),
    'require text starting "FIX:" in git.commit': p.ContentRequire(
        position="starting", texts=("FIX:",), actions=(of("git.commit"),)
    ),
    'require run "pytest" before git.commit since last edit': p.Prerequisite(
        needs=of("run", command="pytest"), before=of("git.commit")
    ),
    "require web.search before reply each turn": p.Prerequisite(
        needs=of("web.search"), before=None, freshness="each turn"
    ),
    "limit message.send 3 per session": p.Limit(action=of("message.send"), most=3),
    "limit payment 200 total per day": p.Limit(action=of("payment"), most=200, total=True, per="day"),
    "halt": p.Halt(),
}


@pytest.mark.parametrize(("text", "policy"), EXAMPLES.items(), ids=list(EXAMPLES))
def test_example_parses_and_prints_back(text, policy):
    draft = parse_rule(text, NOW)
    assert (draft.policies, draft.policy, draft.words) == ((policy,), text, text)


@pytest.mark.parametrize(
    "text",
    [
        'DENY Git.Push BRANCH "Main"',
        "deny git.push branch 'Main'",
        "deny git.push branch “Main”",
        "deny git.push branch „Main“",
        "deny git.push branch ‘Main’",
        '  deny\tgit.push\u00a0branch\n"Main"; ',
        'deny git.push branch "Main"  # it\'s protected',
    ],
)
def test_case_spacing_and_quotes_do_not_change_a_rule(text):
    assert parse_policies(text) == (p.deny(of("git.push", branch="Main")),)


def test_backslash_escapes_only_in_double_quotes():
    (policy,) = parse_policies(r"""deny text "a\"b\n#" or 'C:\new' in replies""")
    assert policy.texts == ('a"b\n#', r"C:\new")


@pytest.mark.parametrize("tail", ['because "Reviews first." for task', 'for task because "Reviews first."'])
def test_rule_has_policies_words_and_scope(tail):
    assert parse_rule(f"deny git.push; ask git.commit {tail}", NOW) == Draft(
        spans=(Span(text="Reviews first."),),
        policies=(p.deny(of("git.push")), p.ActionApproval(action=of("git.commit"))),
        scope=Scope(ends="task"),
    )


def test_reminder_has_words_and_no_policy():
    assert parse_rule('remind "Be brief."', NOW) == Draft(
        spans=(Span(text="Be brief."),), category="preference"
    )


@pytest.mark.parametrize(
    ("text", "scope"),
    [
        ("for session", Scope()),
        ("for project", Scope(reach="project")),
        ("for 1 turn", Scope(last_turn=5)),
        ("for 1.5 hours for owner", Scope(until=NOW.time + timedelta(minutes=90), reach="owner")),
        ('until "2031-05-17T18:00Z"', Scope(until=datetime(2031, 5, 17, 18, tzinfo=UTC))),
        ('until "go-ahead"', Scope(ends="go-ahead")),
        ('until "3 reviews are in"', Scope(condition="3 reviews are in")),
    ],
)
def test_scope_counts_from_now(text, scope):
    assert parse_rule(f"halt {text}", NOW).scope == scope


# The ^ marks the column of the fault, and is no part of the rule.
MISTAKES = [
    ("^", "the rule is empty", 'expected "ask", "deny", "halt", "limit", "remind", "reply" or "require"'),
    ("^dney git.push", 'unexpected "dney"', 'did you mean "deny"?'),
    ("^block git.push", 'unexpected "block"', 'did you mean "deny"?'),
    (
        "^Please never push to main",
        'unexpected "Please"',
        'expected "ask", "deny", "halt", "limit", "remind", "reply" or "require"',
    ),
    (
        "^allow git.push",
        'there is no "allow": what no rule stops is allowed',
        'add an exception to a rule with "unless", or revoke the rule',
    ),
    ("^\u200bhalt", "unexpected invisible character U+200B", "delete it"),
    ('deny ^file.raed path "x"', 'unknown effect "file.raed"', 'did you mean "file.read"?'),
    ("deny ^push", 'unknown effect "push"', "write git.push"),
    ("deny ^git push", 'unknown effect "git push"', "join an effect's words with a dot, as in git.push"),
    ("deny run ^terraform", "terraform has no quotes", 'write "terraform"'),
    ("deny tool ^WebFetch", "WebFetch has no quotes", 'write "WebFetch"'),
    ("deny file.read path ^Secrets/**", "Secrets/** has no quotes", 'write "Secrets/**"'),
    ("deny file.read path `^.env`", ".env has no quotes", 'write ".env"'),
    ("deny file.read ^path", '"path" has no value', 'write path "..."'),
    ('deny ^file.read "x"', "file.read takes no text of its own", 'name the fact, as in path "src"'),
    (
        'deny file.read path^="x"',
        'unexpected "="',
        'put a space between a selector and its value, as in path "src"',
    ),
    ('deny file.read ^pth "x"', 'file.read has no "pth"', 'did you mean "path"?'),
    ('deny file.read ^kind "secret"', 'unknown kind "secret"', 'did you mean "secrets"?'),
    (
        'deny file.read ^path "src\\tests"',
        "a backslash in this path starts an escape",
        "write / between folders",
    ),
    ('deny git.push ^to "main"', 'git.push has no "to"', "use one of branch, env, remote, via"),
    ('deny git.push branch ^"main', "this quote is never closed", "add the closing quote"),
    ('deny git.push branch ^""', "the quotes are empty", "write something between them"),
    ('deny git.push branch "a"^, "b"', "nothing joins these values", 'write "a" or "b"'),
    ('deny git.push branch "a" ^branch "b"', '"branch" is given twice', 'write branch "a" or "b"'),
    (
        "deny git.push ^and git.commit",
        'unexpected "and"',
        'leave it out between selectors, and write ";" between policies',
    ),
    ('deny git.push ^except branch "a"', 'unexpected "except"', 'did you mean "unless"?'),
    (
        "deny git.push unless ^git.commit",
        "the exception must be a part of this git.push",
        "narrow or drop it",
    ),
    (
        "deny git.push ^unless requested",
        '"unless requested" does not go with deny',
        "write ask in place of deny",
    ),
    ('ask run "npm" ^instead "pnpm"', '"instead" does not go with ask', "write deny in place of ask"),
    ("ask payment amount ^500", "an amount needs a comparison", "use >, >=, < or <=, as in amount > 500"),
    ("ask ^payment > 500", '"payment" cannot be compared', "write amount > 500"),
    (
        "ask payment amount > ^$1,000",
        "$1,000 is not a plain number",
        "leave out the currency and the commas, as in 1000.50",
    ),
    (
        "^limit message.send 3",
        "the limit is not complete",
        "give an action, a number and a period, as in limit message.send 3 per day",
    ),
    ("limit message.send 3 per ^week", 'unknown period "week"', "use one of day, hour, session, turn"),
    ("limit message.send ^1.5 per day", "1.5 is not a whole number", "leave out the decimals"),
    ("limit git.push 3 ^total per day", "git.push has no amount to add up", 'drop "total"'),
    ('deny text "x"^', "the rule ends too early", 'expected "in"'),
    ('deny text "x" in ^reply', 'unknown place "reply"', "write calls or replies"),
    (
        "deny ^passwords in calls",
        'unknown content "passwords"',
        'write text "...", card numbers, bank accounts, phone numbers, email addresses, secrets or emoji',
    ),
    (
        'require text ^"x" in git.commit',
        "the text has no position",
        "write starting, ending or containing before it",
    ),
    (
        "require test.run before git.commit ^since yesterday",
        "unknown freshness",
        "write since last edit, each turn, each target or once",
    ),
    ("reply ^max 100", "the length is not complete", "give a number and a unit, as in reply max 100 words"),
    ("reply max ^0 words", "0 is too small", "write 1 or more"),
    ('reply language ^"german"', '"german" is no language code', 'write two letters, such as "en" or "de"'),
    ("reply ^without emoji", "emoji are content, not a feature", "write deny emoji in replies"),
    ('reply ends ^with "x"', 'unexpected "with"', "leave it out"),
    ("halt for ^projet", 'unknown scope "projet"', 'did you mean "project"?'),
    ("halt for 2 ^months", 'unknown unit "months"', "use turns, minutes, hours, days, weeks"),
    ("halt for ^999999999999 weeks", "that is too far away", "leave the scope out"),
    ('halt until ^"2029-12-01"', "the rule would already be over", "give a later end"),
    ('halt until ^"17.05.2031"', '"17.05.2031" is no date', 'write it as "2031-05-17 18:00"'),
    ("halt for project for ^owner", "this scope contradicts an earlier one", "keep one of the two"),
    (
        "halt for 2 turns for ^project",
        "turns are counted in one session only",
        "give a kept rule a time instead",
    ),
    ('remind "a" because ^"b"', "the rule already has its words", "put them all in one pair of quotes"),
]


@pytest.mark.parametrize(("marked", "fault", "remedy"), MISTAKES, ids=[marked for marked, *_ in MISTAKES])
def test_mistake_gets_its_fault_column_and_remedy(marked, fault, remedy):
    with pytest.raises(RuleSyntaxError) as raised:
        parse_rule(marked.replace("^", ""), NOW)
    error = raised.value
    assert (error.fault, error.column, error.remedy) == (fault, marked.index("^") + 1, remedy)


@pytest.mark.parametrize("text", EXAMPLES)
def test_correct_part_of_a_rule_is_never_blamed(text):
    with pytest.raises(RuleSyntaxError, match='unknown scope "projet"'):
        parse_rule(f'{text} because "allow this and that = fine" for projet', NOW)


WORDS = sorted({word for marked, *_ in MISTAKES for word in marked.replace("^", "").split()} | {";", "{}"})


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from(["", *EXAMPLES]), st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=5))
def test_any_text_is_a_rule_or_a_syntax_error(start, words):
    text = " ".join([start, *words])
    try:
        parse_rule(text, NOW)
    except RuleSyntaxError as error:
        column = error.column
    else:
        column = 1
    assert 1 <= column <= len(text) + 1
