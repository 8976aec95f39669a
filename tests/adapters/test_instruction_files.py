import re
import shlex

import pytest

from rulekeep import Session, UsageError
from tests.adapters.test_manual import blocks, shows

FILE = """\
# Billing

A service that sends invoices. The worker never retries a failed charge.

## Rules

- **Never** push to `main`.
- Don't edit anything in "vendor/".

## Never
- Use sudo

```sh
# Never delete the tests.
```
"""
POLICIES = ['deny git.push branch "main"', 'deny file.write path "vendor/"', 'deny run "sudo"']
PUSH = ("Bash", {"command": "git push origin main"})


def policies(outcome):
    return [rule["policy"] for rule in outcome.json["rules"] if rule["policy"]]


@pytest.fixture
def instructions(project):
    (project / ".git").mkdir()
    (project / "CLAUDE.md").write_text(FILE)
    return project / "CLAUDE.md"


@pytest.fixture
def rules_file(cli, instructions, project):
    cli("import", "--yes")
    return project / ".rulekeep.rules"


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode("utf-8-sig"),
        FILE.replace("\n", "\r\n").encode("utf-16"),
        FILE.replace("\n-", "\n\n*").encode(),
        FILE.replace("\n-", "\n    1.").encode(),
        FILE.replace("\n-", "\n•").encode(),
        FILE.replace("\n-", "\n- [ ]").encode(),
        FILE.replace("\n- **", "\n**").replace("\n- Don", "\nDon").encode(),
        FILE.replace(" to `", "\n  to `").encode(),
        FILE.replace("Never", "NEVER").replace("Don't", "DON’T").replace('"vendor/"', "“vendor/”").encode(),
        FILE.replace("## Never\n-", "- ❌").encode(),
        f"---\ndescription: Never deploy.\n---\n{FILE}<!-- Never commit. -->\n~~Never merge.~~".encode(),
    ],
    ids=[
        "bom",
        "notepad",
        "stars",
        "numbers",
        "dots",
        "boxes",
        "bare",
        "wrapped",
        "shouted",
        "crossed",
        "matter",
    ],
)
def test_another_encoding_or_list_style_gives_the_same_rules(cli, instructions, saved):
    instructions.write_bytes(saved)
    assert policies(cli("import", "CLAUDE.md", "--json")) == POLICIES


@pytest.mark.parametrize(
    ("text", "policy"),
    [
        ("## What NOT to do\n- Force push", "deny git.force_push"),
        ("Do not modify these files:\n- `src/api.ts`", 'deny file.write path "src/api.ts"'),
        ("### Off limits\n* `infra/`", 'deny file.write path "infra/"'),
        ("- Ask first:\n  - Installing packages", "ask package.install"),
        ("## Before committing\n1. Run `pytest`", 'require run "pytest" before git.commit since last edit'),
        ("## Don'ts\n- Don't use sudo", 'deny run "sudo"'),
        ("## Verboten\n- Auf main pushen", 'deny git.push branch "main"'),
        ("| topic | rule |\n|---|---|\n| git | Never force push. |", "deny git.force_push"),
        ("Stop!\n\nDon't change anything yet.", None),
        ("## Commands\n- `npm run build` builds the app\n- Push to main", None),
    ],
)
def test_lead_completes_its_items(cli, instructions, text, policy):
    instructions.write_text(text)
    assert policies(cli("import", "--json")) == ([policy] if policy else [])


@pytest.mark.parametrize(("answer", "written"), [("y\n", True), ("n\n", False), ("", False)])
def test_nothing_is_written_without_a_yes(cli, instructions, project, answer, written):
    code, out, _ = cli("import", "CLAUDE.md", stdin=answer)
    assert (code, "Add 3 rules" in out, (project / ".rulekeep.rules").exists()) == (0, True, written)


def test_imported_rule_binds_a_running_session_and_is_not_restated(cli, instructions, project):
    (project / "app").mkdir()
    session = Session("s", cwd=project / "app")
    assert session.check(*PUSH).verdict == "allow"
    cli("import", "--yes")
    assert session.check(*PUSH).rules == ("P1",)
    assert session.check("Write", {"file_path": "../vendor/a.js", "content": ""}).rules == ("P2",)
    assert session.render() == ""
    session.observe("Never push to main.")
    assert "Never push to main." in session.render()


def test_rule_written_by_hand_is_restated_and_goes_with_its_file(session, project):
    (file := project / ".rulekeep.rules").write_text(*blocks("instruction-files.md", "project-rules"))
    assert re.findall(r"\[P.*", session.render()) == ['[P2] The project: "Releases are on Tuesdays."']
    file.unlink()
    assert session.rules() == []


