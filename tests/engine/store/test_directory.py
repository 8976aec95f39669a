import pytest

from rulekeep import Session, UsageError, forget_owner
from rulekeep.engine.store.database import open_database
from rulekeep.engine.store.directory import list_sessions

pytestmark = pytest.mark.usefixtures("each_database")


def session_ids():
    return sorted(listing.id for listing in list_sessions(open_database()))


def test_forgotten_session_starts_afresh_for_those_who_have_it_open(session):
    session.add("deny git.push")
    session.rules()
    other = Session("test")
    other.forget()
    other.add("deny git.commit")
    assert [(rule.id, rule.words) for rule in session.rules()] == [("r1", "deny git.commit")]


def test_forgotten_owner_loses_sessions_and_kept_rules():
    Session("a", owner="ann").add('remind "Mind the walrus." for owner')
    Session("b", owner="ann")
    Session("c", owner="bob").add('remind "Mind the pelican." for owner')
    assert forget_owner("ann") == 2
    assert session_ids() == ["c"]
    assert [len(Session(f"new-{owner}", owner=owner).rules()) for owner in ("ann", "bob")] == [0, 1]


@pytest.mark.parametrize(("days", "left"), [(None, []), ("30", []), ("200", ["idle"]), ("0", ["idle"])])
def test_idle_session_ages_out_but_its_kept_rules_stay(clock, monkeypatch, days, left):
    monkeypatch.setenv("RULEKEEP_RETENTION_DAYS", days or "")
    idle, busy = Session("idle", clock=clock), Session("busy", clock=clock)
    idle.add("deny git.push for owner")
    for _ in range(13):
        clock.advance(days=7)
        idle.rules()
        assert busy.check("Bash", {"command": "ls"}).verdict == "allow"
        Session("new", clock=clock).forget()
    assert [rule.id for rule in Session("new", clock=clock).rules()] == ["k1"]
    assert session_ids() == ["busy", *left, "new"]


def test_bad_retention_is_refused(monkeypatch):
    monkeypatch.setenv("RULEKEEP_RETENTION_DAYS", "3 months")
    with pytest.raises(UsageError, match='RULEKEEP_RETENTION_DAYS is "3 months"; set a number of days'):
        Session("s")


@pytest.mark.parametrize("names", [{"id": "x" * 501}, {"id": "s", "owner": "x" * 501}])
def test_name_that_is_too_long_for_a_key_is_refused(names):
    with pytest.raises(UsageError, match="cannot be stored; use 1 to 500 printable characters"):
        Session(**names)


def test_folder_whose_name_is_no_text_is_refused(project, monkeypatch):
    (folder := project / "caf\udce9").mkdir()
    monkeypatch.chdir(folder)
    with pytest.raises(UsageError, match=r"caf\\udce9' is not valid UTF-8; rename it"):
        Session("s")
