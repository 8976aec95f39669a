import pytest

from rulekeep import Session, UsageError
from rulekeep.engine.store.archive import export_sessions, fork_session, import_sessions, parse_archive
from rulekeep.engine.store.database import open_database

PUSH = ("Bash", {"command": "git push"})
COMMIT = ("Bash", {"command": "git commit -m x"})
pytestmark = pytest.mark.usefixtures("each_database")


@pytest.fixture
def used(session):
    """A session with a spent limit, an unused grant, a kept rule and a revoked one."""
    for rule in ("limit git.push 1 per session", "ask git.commit", "deny payment for owner", "reply json"):
        session.add(rule)
    session.revoke("r3")
    session.check(*PUSH)
    session.approve(session.check(*COMMIT).approval)
    return session


@pytest.fixture
def exported(used):
    return export_sessions(open_database(), None).model_dump_json()


@pytest.fixture
def elsewhere(tmp_path):
    return tmp_path / "elsewhere.db"


def test_import_restores_all_but_unused_grants(used, exported, elsewhere, clock):
    import_sessions(open_database(elsewhere), parse_archive(exported, "file"), clock())
    moved = Session("test", store=elsewhere)
    assert (moved.history(), moved.stopped(), moved.render()) == (
        used.history(),
        used.stopped(),
        used.render(),
    )
    assert (moved.check(*PUSH).verdict, moved.check(*COMMIT).verdict) == ("deny", "ask")


def test_imported_kept_rules_join_the_owners_own_once(exported, elsewhere, clock):
    Session("own", store=elsewhere).add("deny deploy for owner")
    for _ in range(2):
        import_sessions(open_database(elsewhere), parse_archive(exported, "file"), clock())
        Session("test", store=elsewhere).forget()
    kept = [(rule.id, rule.words) for rule in Session("own", store=elsewhere).rules()]
    assert kept == [("k1", "deny deploy"), ("k2", "deny payment")]


def test_import_that_meets_an_existing_session_adds_nothing(used, elsewhere, clock):
    Session("second")
    Session("second", store=elsewhere)
    archive = export_sessions(open_database(), ["test", "second"])
    with pytest.raises(UsageError, match='the session "second" already exists'):
        import_sessions(open_database(elsewhere), archive, clock())
    assert Session("test", store=elsewhere).rules(all=True) == []


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:100], r"file is not a rulekeep export \(line 1: "),
        (lambda text: "[]", r"file is not a rulekeep export \(top level: "),
        (lambda text: "[" * 100_000, "nested too deeply"),
        (lambda text: text.replace('"rulekeep":1', '"rulekeep":2'), "format 2, from a newer rulekeep"),
        (lambda text: text.replace('"id":"a1"', '"id":"first"'), '"first" cannot be part of a session'),
        (lambda text: text.replace('"compiler":"api"', '"compiler":"file"'), '"r1" cannot be part of'),
    ],
)
def test_bad_export_is_refused_with_its_fault(exported, spoil, message):
    with pytest.raises(UsageError, match=message):
        parse_archive(spoil(exported), "file")


def test_fork_has_the_rules_and_used_limits_but_no_grant(used):
    fork = used.fork("fork")
    assert (fork.id, fork.rules(all=True), fork.stopped()) == ("fork", used.rules(all=True), [])
    assert (fork.check(*PUSH).verdict, fork.check(*COMMIT).verdict) == ("deny", "ask")
    assert used.check(*COMMIT).verdict == "allow"


def test_fork_goes_its_own_way(used):
    fork = used.fork("fork")
    fork.undo()
    used.revoke("r1")
    assert [rule.id for rule in used.rules()] == ["k1", "r2"]
    assert [rule.id for rule in fork.rules()] == ["k1", "r1", "r2", "r3"]


def test_fork_does_not_overwrite_a_session(session):
    with pytest.raises(UsageError, match='the session "test" already exists'):
        session.fork("test")


def test_fork_can_take_the_place_of_a_session_of_the_same_owner(used, clock):
    (child := Session("child")).add("halt")
    Session("foreign", owner="ann")
    fork_session(open_database(), "test", "child", clock(), replacing=True)
    assert child.rules() == used.rules()
    with pytest.raises(UsageError, match='the session "foreign" already exists'):
        fork_session(open_database(), "test", "foreign", clock(), replacing=True)
