"""A server that drops connections, goes down, hangs or refuses."""

import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from rulekeep import Session, StoreError, UsageError
from rulekeep.engine.store import schema
from rulekeep.engine.store.database import open_database
from rulekeep.engine.store.repair import Health, examine, repair
from tests.engine.store.racing import RACERS, in_threads

PUSH = ("Bash", {"command": "git push"})
LS = ("Bash", {"command": "ls"})


@pytest.fixture
def server(postgres_server):
    return postgres_server


@pytest.fixture
def name(server):
    return f"the store postgresql://rulekeep@127.0.0.1:{server.port}/postgres"


@pytest.fixture
def limited(postgres, project):
    """A session that may push once, and waits a second for the server."""
    session = Session("test", store=f"{postgres}&timeout=1")
    session.add("limit git.push 1 per session")
    return session


def drop_connections(server):
    with server.connect() as connection:
        ours = "FROM pg_stat_activity WHERE application_name = 'rulekeep'"
        assert connection.execute(f"SELECT pg_terminate_backend(pid, 5000) {ours}").fetchall()


def outcome(session, call):
    decision = session.check(*call)
    return decision.verdict, decision.error


def test_dropped_connections_are_replaced_unnoticed(server, limited):
    in_threads(lambda _: limited.check(*LS))
    for expected in ("allow", "deny"):
        drop_connections(server)
        assert outcome(limited, PUSH) == (expected, "")


def test_write_whose_connection_drops_changes_nothing(server, limited):
    def erase():
        with open_database().write() as connection:
            connection.execute(sa.delete(schema.events))
            drop_connections(server)

    with pytest.raises(StoreError, match="was lost while it committed a change"):
        erase()
    assert len(Session("test").rules()) == 1


def test_calls_are_stopped_while_the_server_is_down_and_go_on_afterwards(server, limited, name):
    server.stop()
    try:
        assert outcome(limited, LS) == (
            "deny",
            f"{name} cannot be reached (Connection refused); check the server and the URL, and try again",
        )
        with pytest.raises(StoreError, match="cannot be reached") as failure:
            Session("new")
        assert server.password not in "".join(traceback.format_exception(failure.value))
        assert "cannot be reached" in examine().problems[0]
    finally:
        server.start()
    assert [outcome(limited, PUSH) for _ in range(2)] == [("allow", ""), ("deny", "")]


def test_hung_server_stops_calls_instead_of_hanging_them(server, limited):
    with server.hung():
        (first, on_the_old), (second, on_a_new) = outcome(limited, LS), outcome(limited, LS)
    assert (first, second) == ("deny", "deny")
    assert "cannot be reached (no answer in 2 seconds)" in on_the_old
    assert "cannot be reached (connection timeout expired)" in on_a_new
    assert outcome(limited, PUSH) == ("allow", "")


def test_writer_holds_up_only_its_own_session(postgres, limited):
    neighbour = Session("neighbour", store=f"{postgres}&timeout=1")
    with open_database().write("local", "test"):
        assert neighbour.add("halt").id == "r1"
        assert outcome(limited, LS) == ("allow", "")
        verdict, error = outcome(limited, PUSH)
    assert verdict == "deny"
    assert "is busy: another worker held a lock" in error
    assert outcome(limited, PUSH) == ("allow", "")


def test_frozen_worker_loses_its_lock(postgres, project):
    session = Session("test")

    def freeze():
        with open_database(f"{postgres}&timeout=0.3").write("local", "test"), ThreadPoolExecutor() as pool:
            pool.submit(session.add, "halt").result()

    with pytest.raises(StoreError):
        freeze()
    assert [rule.words for rule in session.rules()] == ["halt"]


@pytest.mark.parametrize("level", ["serializable", "repeatable%5C%20read"])
def test_limit_is_exact_whatever_isolation_the_server_prefers(postgres, project, level):
    session = Session("test", store=f"{postgres}%20-cdefault_transaction_isolation%3D{level}")
    session.add("limit git.push 2 per session")
    outcomes = in_threads(lambda _: outcome(session, PUSH))
    assert sorted(outcomes) == [("allow", "")] * 2 + [("deny", "")] * (RACERS - 2)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("rulekeep:hunter2@{at}/postgres", 'password authentication failed for user "rulekeep"'),
        ("rulekeep@{at}/postgres?password=hunter2", "password authentication failed"),
        ("rulekeep:{password}@{at}/nowhere", 'database "nowhere" does not exist'),
        ("rulekeep:{password}@{at}/postgres?colour=red", 'invalid connection option "colour"'),
        ("rulekeep:{password}@{at}/postgres?options=-cdefault_transaction_read_only%3Don", "read-only"),
    ],
)
def test_refusal_names_its_cause_and_no_password(server, address, cause):
    url = "postgres://" + address.format(at=f"127.0.0.1:{server.port}", password=server.password)
    with pytest.raises(StoreError, match=cause) as failure:
        Session("s", store=url)
    told = "".join(traceback.format_exception(failure.value))
    assert [secret for secret in ("hunter2", server.password) if secret in told] == []


@pytest.mark.parametrize("timeout", ["soon", "0", "nan"])
def test_bad_timeout_is_refused(server, timeout):
    with pytest.raises(UsageError, match="is no number of seconds"):
        Session("s", store=f"{server.url}?timeout={timeout}")


def test_damaged_record_is_named_and_left_to_the_operator(limited):
    assert examine() == Health(sessions=1)
    with open_database().write() as connection:
        connection.execute(sa.update(schema.events).values(event="{}"))
    with pytest.raises(StoreError, match='the session "test" has a damaged record; restore it from a backup'):
        repair()