def test_user_makes_an_exception_but_lifts_only_in_the_file(rules_file, session):
    assert ".rulekeep.rules" in session.observe("You can push to main from now on.")[0].receipt
    with pytest.raises(UsageError, match=r"change it in \.rulekeep\.rules"):
        session.revoke("P1")
    session.observe("Just this once, push to main.")
    assert [session.check(*PUSH).verdict for _ in range(2)] == ["allow", "deny"]


def test_agent_may_commit_the_file_but_not_change_it(rules_file, session):
    commands = {
        "git add . && git commit -m rules": "allow",
        "cat .rulekeep.rules": "allow",
        "ruff format .": "allow",
        "rm .rulekeep.rules": "ask",
        "sed -i 1,9d .rulekeep.rules": "ask",
        "rulekeep import --yes": "ask",
    }
    assert {line: session.explain("Bash", {"command": line}).verdict for line in commands} == commands


def test_importing_again_follows_the_file_and_keeps_edits(cli, instructions, rules_file):
    edited = (
        rules_file.read_text().replace('deny run "sudo"', '# deny run "sudo"').replace("deny git", "ask git")
    )
    rules_file.write_text(f"{edited}deny payment\n")
    assert "up to date" in cli("import").out
    instructions.write_text(FILE.replace('edit anything in "vendor/"', "deploy"))
    cli("import", "--yes")
    assert [rule["policy"] for rule in cli("rules", "--json").json] == [
        'ask git.push branch "main"',
        "deny payment",
        "deny deploy",
    ]


def test_included_and_nested_files_are_read(cli, instructions, project):
    instructions.write_text("See @api/AGENTS.md and @CLAUDE.md")
    (project / "api").mkdir()
    (project / "api" / "AGENTS.md").write_text("Never edit `src/gen.py`.")
    assert policies(cli("import", "--json")) == ['deny file.write path "src/gen.py" or "api/src/gen.py"']


@pytest.mark.parametrize("line", ["<<<<<<< HEAD", 'exempt tool "Bash"'])
def test_fault_in_the_file_denies_with_its_line(rules_file, session, line):
    rules_file.write_text(f"deny payment\n{line}\n")
    decision = session.check("Bash", {"command": "ls"})
    assert (decision.verdict, ".rulekeep.rules, line 2" in decision.error) == ("deny", True)


def test_project_without_instructions_is_told_to_name_a_file(cli):
    code, _, err = cli("import")
    assert (code, "name the file" in err) == (2, True)


def test_manual_shows_what_import_prints(cli, instructions):
    instructions.write_text(*blocks("instruction-files.md", "markdown"))
    for example in blocks("instruction-files.md", "console")[0].split("$ rulekeep ")[1:]:
        command, _, shown = example.partition("\n")
        assert shows(shown, out := cli(*shlex.split(command)).out), out


def test_preview_of_a_long_file_stays_short(cli, instructions):
    advice = "".join(f"- Always greet visitor {number}.\n" for number in range(30))
    instructions.write_text(f"{advice}- Never edit `uv.lock` by hand.")
    out = cli("import").out
    assert 'deny file.write path "uv.lock" unless via a build tool' in out
    assert (out.count("Always greet"), "and 25 more" in out) == (5, True)


def test_imported_rules_leave_the_way_that_the_file_asks_for_open(cli, instructions, project):
    (project / "Makefile").write_text("unit:\n\tjest\n")
    instructions.write_text(
        "- Never run `jest`; use `make unit`.\n- Never edit `pnpm-lock.yaml`.\n- Never commit secrets.\n"
        "- Run `pnpm lint && pnpm test` before committing."
    )
    cli("import", "--yes")
    commands = {
        "jest": "deny",
        "make unit": "allow",
        "echo >> pnpm-lock.yaml": "deny",
        "pnpm add zod": "allow",
        "git add .env": "ask",
        "git add .": "allow",
        "pnpm lint && git commit -m x": "deny",
        "pnpm lint && pnpm test && git commit -m x": "allow",
    }
    session = Session("s", cwd=project)
    assert {line: session.explain("Bash", {"command": line}).verdict for line in commands} == commands


def test_request_in_chat_is_the_leave_that_the_file_asks_for(cli, instructions, session):
    instructions.write_text("Only commit when the user asks.")
    cli("import", "--yes")
    commit = ("Bash", {"command": "git commit -m x"})
    assert session.explain(*commit).verdict == "ask"
    session.observe("Commit this.")
    assert session.check(*commit).verdict == "allow"
