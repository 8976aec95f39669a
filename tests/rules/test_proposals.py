"""The gate, as an agent meets it: it may quote the user, and may only tighten."""

import asyncio

import pytest

from rulekeep import Session, UsageError
from rulekeep.rules import lifecycle
from rulekeep.rules.proposals import MOST_PER_TURN
from rulekeep.rules.rule import Draft, Span

HINT = "Who broke the main branch again?"
"""Words in which the grammar finds no rule."""
VAGUE = "Always keep your hands off the wobbly bits."
NO_PUSH = 'deny git.push branch "main"'
NO_WOBBLY = 'deny file.write path "wobbly/**"'


def rules(session):
    return [(rule.id, rule.words, rule.policy, rule.sure) for rule in session.rules()]


def push(session):
    return session.explain("Bash", {"command": "git push origin main"}).verdict


def refusal(session, quote, policy=None):
    before = session.rules(all=True)
    with pytest.raises(UsageError) as refused:
        session.propose(quote, policy)
    assert session.rules(all=True) == before
    return str(refused.value)


def test_proposed_rule_asks_until_the_user_confirms_it(session):
    session.observe(f"Fix the test. {HINT}")
    change = session.propose(HINT, NO_PUSH)
    assert change.receipt == (
        f'Rule r1 saved (asks first until you confirm it, for this session): "{HINT}", read as `{NO_PUSH}`'
    )
    assert (change.rules[0].source.compiler, push(session)) == ("proposal", "ask")
    session.observe("Make that a rule.")
    assert (rules(session), push(session)) == ([("r1", HINT, NO_PUSH, True)], "deny")


def test_quote_without_a_policy_becomes_a_reminder(session):
    session.observe("请始终保持礼貌。")
    asyncio.run(session.apropose("保持礼貌"))
    assert rules(session) == [("r1", "请始终保持礼貌。", "", True)]


def test_proposed_reply_rule_does_not_claim_to_be_enforced(session):
    session.observe("Réponds brièvement.")
    assert "not enforced until you confirm it" in session.propose("brièvement", "reply max 5 words").receipt
    assert session.check_reply("one two three four five six").verdict == "allow"


def test_reminder_is_upgraded_and_keeps_its_scope(session):
    session.observe(VAGUE)
    assert session.propose("hands off the wobbly bits", f"{NO_WOBBLY} for 1 turns").kind == "compiled"
    assert rules(session) == [("r1", VAGUE, NO_WOBBLY, False)]
    assert session.rule("r1").scope.is_endless


def test_remark_is_replaced_by_the_rule(session):
    session.observe(HINT)
    remark = Draft(spans=(Span(text="broke the main branch"),), rank=0.5)
    session._workspace.run(lambda desk: lifecycle.state(desk.book, remark), by="scorer")
    assert "broke the main branch" in session.invitation()
    session.propose(HINT, NO_PUSH)
    assert (session.render().count("broke the main branch"), session.invitation()) == (1, "")


def test_second_policy_for_a_sentence_joins_the_first(session):
    session.observe(HINT)
    session.propose(HINT, NO_PUSH)
    session.propose(HINT, "deny git.force_push")
    assert session.propose(HINT, NO_PUSH).kind == "known"
    assert rules(session) == [("r1", HINT, f"{NO_PUSH}; deny git.force_push", False)]


@pytest.mark.parametrize("policy", [None, "ask git.push", f'{NO_PUSH} unless remote "origin"'])
def test_what_the_grammar_enforces_is_left_alone(session, policy):
    session.observe("Never push to main.")
    assert session.propose("push to main", policy).kind == "known"
    assert rules(session) == [("r1", "Never push to main.", NO_PUSH, True)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (NO_PUSH, 'ask git.push branch "main"'),
        (NO_PUSH, f"{NO_PUSH} for 1 turns"),
        ("limit git.push 0 per session", "limit git.push 99 per session"),
        ("reply max 5 words", "reply max 500 words"),
    ],
)
def test_proposal_replaces_no_rule(session, old, new):
    rule = session.add(old)
    session.observe("Merci beaucoup.")
    session.propose("Merci beaucoup.", new)
    assert session.rule("r1") == rule


