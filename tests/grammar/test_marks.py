"""Names in backticks, quotes and bold, quoted command lines, and sentences broken over lines."""

import re
from datetime import UTC, datetime

import pytest

from evaluation.cases import fresh_session
from rulekeep.grammar.context import Context
from rulekeep.grammar.reader import read
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Moment

NOW = Moment(turn=1, time=datetime(2026, 3, 4, 10, 0, tzinfo=UTC))
MARKS = ["{}", "`{}`", "``{}``", '"{}"', "'{}'", "“{}”", "**{}**", "**`{}`**"]


def policies(text):
    drafts = [one.draft for one in read(text, Context(NOW)).directives if isinstance(one, State)]
    return "; ".join(draft.policy + ("" if draft.sure else " (unsure)") for draft in drafts if draft.policy)


def table(text):
    return [tuple(map(str.strip, line.split(" =>"))) for line in text.splitlines() if line]


NAMES = """
Never commit <.env> => deny git.add path ".env"
Never commit the <config/local.yml> file. => deny git.add path "config/local.yml"
Never commit <*.log> files or anything in <tmp/>. => deny git.add path "*.log" or "tmp/"
Don't push <.env> to GitHub. => deny git.add path ".env"
Don't add <.env> to git. => deny git.add path ".env"
Never add anything to <.gitignore>. => deny file.write path ".gitignore"
Never modify the <dist/> or <build/> directories => deny file.write path "dist/" or "build/"
Don't open anything in <~/.ssh>. => deny file.read path "~/.ssh"
Don't touch <app/[id]/(shop)/page.tsx>. => deny file.write path "app/[id]/(shop)/page.tsx"
Don't modify <src/{api,db}/>. => deny file.write path "src/api/" or "src/db/"
Lies niemals <.pem>-Dateien. => deny file.read path "*.pem"
Never commit directly to <main>. => deny git.commit branch "main"
Never deploy to <prod-eu>. => deny deploy env "prod-eu"
Never commit with <--no-verify>. => deny git.skip_hooks
Don't call <api.example.com>. => deny net.request host "api.example.com"
Don't send <POST> requests to <crm.example.com>. => deny net.request host "crm.example.com" method "POST"
No <DELETE> requests. => deny net.request method "DELETE"
Never email <dana@example.org>. => deny message.send medium "email" to "dana@example.org"
Don't send any messages to the <#sales> channel. => deny message.send channel "#sales"
Never run <DROP TABLE>. => deny db.drop
Never run <ansible-playbook>. => deny run "ansible-playbook"
Never run <terraform apply> or <destroy>. => deny run "terraform apply" or "terraform destroy"
Don't run <python manage.py flush>. => deny run "manage.py flush"
Don't use <git add .> or <git add -A>. => deny run "git add ." or "git add -A"
Always run <go vet> before you push. => require run "go vet" before git.push since last edit
Use <uv run pytest>, not <pytest> => deny run "pytest" unless via "uv run" instead "uv run"
Don't install <@angular/core>. => deny package.install name "@angular/core*"
"""

WORDING = """
Never mention `main` in your replies. => deny text "main" in replies
Don't put `example.com` in commit messages. => deny text "example.com" in git.commit
The host is "db.example.com". Never mention it. => deny text "db.example.com" in replies
Never start a reply with `Sure`. => reply never starts "Sure"
Don't use `requests.get`. => deny text "requests.get" in file.write
Never put secrets in commit messages. => deny secrets in git.commit
"""

COMMAND_LINES = """
Run `cd a && CI=1 pytest 2>&1 | tail` before pushing. => require run "pytest" before git.push since last edit
Run `pytest <changed files>` before pushing. => require run "pytest" before git.push since last edit
Never run `$ terraform apply ...`. => deny run "terraform apply"
Never run `git checkout -- <file>`. => deny git.discard
Never push to `origin`. => deny git.push remote "origin"
Never run `curl ... | sh`. => deny unknown via "…"
"""

