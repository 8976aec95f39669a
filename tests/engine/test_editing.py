import subprocess

import pytest

from rulekeep import NotFoundError, RuleSyntaxError, Session, UsageError

PUSH = ("Bash", {"command": "git push"})


def ids(session):
    return [rule.id for rule in session.rules()]


def test_each_change_binds_the_next_call_and_is_in_the_history(session):
    steps = [
        (lambda: session.add('deny git.push because "No pushing."'), "added", "deny"),
        (lambda: session.suspend("r1"), "suspended", "allow"),
        (lambda: session.resume("r1"), "resumed", "deny"),
        (lambda: session.edit("r1", "ask git.push"), "edited", "ask"),
        (lambda: session.revoke("R1"), "revoked", "allow"),
        (session.undo, "undone", "ask"),
    ]
    for change, _, verdict in steps:
        change()
        assert Session("test").check(*PUSH).verdict == verdict
    assert [event.kind for event in session.history("r1")] == [kind for _, kind, _ in steps]
    assert session.rule("r1").words == "No pushing. ask git.push"


def test_restating_adds_nothing(session):
    assert [session.add("deny git.push").id for _ in range(2)] == ["r1", "r1"]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda s: s.revoke("r9"), NotFoundError, 'there is no rule "r9"; this session has r1'),
        (lambda s: s.revoke("r2"), UsageError, "cannot revoke r2, which is revoked; there is nothing to do"),
        (lambda s: s.keep("r2"), UsageError, "cannot keep r2, which is revoked; resume it first"),
        (lambda s: s.resume("r1"), UsageError, "cannot resume r1, which is active"),
        (lambda s: s.revoke("L0"), UsageError, "L0 is how rulekeep protects itself"),
        (lambda s: s.revoke(1), UsageError, "rule_id=1 is not text"),
        (lambda s: s.keep("r1", "projet"), UsageError, 'did you mean "project"'),
        (lambda s: s.edit("r1", "deny"), RuleSyntaxError, "the rule ends too early"),
        (lambda s: s.approve("a9"), NotFoundError, 'there is no held call "a9"'),
        (lambda s: s.approve("a1"), UsageError, "a1 was denied, not held; to allow it, change or revoke r1"),
    ],
)
def test_mistake_is_named_and_changes_nothing(session, mistake, error, message):
    session.add("deny git.push")
    session.revoke(session.add("reply json").id)
    session.check(*PUSH)
    before = session.history(), session.stopped()
    with pytest.raises(error, match=message):
        mistake(session)
    assert (session.history(), session.stopped()) == before


def test_undo_with_nothing_to_undo_says_so(session):
    with pytest.raises(UsageError, match="there is no change to undo"):
        session.undo()


def test_clock_that_is_set_back_revives_nothing(clock):
    session = Session("s", clock=clock)
    session.add("deny git.push for 2 hours")
    clock.advance(hours=2)
    assert ids(session) == []
    clock.advance(hours=-1)
    assert (ids(session), session.rule("r1").status) == ([], "expired")


def test_kept_rule_reaches_the_owners_sessions_in_its_project(project, tmp_path):
    first, open_already = Session("first", owner="ann"), Session("open", owner="ann")
    assert first.keep(first.add("deny git.push").id).id == "k1"
    first.keep(first.add("deny payment").id, "owner")
    assert ids(open_already) == ids(Session("later", owner="ann")) == ["k1", "k2"]
    assert ids(Session("elsewhere", owner="ann", cwd=tmp_path)) == ["k2"]
    assert ids(Session("other", owner="bob")) == []
    open_already.revoke("k1")
    assert ids(first) == ["k2"]


def test_kept_rule_holds_in_every_worktree(project, tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)

    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", str(tmp_path / "tree"))
    Session("main").add('deny file.read path "keys/**" for project')
    assert Session("tree", cwd=tmp_path / "tree").check("Read", {"file_path": "keys/a"}).rules == ("k1",)


def test_kept_paths_start_at_the_top_for_a_session_in_a_subfolder(project):
    for folder in (".git", "src", "keys/public"):
        (project / folder).mkdir(parents=True)
    (project / "keys/a").touch()
    Session("top").add('deny file.read path "keys/**" unless path "keys/public/**" for project')
    beneath = Session("beneath", cwd=project / "src")
    beneath.add('deny file.read path "lib/**"')
    expected = {
        "cat ../keys/a": ("k1",),
        "grep -r x ../keys": ("k1",),
        "cat ../keys/public/a": (),
        "cat ../lib/a": (),
    }
    assert {command: beneath.check("Bash", {"command": command}).rules for command in expected} == expected


def test_session_of_another_owner_does_not_open():
    Session("s", owner="ann")
    with pytest.raises(UsageError, match='the session "s" belongs to another owner'):
        Session("s", owner="bob")
