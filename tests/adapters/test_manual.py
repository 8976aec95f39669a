"""The reference pages' examples run, and their tables agree with the code."""

import doctest
import io
import re
import shlex
from pathlib import Path

import pytest

import rulekeep
from rulekeep import Session
from rulekeep.adapters._commands import app
from rulekeep.adapters._stream import serve
from rulekeep.rules.data import load_toml
from rulekeep.rules.effects import facts_of
from rulekeep.rules.patterns import KINDS, value_matches

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"^```{language}\n(.*?)^```$", page(name), re.MULTILINE | re.DOTALL)
    assert found
    return found


def table(name, heading):
    """The rows of the first table under the heading, as lines."""
    return re.search(rf"## {heading}\n.*?\|---\|\n(.*?)\n\n", page(name), re.DOTALL)[1].splitlines()


def code(values):
    return ", ".join(f"`{value}`" for value in values)


def shows(shown, actual):
    return doctest.OutputChecker().check_output(
        shown.strip(), actual.strip(), doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )


@pytest.mark.parametrize("name", ["../README.md", "api.md", "models.md", "store.md"])
def test_python_examples_print_what_they_show(project, capsys, name):
    namespace = {}
    for block in blocks(name, "python"):
        exec(block, namespace)
        assert capsys.readouterr().out.splitlines() == re.findall(r"^# ?> (.*)", block, re.MULTILINE)


@pytest.mark.parametrize("name", ["../README.md", "cli.md", "rule-language.md"])
def test_commands_print_what_they_show(cli, name):
    for example in "".join(blocks(name, "console")).split("$ rulekeep ")[1:]:
        command, _, shown = example.partition("\n")
        _, out, err = cli(*shlex.split(command))
        assert shows(shown, out + err), out + err


def test_stream_answers_what_it_shows(project):
    (block,) = blocks("stream.md", "stream")
    serve(re.findall(rb"^> (.*)", block.encode(), re.MULTILINE), output := io.StringIO())
    assert shows("\n".join(re.findall(r"^< (.*)", block, re.MULTILINE)), output.getvalue()), output.getvalue()


def test_example_rules_and_scopes_are_accepted(session, tmp_path):
    lines = "".join(blocks("rule-language.md", "rules")).splitlines()
    scopes = re.findall(r"`((?:for|until) .*?)`", "\n".join(table("rule-language.md", "Scopes")))
    for rule in [line for line in lines if line[:1].isalpha()] + [f"halt {scope}" for scope in scopes]:
        session.add(rule)
    (tmp_path / "rules").write_text(*blocks("rule-language.md", "rules-file"))
    assert Session("locked", rules_file=tmp_path / "rules").rule("L2").locked


@pytest.mark.parametrize("row", table("rule-language.md", "Patterns"))
def test_pattern_matches_what_it_shows(row):
    fact, pattern, *values = re.findall("`(.*?)`", row)
    assert [value_matches(fact, pattern, value) for value in values] == [True, False]


def test_table_of_effects_is_the_catalogue():
    assert table("rule-language.md", "Effects") == [
        f"| `{name}` | {entry['means']} | {code(entry.get('is', ()))} | "
        f"{code(sorted(facts_of(name) - {'via', 'env'}))} |"
        for name, entry in load_toml("rulekeep.rules", "effects.toml").items()
    ]


def test_table_of_kinds_is_the_catalogue():
    assert table("rule-language.md", "Kinds") == [f"| `{k}` | {code(paths)} |" for k, paths in KINDS.items()]


def test_every_command_is_documented():
    documented = {re.search(r"`(\w+)", row)[1] for row in table("cli.md", "Commands")}
    assert documented == {command.name for command in (*app.registered_commands, *app.registered_groups)}


def test_every_public_name_and_method_is_documented():
    methods = [name for name in dir(Session) if hasattr(Session, f"a{name}")]
    assert [
        name for name in (*rulekeep.__all__, *methods) if not re.search(f"`@?{name}", page("api.md"))
    ] == []