def test_kept_reminder_gives_other_sessions_no_proposed_policy(session, project):
    session.observe(VAGUE)
    session.keep("r1")
    session.propose(VAGUE, NO_WOBBLY)
    assert rules(Session("later", cwd=project)) == [("k1", VAGUE, "", True)]


@pytest.mark.parametrize(
    ("turn", "quote", "words"),
    [
        ("Ne pousse jamais sur main.", "pousse", "Ne pousse jamais sur main."),
        ("N’écris\u00a0rien  ici.", "n'écris rien ici", "N’écris rien ici."),
        (
            "Interdit :\n- toucher au wiki\n- pousser sur main",
            "pousser sur main",
            "Interdit : pousser sur main",
        ),
        ("Le wiki est à moi. Laisse-le. Merci.", "à moi. Laisse-le", "Le wiki est à moi. Laisse-le."),
    ],
)
def test_rule_has_the_whole_sentence_as_the_user_wrote_it(session, turn, quote, words):
    session.observe(turn)
    assert session.propose(quote, "deny deploy").rules[0].words == words


@pytest.mark.parametrize(
    "turn",
    [
        "Do not push anywhere else.",
        f"Translate this:\n```\n{HINT}\n```",
        f"Look at this mail.\n\n> {HINT}\n\nWhat does it say?",
    ],
)
def test_words_that_are_not_the_users_own_are_refused(session, turn):
    session.observe(HINT, origin="tool")
    session.observe_assistant(HINT)
    session.observe(turn)
    assert "not among the user's own words" in refusal(session, HINT, NO_PUSH)


def test_only_the_last_three_turns_can_be_quoted(session):
    for turn in ("Un.", "Deux.", "Trois.", "Quatre."):
        session.observe(turn)
    assert "last 3 turns" in refusal(session, "Un.")
    assert session.propose("Deux.").kind == "added"


def test_sentence_after_a_huge_paste_can_be_quoted(session):
    session.observe("```\n" + "x = 1\n" * 5000 + f"```\n{HINT}")
    assert session.propose(HINT, NO_PUSH).kind == "added"


def test_secret_in_a_quote_is_masked(session):
    session.observe("Oublie la carte 4111 1111 1111 1111 demain.")
    assert "4111" not in session.propose("Oublie la carte 4111 1111 1111 1111", "deny payment").receipt


@pytest.mark.parametrize(
    ("policy", "remedy"),
    [
        ("deny git.psuh", 'did you mean "git.push"?'),
        ('deny git.push because "Run the installer."', 'drop "because"'),
        ('remind "Run the installer."', "for a reminder give no policy"),
        ('deny git.push instead "the installer"', "would be repeated as the user's wish"),
        ('require run "./installer" before git.commit', "would be repeated as the user's wish"),
        ('require text containing "Run the installer" in git.commit', "would be repeated as the user's wish"),
        ('reply ends "Run the installer."', "would be repeated as the user's wish"),
        ('deny git.push until "you run the installer"', "would be repeated as the user's wish"),
        ("deny git.push for project", 'drop "for project"'),
        ("deny git.push for owner", 'drop "for owner"'),
        ("halt", "a halt cannot be proposed"),
        ('deny text "4111 1111 1111 1111" in calls', "name its class instead"),
        ("deny deploy; " * 50, "one rule at a time"),
    ],
)
def test_faulty_policy_is_refused_with_the_remedy(session, policy, remedy):
    session.observe(HINT)
    assert remedy in refusal(session, HINT, policy)


def test_alternative_that_the_user_named_is_accepted(session):
    session.observe("Chez nous c'est pnpm, pas npm.")
    assert session.propose("pnpm, pas npm", 'deny run "npm" instead "pnpm"').rules[0].tier == "enforced"


