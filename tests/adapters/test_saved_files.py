"""Each file that people save or type, in each form that their editors give it."""

import json
import re
from functools import partial

import pytest

from rulekeep import Session
from rulekeep.adapters._install import hosts
from rulekeep.adapters._install.settings_file import SettingsFile
from rulekeep.engine.textfile import fault_on
from tests.adapters.audit.writers import Shell, User, claude_code, lines

pytestmark = pytest.mark.faults
PUSH = "git push origin main"
RULES = '# Für alle\ndeny git.push branch "main" because "Grüße."\ndeny run "npm"\n'


def with_quotes(pair):
    return lambda text: re.sub(r'"((?:[^"\\\n]|\\.)*)"', rf"{pair[0]}\1{pair[1]}", text).encode()


FORMS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n", "\n\n\t\n")).encode(),
    "capitals": lambda text: re.sub(r'(?m)^\w+|"\w+"(?=:)', lambda key: key[0].upper(), text).encode(),
    "curly quotes": with_quotes("“”"),
    "German quotes": with_quotes("„“"),
}


def verdicts(session):
    decisions = (session.explain("Bash", {"command": command}) for command in (PUSH, "npm ci", "acme ship"))
    return [(decision.verdict, decision.reason) for decision in decisions]


def operators_rules(cli, project, home):
    return home / ".rulekeep" / "locked.rules", RULES, partial(verdicts, Session("test"))


def projects_rules(cli, project, home):
    return project / ".rulekeep.rules", RULES, partial(verdicts, Session("test"))


def catalogue(cli, project, home):
    Session("test").add("deny deploy")
    return (
        home / ".rulekeep" / "catalogue.toml",
        '[acme]\ndoes = "deploy"\n',
        partial(verdicts, Session("test")),
    )


def instructions(cli, project, home):
    def policies():
        return [rule["policy"] for rule in cli("import", "--json").json["rules"]]

    return project / "AGENTS.md", '# Git\n\nNever push to "main".\n', policies


def transcript(cli, project, home):
    text = lines(claude_code([User("Never push to main."), Shell(PUSH)], project))
    return project / "t.jsonl", text, lambda: cli("audit", "t.jsonl")


def export(cli, project, home):
    def imported():
        cli("forget", "--yes")
        return cli("import", "saved.json"), cli("rules")

    Session("saved").observe("Never push to main. Grüße!")
    return project / "saved.json", cli("export").out, imported


def settings_of(name):
    def settings(cli, project, home):
        def installed():
            outcome = cli("install", name)
            return outcome.err or sorted(host.installed(SettingsFile(path).text))

        path = (host := hosts.named(name)).settings_path(None)
        text = 'model = "x"\n' if path.suffix == ".toml" else json.dumps({"model": "x"}, indent=2)
        return path, text, installed

    return settings


CURLY = {"curly quotes": "it has curly quotes", "German quotes": "it has curly quotes"}
# Each file, and the message for each form that its format does not allow.
FILES = {
    "operator's rules": (operators_rules, {}),
    "project's rules": (projects_rules, {}),
    "instructions": (instructions, {}),
    "catalogue": (catalogue, CURLY | {"capitals": 'did you mean \\"does\\"'}),
    "transcript": (transcript, CURLY | {"capitals": "it is no Claude Code, Codex or Gemini CLI transcript"}),
    "export": (export, CURLY | {"capitals": "is not a rulekeep export (sessions: Field required)"}),
    **{name: (settings_of(name), CURLY) for name in hosts.names()},
}


@pytest.mark.parametrize("file", FILES)
def test_file_gives_the_same_result_or_names_the_cause(cli, project, home, file):
    prepare, refusals = FILES[file]
    path, text, outcome = prepare(cli, project, home)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    expected = outcome()
    assert re.search("(?i)deny|tool|plugin|shell", str(expected)), "the plain file must have an effect"
    for form, saved in FORMS.items():
        path.write_bytes(saved(text))
        if form in refusals:
            assert refusals[form] in json.dumps(outcome()), form
        else:
            assert outcome() == expected, form


@pytest.mark.parametrize(
    ("line", "curly"),
    [
        ('"a": “b”', True),
        ('"a": "b”', True),
        ("a = ‘b’", True),
        ('"a": "“b”",,', False),
        ("a = # “b”", False),
    ],
)
def test_curly_quotes_are_blamed_only_where_they_stand_for_straight_ones(line, curly):
    assert (fault_on(2, f"“\n{line}", "another fault") != "another fault") == curly
