"""What holds on both databases when several workers use one store."""

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from rulekeep import Session, StoreError, forget_owner
from rulekeep.engine.store import formats, overview, schema
from rulekeep.engine.store.database import open_database
from rulekeep.engine.store.repair import examine
from tests.engine.store.racing import RACERS, forking, in_processes, in_threads

PUSH = ("Bash", {"command": "git push origin main"})
racing = pytest.mark.parametrize("race", [in_threads, in_processes])
pytestmark = [forking, pytest.mark.usefixtures("each_database")]


def test_migrations_build_the_declared_schema():
    with open_database().write() as connection:
        schema.metadata.drop_all(connection)
        connection.exec_driver_sql(f"DROP TABLE {schema.VERSION_TABLE}")
        formats.upgrade(connection)
        for table in schema.metadata.sorted_tables:  # A repair tells columns by their place.
            assert [c["name"] for c in sa.inspect(connection).get_columns(table.name)] == table.columns.keys()
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


@pytest.mark.parametrize(("scope", "elsewhere"), [("", "test"), (" for owner", "another")])
def test_change_on_one_worker_binds_the_next_call_on_another(session, scope, elsewhere):
    verdicts = [session.check(*PUSH).verdict]
    (rule_id,) = in_processes(lambda _: Session(elsewhere).add(f"deny git.push{scope}").id, 1)
    verdicts.append(session.check(*PUSH).verdict)
    in_processes(lambda _: bool(Session(elsewhere).revoke(rule_id)), 1)
    assert [*verdicts, session.check(*PUSH).verdict] == ["allow", "deny", "allow"]


@racing
def test_one_racer_spends_a_grant(session, race):
    session.add("ask git.push")
    session.approve(session.check(*PUSH).approval)
    verdicts = race(lambda _: Session("test").check(*PUSH).verdict)
    assert sorted(verdicts) == ["allow"] + ["ask"] * (RACERS - 1)


@racing
def test_racers_do_not_overrun_a_limit(session, race):
    session.add("limit git.push 2 per session")
    session.explain(*PUSH)
    decisions = race(lambda _: ((decision := session.check(*PUSH)).verdict, decision.error))
    assert sorted(decisions) == [("allow", "")] * 2 + [("deny", "")] * (RACERS - 2)


@racing
def test_racers_start_one_session_and_lose_no_rule(race):
    ids = race(lambda number: Session("new").add(f'deny tool "tool{number}"').id)
    assert sorted(ids) == [rule.id for rule in Session("new").rules()] == [f"r{n + 1}" for n in range(RACERS)]


@racing
def test_racing_sessions_of_one_owner_lose_no_kept_rule(race):
    ids = race(lambda number: Session(f"s{number}").add(f'deny tool "tool{number}" for owner').id)
    assert sorted(ids) == [rule.id for rule in Session("new").rules()] == [f"k{n + 1}" for n in range(RACERS)]


def test_erasing_while_others_write_leaves_no_stray_row():
    def work(number):
        session = Session("s", owner="ann")
        for step in range(8):
            if number == 0:
                session.forget() if step % 2 else forget_owner("ann")
                continue
            try:
                session.add(f'deny tool "tool{number}-{step}"{" for owner" * (number == 1)}')
            except StoreError as error:
                errors.append(str(error))

    errors = []
    in_threads(work, 3)
    assert [error for error in errors if "was erased while it was being read" not in error] == []
    Session("s", owner="ann").history()
    forget_owner("ann")
    with open_database().read() as connection:
        assert connection.execute(sa.select(schema.events)).all() == []


def test_failed_write_changes_nothing(session):
    def erase_and_fail():
        with open_database().write() as connection:
            connection.execute(sa.delete(schema.events))
            raise KeyboardInterrupt

    session.add("halt")
    with pytest.raises(KeyboardInterrupt):
        erase_and_fail()
    assert [rule.words for rule in Session("test").rules()] == ["halt"]


@pytest.mark.parametrize("name", ["'; DROP TABLE events; --", '"%s %(x)s :x $1 ?', "100%_\\", "🦭" * 500])
def test_names_and_words_stay_text_in_sql(project, name):
    Session("bystander", owner="ann").add("halt")
    session = Session(name, owner=name)
    session.observe(f"Never push to main. {name}", turn_id=name)
    session.add("limit message.send 1 per session for owner")
    calls = [session.check("send_email", {"to": name}, call_id=f"{name}{n}") for n in range(2)]
    assert [(call.verdict, call.error) for call in calls] == [("allow", ""), ("deny", "")]
    assert [found.id for found in overview.latest(open_database(), name, 5)] == [name]
    assert forget_owner(name) == 1
    assert [rule.words for rule in Session("bystander").rules()] == ["halt"]


@pytest.mark.parametrize(("odd", "kept_as"), [("\0", "\0"), ("\udce9", "?")])
def test_nul_and_half_a_surrogate_pair_are_stored(session, odd, kept_as):
    session.add(f'remind "a{odd}b"')
    session.add("ask message.send")
    session.add("limit message.send 1 per session")
    session.observe_assistant(odd)
    call = ("send_email", {"to": f"ann{odd}@example.com", odd: odd})
    session.approve(session.check(*call, agent=odd).approval)
    again = Session("test")
    decisions = [again.check(*call, call_id=f"{odd}{n}") for n in range(2)]
    assert [(decision.verdict, decision.error) for decision in decisions] == [("allow", ""), ("deny", "")]
    assert again.rule("r1").words == f"a{kept_as}b"


@pytest.mark.parametrize(
    "change",
    [
        sa.update(schema.events).values(event="{}"),
        sa.delete(schema.events).filter_by(ledger="session:test"),
        sa.delete(schema.events).filter_by(ledger="owner:local"),
        sa.delete(schema.marks),
    ],
)
def test_damaged_or_lost_record_denies_every_call_until_it_is_erased(session, change):
    session.add("limit git.push 1 per session")
    session.check(*PUSH)
    session.add("deny deploy for owner")
    with open_database().write() as connection:
        connection.execute(change)
    decision = Session("test").check("Bash", {"command": "ls"})
    assert decision.verdict == "deny"
    assert "damaged or from a newer version" in decision.reason
    assert examine().problems
    forget_owner("local")
    assert (session.rules(), examine().problems) == ([], ())


def test_session_that_has_lost_its_row_is_not_taken_for_a_new_one(session):
    session.add("deny git.push")
    with open_database().write() as connection:
        connection.execute(sa.delete(schema.sessions))
    assert "damaged" in session.check(*PUSH).error
    with pytest.raises(StoreError, match="damaged"):
        Session("test")
    assert 'the session "test" has a damaged record' in examine().problems[0]
    session.forget()
    assert Session("test").rules() == []