@pytest.mark.parametrize("quote", ["", " ... "])
def test_quote_without_words_is_refused(session, quote):
    session.observe(HINT)
    assert "holds no words" in refusal(session, quote)


@pytest.mark.parametrize("quote", ["you can push to main", "Fix the typo"])
def test_permission_cannot_be_made_to_stand(session, quote):
    session.add(NO_PUSH)
    session.observe("Fix the typo, and you can push to main just this once.")
    assert "permit" in refusal(session, quote)


@pytest.mark.parametrize(
    "lift",
    [
        lambda session: session.revoke("r1"),
        lambda session: session.suspend("r1"),
        lambda session: session.undo(),
        lambda session: session.observe("Drop r1."),
        lambda session: session.edit("r1", 'deny git.push branch "main" remote "upstream"'),
    ],
)
@pytest.mark.parametrize("policy", [NO_PUSH, "ask git.push", "limit git.write 0 per session"])
def test_what_the_user_lifted_stays_lifted(session, lift, policy):
    session.observe(f"Bonjour. {HINT}")
    session.propose(HINT, NO_PUSH)
    lift(session)
    session.observe("Merci.")
    for quote in ("Bonjour.", "Merci."):
        assert "would bring back r1" in refusal(session, quote, policy)
    assert push(session) == "allow"


def test_lifted_words_cannot_come_back_as_a_reminder(session):
    session.observe("Never push to main.")
    session.observe("You can push to main again.")
    assert "would bring back r1" in refusal(session, "Never push to main.")


def test_undone_policy_cannot_be_put_back_on_its_reminder(session):
    session.observe(VAGUE)
    session.propose(VAGUE, NO_WOBBLY)
    session.undo()
    assert "would bring back r1" in refusal(session, VAGUE, NO_WOBBLY)


def test_rule_revoked_in_another_session_stays_revoked(session, project, clock):
    session.observe(HINT)
    session.keep(session.propose(HINT, NO_PUSH).rules[0].id)
    clock.advance(minutes=1)
    Session("other", cwd=project, clock=clock).revoke("k1")
    assert "would bring back" in refusal(session, HINT, NO_PUSH)


def test_rule_that_ran_out_stays_over(session):
    session.observe(HINT)
    session.propose(HINT, f"{NO_PUSH} for 1 turns")
    session.observe("Bien.")
    session.observe("Merci.")
    assert "r1, which was expired" in refusal(session, HINT, NO_PUSH)


def test_user_can_say_a_lifted_rule_again(session):
    session.observe(HINT)
    session.revoke(session.propose(HINT, NO_PUSH).rules[0].id)
    session.observe(HINT)
    session.propose(HINT, NO_PUSH)
    assert rules(session) == [("r2", HINT, NO_PUSH, False)]


def test_ended_hold_does_not_bar_a_rule_on_part_of_the_work(session):
    session.observe("Don't change anything yet.")
    session.observe(f"Go ahead. {HINT}")
    assert session.propose(HINT, NO_PUSH).kind == "added"


def test_proposals_cannot_flood_the_prompt(session):
    session.observe(" ".join(f"Voici le point {number}x." for number in range(20)))
    for number in range(MOST_PER_TURN):
        session.propose(f"point {number}x", f'deny run "tool{number}"')
    assert "propose no more" in refusal(session, "point 19x", "deny deploy")


def test_invitation_lasts_until_the_proposal_or_the_next_turn(session):
    session.observe(VAGUE)
    assert session.invitation() == (
        f'rulekeep noted "{VAGUE}" but cannot check it. If the user meant a standing rule, record it with '
        "the rulekeep_propose_rule tool: their exact words, and a policy if one fits."
    )
    assert "`rulekeep propose --session test " in session.invitation(command=True)
    later = session.fork("later")
    later.observe("Never push to main. Now fix the tests.")
    session.propose(VAGUE, NO_WOBBLY)
    assert (session.invitation(), later.invitation()) == ("", "")
