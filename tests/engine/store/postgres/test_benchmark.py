"""The benchmark's verdict, on a small scale."""

from benchmarks.postgres import measure
from rulekeep.engine.store import snapshot
from rulekeep.rules.grants import Grant
from tests.engine.store.racing import forking

pytestmark = forking


def test_benchmark_finds_no_fault(postgres, project):
    assert set(measure(postgres, workers=4, sessions=3, seconds=60).values()) == {0}


def test_benchmark_finds_the_faults_of_a_broken_engine(postgres, project, monkeypatch):
    save = snapshot.save

    def drop_spending_and_revocations(connection, before, desk):
        if not (desk.marks or any(event.kind == "revoked" for event in desk.book.events)):
            save(connection, before, desk)

    monkeypatch.setattr(Grant, "spend", lambda grant, *_: grant)
    monkeypatch.setattr(snapshot, "save", drop_spending_and_revocations)
    faults = measure(postgres, workers=4, sessions=3, seconds=60)
    assert min(faults["lost changes"], faults["double-spent grants"], faults["overrun limits"]) > 0