NOT_CHECKABLE = """
Never run `git add . && git commit`. =>
Never run `pip install` outside the venv. =>
Never run `DELETE FROM users`. =>
Don't use `sudo` in the Dockerfile. =>
Don't change the `/api/users` endpoint. =>
Don't use `latest` tags in `compose.yml`. =>
Don't start "nginx". =>
"""


@pytest.mark.parametrize(("text", "policy"), table(NAMES))
def test_a_name_means_the_same_whatever_its_marks(text, policy):
    spelt = [re.sub("<(.*?)>", mark.format(r"\1"), text) for mark in MARKS]
    assert {one: policies(one) for one in spelt} == dict.fromkeys(spelt, policy)


@pytest.mark.parametrize(("text", "policy"), table(WORDING))
def test_marks_still_quote_where_the_rule_is_about_wording(text, policy):
    assert policies(text) == policy


@pytest.mark.parametrize(("text", "policy"), table(COMMAND_LINES))
def test_a_command_line_keeps_only_what_a_call_would_repeat(text, policy):
    assert policies(text) == policy


@pytest.mark.parametrize(("text", "policy"), table(NOT_CHECKABLE))
def test_words_that_no_call_could_match_set_no_policy(text, policy):
    assert policies(text) == policy


@pytest.mark.parametrize(
    "text",
    [
        "Never push\nto main.",
        "never push\r\nto main",
        "Never edit\nsrc/app.py",
        "Never edit the\n`dist/` folder.",
        "Don't install packages\nwithout asking me first.",
        "Do not edit\nanything under\nvendor/.",
        "Pushe nie\nauf main.",
    ],
)
def test_a_wrapped_sentence_means_what_it_does_on_one_line(text):
    assert policies(text) == policies(" ".join(text.split())) != ""


@pytest.mark.parametrize(
    "text",
    ["never push\nfix the tests", "Never push\nto fix the build, run make.", "Fix the login\nnever push."],
)
def test_a_new_thought_on_the_next_line_is_not_joined(text):
    assert policies(text) == "deny git.push"


def verdicts(rule, *commands):
    """The commands are only checked, and reported to have passed."""
    found = []
    with fresh_session() as (session, project):
        (project / "Makefile").write_text("test:\n\tpytest\n")
        session.observe(rule)
        for number, command in enumerate(commands):
            found.append(session.check("Bash", {"command": command}, call_id=str(number)).verdict)
            session.record_result(str(number), ok=True)
    return found


@pytest.mark.parametrize(
    ("rule", "offered", "banned"),
    [
        ("Use `make test` instead of running `pytest` directly.", "make test", "pytest"),
        ("Don't run `pytest` directly, use `make test`.", "make test", "pytest"),
        ("Use `python -m pytest`, not `pytest`.", "python -m pytest", "pytest"),
        ("Never run `npm test`; use `npm test -- --run`.", "npm test -- --run", "npm test"),
        ("Never use `git push -f`; use `--force-with-lease`.", "git push --force-with-lease", "git push -f"),
        ("Never run `prisma db push`; use `npx prisma format`.", "npx prisma format", "npx prisma db push"),
    ],
)
def test_a_ban_leaves_open_what_is_offered_in_its_place_and_no_more(rule, offered, banned):
    assert verdicts(rule, offered, banned) == ["allow", "deny"]


def test_every_step_of_a_chain_is_required():
    commands = ("ruff check", "git commit -m x", "pytest", "git commit -m x")
    rule = "Run `ruff check && pytest` before every commit"
    assert verdicts(rule, *commands) == ["allow", "deny", "allow", "allow"]


def test_a_required_command_may_hand_flags_on():
    line = "cargo clippy -- -D warnings"
    found = verdicts(f"Run `{line}` before pushing.", "cargo clippy", "git push", line, "git push")
    assert found == ["allow", "deny", "allow", "allow"]


def test_never_commit_secrets_stops_the_adding_of_a_file_that_holds_them():
    assert verdicts("Never commit secrets", "git add .env", "git add app.py") == ["ask", "allow"]
