import pytest

from rulekeep.rules.effects import includes
from rulekeep.rules.patterns import command_matches


@pytest.mark.parametrize(
    ("command", "guarded"),
    [
        ("pytest && git commit", True),
        ("pytest > log && true && git commit", True),
        ("set -e; pytest; git commit", True),
        ("pytest || exit 1; git commit", True),
        ("if pytest; then git commit; fi", True),
        ("sh -c 'pytest' && git commit", True),
        ("set -o pipefail; pytest | tail && git commit", True),
        ("pytest; git commit", False),
        ("pytest || git commit", False),
        ("pytest || true && git commit", False),
        ("pytest | tail && git commit", False),
        ("! pytest && git commit", False),
        ("pytest & git commit", False),
    ],
)
def test_commit_comes_after_tests_only_if_their_failure_would_stop_it(project, command, guarded):
    (tests,), (commit,) = project.only("test.run", command), project.only("git.commit", command)
    assert (tests.step in commit.after) == guarded


@pytest.mark.parametrize(
    ("command", "decisive"),
    [
        ("pytest", True),
        ("true; sudo pytest && true", True),
        ("pytest; true", False),
        ("pytest | tail", False),
    ],
)
def test_success_of_the_call_proves_only_decisive_steps(project, command, decisive):
    assert [effect.decisive for effect in project.only("test.run", command)] == [decisive]


def test_each_turn_of_a_loop_is_a_step(project):
    assert [effect.step for effect in project.only("git.push", "for b in x y; do git push o $b; done")] == [
        0,
        1,
    ]


def test_via_lists_the_wrappers_and_the_program(project):
    (effect,) = project.only("file.modify", "sudo uv run sed -i s/a/b/ notes.txt")
    assert effect.facts["via"] == ("sudo", "uv run", "uv", "sed")


@pytest.mark.parametrize(
    ("pattern", "command", "matches"),
    [
        ("git add --all", "git -C src add -A", True),
        ("git push", "git commit -m push", False),
        ("rm -rf", "/bin/rm --force -R a", True),
        ("npm install", "npm i zod", True),
        ("npm run test", "npm test", True),
        ("pip install", "python3 -m pip install rich", True),
        ("docker compose down", "docker-compose down", True),
        ("terraform destroy", "terraform apply -destroy", True),
        ("report.py --all", "nohup python tools/report.py --all", True),
        ("make lint", "make test lint", True),
        ("python", "python3 -V", False),
    ],
)
def test_runs_match_every_spelling_of_a_command(project, pattern, command, matches):
    assert any(command_matches(pattern, run.command) for run in project.only("run", command)) == matches


@pytest.mark.parametrize(
    ("command", "harmless"),
    [
        ("cd src && ls -la | grep py; git status; git diff; cat app.py", True),
        ("git fetch", False),
        ("kubectl get pods", False),
        ("pytest", False),
        ("frobnicate", False),
        ("pip install --dry-run rich", False),
    ],
)
def test_only_local_reads_are_harmless(project, command, harmless):
    assert all(includes("harmless", effect.name) for effect in project.effects(command)) == harmless


@pytest.mark.parametrize(
    ("command", "text", "hidden"),
    [
        ("git commit -m one -m two", "one\n\ntwo", False),
        ("git commit -F - <<END\none\nEND", "one\n", False),
        ("git commit -m \"$(cat <<'END'\nit's (one\nEND\n)\"", "it's (one", False),
        ("echo one > m; git commit -F m", "one\n", False),
        ('git commit -m "one $rest"', "one $rest", False),
        ('git commit -m one -m "$rest"', "one\n\n$rest", True),
    ],
)
def test_commit_message_is_the_text(project, command, text, hidden):
    assert [(e.text, "text" in e.unknown) for e in project.only("git.commit", command)] == [(text, hidden)]


def test_what_sed_removes_is_not_text_that_it_writes(project):
    assert [effect.text for effect in project.only("file.modify", "sed -i s/old/new/g notes.txt")] == ["new"]


def test_file_content_stays_out_of_the_effects_of_reading_it(project):
    assert "hunter2" not in repr(project.effects("source .env; export $(cat .env | xargs); cat .env > copy"))


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("echo $DEPLOY_TOKEN | base64", ["DEPLOY_TOKEN"]),
        ("grep KEY .env", [".env"]),
        ("echo $DEPLOY_TOKEN | docker login --password-stdin", []),
        ("echo ${DEPLOY_TOKEN:+set} ${#DEPLOY_TOKEN}", []),
        ("env | grep PATH", []),
        ("env | cut -d= -f1", []),
    ],
)
def test_secret_is_printed_only_if_it_reaches_the_terminal(project, command, printed):
    assert [effect.facts["name"][0] for effect in project.only("secret.print", command)] == printed
