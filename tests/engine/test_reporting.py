import logging

from rulekeep import Session

PUSH = ("Bash", {"command": "git push origin main"})


def test_each_check_is_reported_and_no_explanation(project):
    heard = []
    session = Session("s", on_decision=lambda *news: heard.append((*news[:3], news[3].verdict)))
    session.add("deny git.push")
    session.check(*PUSH)
    session.explain(*PUSH)
    session.check_reply("Done.")
    assert heard == [("s", *PUSH, "deny"), ("s", "reply", {"text": "Done."}, "allow")]


def test_each_change_is_reported_once_it_is_stored(project, clock):
    heard = []

    def on_change(session_id, change):
        heard.append((change.kind, len(Session(session_id, clock=clock).rules())))

    session = Session("s", on_change=on_change, clock=clock)
    session.observe("Never push to main.")
    session.add("deny payment for 5 minutes")
    session.revoke("r1")
    clock.advance(minutes=6)
    session.check(*PUSH)
    session.check(*PUSH)
    assert heard == [("added", 1), ("added", 2), ("revoked", 1), ("expired", 0)]


def test_failing_callback_is_logged_and_alters_nothing(project, caplog):
    session = Session("s", on_decision=lambda *_: 1 / 0, on_change=lambda *_: 1 / 0)
    session.add("deny git.push")
    assert session.check(*PUSH).verdict == "deny"
    assert [record.exc_info[0] for record in caplog.records] == [ZeroDivisionError] * 2


def test_log_names_ids_and_no_words(session, caplog):
    caplog.set_level(logging.DEBUG, "rulekeep")
    session.observe("Never push to main.")
    session.check(*PUSH)
    session.check("Read", {"file_path": "notes.txt"})
    assert [(record.levelname, record.message) for record in caplog.records] == [
        ("INFO", "session test: added r1"),
        ("INFO", "session test: deny Bash (r1)"),
        ("DEBUG", "session test: allow Read"),
    ]
