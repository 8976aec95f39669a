"""Every page of a store, damaged in turn."""

import random
from collections import Counter

import pytest

from rulekeep import Session, StoreError
from rulekeep.engine.store import files
from rulekeep.engine.store.repair import examine, repair
from rulekeep.engine.store.salvage import PAGE

NAMES = ["s0", "s1", "s2"]
FORBIDDEN = [("Bash", {"command": command}) for command in ("git push", "git commit -m x", "rm notes.txt")]
DAMAGE = {
    "zeroed": lambda whole, at: whole[:at] + bytes(PAGE) + whole[at + PAGE :],
    "noise": lambda whole, at: whole[:at] + random.Random(at).randbytes(PAGE) + whole[at + PAGE :],
    "torn": lambda whole, at: whole[: at + PAGE // 2] + bytes(PAGE // 2) + whole[at + PAGE :],
    "cut off": lambda whole, at: whole[:at],
}


def rules_in(path):
    return {name: Session(name, store=path).rules() for name in NAMES}


def errors_of_forbidden_calls(path):
    """None of them may pass, whether or not the damage is met."""
    errors = set()
    for name in NAMES:
        try:
            session = Session(name, store=path)
        except StoreError as error:
            errors.add(str(error))
            continue
        decisions = [session.explain(*call) for call in FORBIDDEN]
        assert [decision.verdict for decision in decisions] == ["deny"] * 3, path
        errors |= {decision.error for decision in decisions if decision.error}
    return errors


@pytest.mark.faults
@pytest.mark.parametrize("kind", DAMAGE)
def test_damaged_page_allows_nothing_and_repair_loses_no_rule_in_silence(project, store, restart, kind):
    for name in NAMES:
        session = Session(name)
        for rule in ("deny git.push", "limit git.commit 1 per session", "deny file.delete for owner"):
            session.add(rule)
        for number in range(8):
            session.add(f'remind "{number} {"Mind the walrus. " * number**2}"')
        for call in FORBIDDEN:
            session.check(*call)
    rules, counts = rules_in(store), Counter()
    restart()
    whole = store.read_bytes()
    for at in range(0, len(whole), PAGE):
        path = store.with_name(f"{at // PAGE}.db")
        path.write_bytes(DAMAGE[kind](whole, at))
        files.mark(path)
        errors = errors_of_forbidden_calls(path)
        assert [error for error in errors if "doctor --repair" not in error] == []
        restart()
        done = repair(path)
        assert done or not errors
        assert examine(path).problems == ()
        is_whole = rules_in(path) == rules
        is_spent = all(Session(name, store=path).explain(*FORBIDDEN[1]).verdict == "deny" for name in NAMES)
        assert (is_whole and is_spent) or (done and done.losses), path
        counts["all saved" if is_whole and is_spent else "loss reported"] += 1
    assert counts["loss reported"]
    print(kind, dict(counts))
