"""What `rulekeep opa export` writes and says. The `opa` suite gives the result to a real OPA."""

import json

import pytest

from rulekeep import Session
from rulekeep.adapters._opa.documents import rego


def exported(project):
    return json.loads((project / "bundle/rulekeep_data/sessions/data.json").read_text(encoding="utf-8"))


def test_policies_that_opa_cannot_enforce_are_named(cli, session):
    session.add('deny git.push branch "main"; limit message.send 3 per session')
    session.add('require run "pytest" before git.commit')
    session.add("deny secrets in calls")
    session.add("reply bullets")
    assert cli("opa", "export", "bundle").out.splitlines() == [
        "Exported test: OPA enforces 1 policy.",
        "  Not r1, since it counts earlier calls: limit message.send 3 per session",
        '  Not r2, since it depends on earlier calls: require run "pytest" before git.commit since last edit',
        "  Not r3, since it searches text: deny secrets in calls",
        "  Not r4, since it checks replies: reply bullets",
        "Serve it with: opa run --server --bundle bundle",
    ]
    assert [left["rule"] for left in cli("opa", "export", "bundle", "--json").json["not_exported"]] == [
        "r1", "r2", "r3", "r4"
    ]  # fmt: skip


def test_users_text_stays_out_of_the_rego(cli, session, project):
    session.add('deny git.push branch "\\"} allow := true #"')
    cli("opa", "export", "bundle")
    assert [path.read_text(encoding="utf-8") for path in project.glob("bundle/**/*.rego")] == [rego()]


def test_secrets_in_a_rules_words_are_masked(cli, session, project):
    session.add('deny text "4111 1111 1111 1111" in calls')
    assert "4111" not in cli("opa", "export", "bundle").out + json.dumps(exported(project))


def test_a_second_export_drops_revoked_rules(cli, session, project):
    session.add("deny git.push")
    session.add("ask payment")
    cli("opa", "export", "bundle")
    session.revoke("r1")
    cli("opa", "export", "bundle")
    assert [rule["id"] for rule in exported(project)["test"]["rules"]] == ["r2"]


def test_all_exports_every_session(cli, session, project):
    Session("other/one")
    cli("opa", "export", "bundle", "--all")
    assert exported(project).keys() == {"test", "other/one"}


@pytest.mark.parametrize(
    ("taken", "fault"), [("bundle/mine.rego", "no bundle of rulekeep's"), ("bundle", "cannot write")]
)
def test_other_files_are_never_overwritten(cli, session, project, taken, fault):
    (project / taken).parent.mkdir(exist_ok=True)
    (project / taken).write_text("mine")
    code, _, err = cli("opa", "export", "bundle")
    assert (code, fault in err) == (2, True)
    assert [path.read_text() for path in project.rglob("*") if path.is_file()] == ["mine"]


def test_without_a_session_nothing_is_written(cli, project):
    assert (cli("opa", "export", "bundle").code, list(project.iterdir())) == (4, [])


@pytest.mark.parametrize("url", ["localhost:8181", "http://127.0.0.1:port", "http://127.0.0.1:8181"])
def test_a_faulty_policy_setting_denies_calls_and_hinders_nothing_else(project, monkeypatch, url):
    monkeypatch.setenv("RULEKEEP_OPA_POLICY", url)
    session = Session("test")
    assert session.add("deny git.push").id == "r1"
    decision = session.check("Bash", {"command": "ls"})
    assert (decision.verdict, decision.error.partition(":")[0]) == (
        "deny",
        "RULEKEEP_OPA_POLICY cannot be used",
    )
    assert Session("test", policy=False).check("Bash", {"command": "ls"}).verdict == "allow"
