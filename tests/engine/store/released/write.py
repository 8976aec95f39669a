"""Writes a store with every kind of policy, status and record, for later versions to open.

Before a release that changes the format, run it with a new name, and commit both files:

    python tests/engine/store/released/write.py 0.1.0
"""

import json
import os
import shutil
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from rulekeep import Session
from rulekeep.engine.store.archive import export_sessions
from rulekeep.engine.store.database import open_database

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
FOLDER = "/srv/shop"
RULES = """
deny git.push branch "main" or "release/*" because "Changes go through review."
deny file.read path "secrets/**" unless path "secrets/README.md"
deny run "npm" instead "pnpm"
ask message.send unless to "*@example.com"
ask payment amount > 500
limit payment 900 total per day
limit deploy 1 per session
deny card numbers in calls, replies
require text starting "FIX:" in git.commit
require run "pytest" before git.commit since last edit
reply bullets
reply max 100 words
reply ends "Anything else?"
reply language "de"
reply without tables
remind "Grüß den Wal. 🐋"
deny infra.delete for project
deny db.migrate for owner
"""


def write(session, advance):
    for rule in RULES.strip().splitlines():
        session.add(rule)
    session.revoke(session.add("halt").id)
    session.suspend(session.add("deny file.delete").id)
    session.add("deny web.search for 5 minutes")
    advance(minutes=10)
    session.add("reply max 80 words")
    session.observe("Never force-push. I usually prefer small commits, by the way.", turn_id="t1")
    session.observe_assistant("Understood.")
    session.check("Bash", {"command": "pytest"}, call_id="c1")
    session.record_result("c1")
    session.check("deploy", {}, effects=["deploy"])
    session.check("Bash", {"command": "git push origin main"})
    for answer, to in ((session.reject, "eve"), (session.approve, "bob"), (str, "kim")):
        answer(session.check("send_email", {"to": f"{to}@example.org"}).approval)
    session.record_compaction()
    session._update_memo("note", lambda _: "kept by an adapter")


def main(name):
    here, now = Path(__file__).parent, [START]
    with tempfile.TemporaryDirectory() as home:
        os.environ["RULEKEEP_HOME"] = home
        database = open_database(Path(home, "store.db"))
        session = Session("shop", owner="ann", store=database, cwd=FOLDER, clock=lambda: now[-1])
        write(session, lambda **duration: now.append(now[-1] + timedelta(**duration)))
        contents = export_sessions(database, None).model_dump(mode="json")
        database.scrub()
        database.close()
        with (here / f"{name}.json").open("x", encoding="utf-8") as file:
            file.write(json.dumps(contents, separators=(",", ":")) + "\n")
        shutil.copyfile(database.path, here / f"{name}.db")


if __name__ == "__main__":
    main(*sys.argv[1:])
