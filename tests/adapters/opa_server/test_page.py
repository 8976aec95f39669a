"""The examples in docs/opa.md run against a real OPA."""

import json
import re
import shlex

from tests.adapters.test_manual import blocks, shows


def test_the_exported_bundle_answers_as_shown(cli, start_opa):
    for example in "".join(blocks("opa.md", "console")).split("$ rulekeep ")[1:]:
        command, _, shown = example.partition("\n")
        assert shows(shown, cli(*shlex.split(command)).out)
    question, answer = map(json.loads, blocks("opa.md", "json"))
    assert start_opa("--bundle", "bundle").ask(question["input"]) == answer["result"]


def test_the_company_policy_answers_as_shown(project, opa, capsys):
    opa.load("company", *blocks("opa.md", "rego"))
    (example,) = blocks("opa.md", "python")
    exec(example.replace("http://127.0.0.1:8181", opa.url), {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# > (.*)", example, re.MULTILINE)
