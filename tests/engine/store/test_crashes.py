"""Writers that are killed, and writers that race, by the hundred."""

import multiprocessing
import random
import time
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest

from rulekeep import Session
from rulekeep.engine.store.repair import examine
from tests.engine.store.racing import forking, in_processes

PUSH = ("Bash", {"command": "git push"})
COMMIT = ("Bash", {"command": "git commit -m x"})
WAVES, AT_ONCE, RACERS = 50, 4, 16
FORK = multiprocessing.get_context("fork")
pytestmark = [pytest.mark.faults, forking]


def write_for_ever(name, writer, pipe):
    """Adds rules, lifts every third and spends a limit, and tells of each change once it has returned."""
    session = Session(name)
    pipe.send(("began", name, writer))
    for step in count():
        rule = session.add(f'deny tool "tool-{writer}-{step}"')
        pipe.send(("added", name, (rule.id, rule.words)))
        if step % 3 == 0:
            session.revoke(rule.id)
            pipe.send(("revoked", name, rule.id))
        if session.check(*PUSH).verdict == "allow":
            pipe.send(("pushed", name, None))


def kill_a_wave(name, writers, chance):
    """What the writers had acknowledged when each was killed."""
    children, told = [], []
    for writer in writers:
        ours, theirs = FORK.Pipe(duplex=False)
        (child := FORK.Process(target=write_for_ever, args=(name, writer, theirs), daemon=True)).start()
        theirs.close()
        children.append((child, ours))
    try:
        told += [pipe.recv() for _, pipe in children]
    finally:
        for child, _ in chance.sample(children, len(children)):
            time.sleep(chance.uniform(0, 0.08))
            child.kill()
    for child, pipe in children:
        child.join()
        assert child.exitcode == -9
        with pipe, suppress(EOFError):
            while True:
                told.append(pipe.recv())
    return told


@pytest.mark.usefixtures("each_database")
def test_killed_writers_lose_no_acknowledged_change(project):
    chance, totals = random.Random(8), Counter()
    for wave in range(WAVES):
        name = f"wave-{wave}"
        (session := Session(name)).add("limit git.push 100000 per session")
        session.explain(*PUSH)
        told = kill_a_wave(name, range(AT_ONCE), chance)
        rules = {rule.id: rule for rule in session.rules(all=True)}
        added = [what for kind, _, what in told if kind == "added"]
        assert [(rule_id, rules[rule_id].words) for rule_id, _ in added] == added
        assert {rules[what].status for kind, _, what in told if kind == "revoked"} <= {"revoked"}
        counts = Counter(kind for kind, _, _ in told)
        stored = len(session.history()) - 1 + len(session._workspace.look().marks)
        acknowledged = counts["added"] + counts["revoked"] + counts["pushed"]
        assert acknowledged <= stored <= acknowledged + AT_ONCE
        totals += counts
    health = examine()
    assert (health.problems, health.sessions, totals["began"]) == ((), WAVES, 200)
    assert min(totals["added"], totals["revoked"], totals["pushed"]) > 0
    print(dict(totals))


def test_store_opens_after_its_creator_was_killed(tmp_path):
    Session("warm", store=tmp_path / "warm.db")
    start = time.monotonic()
    Session("s", store=tmp_path / "timed.db")
    takes, chance = time.monotonic() - start, random.Random(8)
    for number in range(30):
        path = tmp_path / f"{number}.db"
        (child := FORK.Process(target=Session, args=("s",), kwargs={"store": path})).start()
        time.sleep(chance.uniform(0, 2 * takes))
        child.kill()
        child.join()
        assert Session("s", store=path).add("halt").id == "r1"


@pytest.mark.usefixtures("each_database")
def test_sixteen_processes_share_one_grant_and_one_limit_exactly(session):
    session.add("ask git.commit")
    session.add("limit git.push 50 per session")
    session.approve(session.check(*COMMIT).approval)

    def race(_):
        own = Session("test")
        calls = [COMMIT, *[PUSH] * 10]
        return [(call[1]["command"], (d := own.check(*call)).verdict, d.error) for call in calls]

    assert Counter(outcome for outcomes in in_processes(race, RACERS) for outcome in outcomes) == {
        ("git commit -m x", "allow", ""): 1,
        ("git commit -m x", "ask", ""): 15,
        ("git push", "allow", ""): 50,
        ("git push", "deny", ""): 110,
    }
