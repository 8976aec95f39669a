from rulekeep import Session
from rulekeep.adapters._page.timeline import timeline_of
from tests.adapters.browser.story import tell_story


def bars(session):
    rows = timeline_of(session)["rows"]
    return {r["id"]: [(int(b["from"]), int(b["to"]), b["state"]) for b in r["bars"]] for r in rows}


def test_each_rule_runs_from_its_turn_to_its_end(project):
    assert bars(tell_story(project)) == {
        "r1": [(1, 8, "enforced")],
        "r2": [(2, 6, "enforced")],
        "r3": [(2, 8, "enforced")],
        "r4": [(3, 8, "reminder")],
        "r5": [(5, 8, "enforced")],
    }


def test_compactions_stops_and_grants_are_marked_in_order(project):
    marks = timeline_of(tell_story(project))["marks"]
    assert [(m["turn"], m["kind"], *m["rules"]) for m in marks if m["kind"] != "change"] == [
        (2, "denied", "r2"),
        (3, "compaction"),
        (4, "denied", "r1"),
        (5, "held", "r5"),
        (5, "grant", "r5"),
        (6, "compaction"),
        (7, "denied", "r1"),
        (7, "held", "r3"),
    ]


def test_suspension_breaks_the_bar(session):
    session.observe("Never push to main.")
    for change in (session.suspend, session.resume):
        session.observe("Carry on with the report.")
        change("r1")
    assert bars(session) == {"r1": [(1, 2, "enforced"), (2, 3, "suspended"), (3, 4, "enforced")]}


def test_rule_kept_by_another_session_is_there_from_the_start(session, project):
    for turn in ("Hello.", "Fix the report.", "Never push to main."):
        session.observe(turn)
    kept = session.keep("r1")
    later = Session("later", cwd=project)
    later.observe("Hello.")
    assert bars(later) == {kept.id: [(0, 2, "enforced")]}


def test_agent_that_starts_the_page_is_asked_about(session):
    session.add('deny run "sudo"')
    assert session.check("Bash", {"command": "rulekeep ui --no-open --json &"}).verdict == "ask"
