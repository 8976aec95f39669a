"""The command line on a PostgreSQL store."""

import pytest
import sqlalchemy as sa

from rulekeep import Session
from rulekeep.engine.store import schema
from rulekeep.engine.store.database import open_database

PUSH = ("Bash", {"command": "git push"})


def test_tables_are_only_made_by_migrate(cli, empty_postgres, postgres_server, monkeypatch, home):
    monkeypatch.setenv("RULEKEEP_STORE", empty_postgres)
    name = f"postgresql://rulekeep@127.0.0.1:{postgres_server.port}/postgres"
    assert cli("add", "halt") == (
        5,
        "",
        f"rulekeep: the store {name} has no rulekeep tables; "
        "run `rulekeep migrate` with RULEKEEP_STORE set to its URL\n",
    )
    assert cli("migrate").out == f"Created the tables of {name}, in format {schema.REVISION}.\n"
    assert cli("migrate", "--json").json == {
        "store": name,
        "before": schema.REVISION,
        "format": schema.REVISION,
    }
    assert cli("add", "deny git.push").code == 0
    assert (cli("check", "git push").code, list(home.iterdir())) == (1, [])


def test_export_and_import_move_a_store_there_and_back(cli, postgres, tmp_path, monkeypatch):
    def use(store):
        monkeypatch.setenv("RULEKEEP_STORE", str(store))

    use(tmp_path / "first.db")
    for name in ("b", "A", "_c"):
        session = Session(name, owner=name)
        session.observe("Never touch the\0 walrus. 🦭")
        session.add("limit git.push 1 per session")
        session.add("ask payment for owner")
        session.check(*PUSH)
        session.check("pay_invoice", {"amount": 5})
    exported, listed = cli("export", "--all").out, cli("sessions", "--json").json
    for store in (postgres, tmp_path / "second.db"):
        moving = cli("export", "--all").out
        use(store)
        assert cli("import", "-", stdin=moving).code == 0
        assert (cli("export", "--all").out, cli("sessions", "--json").json) == (exported, listed)
        assert Session("b").explain(*PUSH).verdict == "deny"


@pytest.mark.parametrize("arguments", [("forget", "--owner", "a\udce9"), ("add", "halt", "-s", "a\udce9")])
def test_name_that_is_no_text_never_reaches_the_server(cli, postgres, arguments):
    outcome = cli(*arguments)
    assert (outcome.code, "is not a name" in outcome.err) == (2, True)


def test_migrate_leaves_another_programs_table_alone(cli, postgres):
    with open_database().write() as connection:
        connection.execute(sa.text(f"DROP TABLE {schema.VERSION_TABLE}"))
    assert "has another program's table" in cli("migrate").err
