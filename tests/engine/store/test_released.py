"""The stores that released versions wrote still open, and mean the same. Never write them again."""

import shutil
from datetime import timedelta
from pathlib import Path
from typing import get_args

import pytest
from pydantic import TypeAdapter

from rulekeep import Session
from rulekeep.engine.store.archive import export_sessions, import_sessions, parse_archive
from rulekeep.engine.store.database import open_database
from rulekeep.engine.store.repair import Health, examine
from rulekeep.rules.policies import Policy
from rulekeep.rules.rule import Status, Tier
from tests.engine.store.released.write import FOLDER, START

STORES = sorted(Path(__file__).with_name("released").glob("*.db"))
each_release = pytest.mark.parametrize("released", STORES, ids=lambda path: path.stem)


def export_of(released):
    return parse_archive(released.with_suffix(".json").read_text(encoding="utf-8"), released.stem)


@pytest.fixture
def copy(released, tmp_path):
    return shutil.copy(released, tmp_path)


def test_released_stores_hold_every_kind_status_and_tier():
    rules = [
        event.rule for path in STORES for session in export_of(path).sessions for event in session.events
    ]
    kinds = TypeAdapter(Policy).json_schema()["discriminator"]["mapping"]
    assert {policy.kind for rule in rules for policy in rule.policies} == set(kinds)
    assert {rule.status for rule in rules} == set(get_args(Status))
    assert {rule.tier for rule in rules} == set(get_args(Tier))


@each_release
def test_released_store_opens_whole(released, copy):
    assert (examine(copy), export_sessions(open_database(copy), None)) == (Health(1), export_of(released))


@each_release
@pytest.mark.usefixtures("each_database")
def test_released_export_is_imported_whole(released):
    import_sessions(open_database(), export_of(released), START)
    assert export_sessions(open_database(), None) == export_of(released)


@each_release
def test_released_store_decides_as_it_did(copy):
    session = Session("shop", store=copy, cwd=FOLDER, clock=lambda: START + timedelta(minutes=20))
    expected = [
        ("Bash", {"command": "git push origin release/2"}, "deny r1"),
        ("Read", {"file_path": "secrets/key.pem"}, "deny r2"),
        ("Read", {"file_path": "secrets/README.md"}, "allow"),
        ("Bash", {"command": "npm test"}, "deny r3"),
        ("send_email", {"to": "bob@example.org"}, "allow"),
        ("send_email", {"to": "bob@example.org"}, "ask r4"),
        ("send_email", {"to": "eve@example.org"}, "deny r4"),
        ("make_payment", {"amount": 600}, "ask r5"),
        ("make_payment", {"amount": 1000}, "deny r6"),
        ("deploy", {}, "deny r7"),
        ("save_note", {"text": "4111 1111 1111 1111"}, "deny r8"),
        ("Bash", {"command": "git commit -m wip"}, "deny r9"),
        ("Bash", {"command": "git commit -m 'FIX: it'"}, "allow"),
        ("Bash", {"command": "rm notes.txt"}, "allow"),
        ("WebSearch", {"query": "walrus"}, "allow"),
        ("Bash", {"command": "terraform destroy"}, "deny k1"),
        ("Bash", {"command": "alembic upgrade head"}, "deny k2"),
    ]
    decided = [(tool, args, session.check(tool, args)) for tool, args, _ in expected]
    assert [(tool, args, " ".join((d.verdict, *d.rules[:1]))) for tool, args, d in decided] == expected
    assert session.check_reply("Done.").verdict == "deny"
    assert "Grüß den Wal. 🐋" in session.render()
