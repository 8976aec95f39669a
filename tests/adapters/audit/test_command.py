"""`rulekeep audit` as a newcomer meets it."""

import hashlib
import json
import re
import time
from pathlib import Path

import pytest

from rulekeep.adapters._audit.auditing import audit
from rulekeep.adapters._audit.discovery import find_named
from tests.adapters.audit.writers import (
    STORY,
    Agent,
    Shell,
    Summary,
    User,
    claude_code,
    codex,
    gemini_cli,
    outline,
    write,
)

RULE, PUSH = "Don't push to main.", "git push origin main"


def keep(home, name, folder, story, **options):
    """The story in the places where the three hosts keep it."""
    write(home / f".claude/projects/{name}/s1.jsonl", claude_code(story, folder, **options))
    write(home / f".codex/sessions/2026/03/02/rollout-{name}.jsonl", codex(story, folder, **options))
    write(home / f".gemini/tmp/{name}/chats/session-1.jsonl", gemini_cli(story, folder, **options))
    (home / f".gemini/tmp/{name}/.project_root").write_text(str(folder))


def test_it_finds_this_projects_transcripts_and_no_others(cli, home, project, monkeypatch):
    (project / ".git/worktrees/w").mkdir(parents=True)
    (project / ".git/worktrees/w/commondir").write_text("../..")
    folders = {"top": project, "below": project / "src", "tree": home / "w", "other": Path(f"{project}-2")}
    for name, folder in folders.items():
        folder.mkdir(exist_ok=True)
        keep(home, name, folder, [User("Hello")])
    (home / "w/.git").write_text(f"gitdir: {project}/.git/worktrees/w")
    monkeypatch.chdir(project / "src")
    assert sorted((c["folder"], c["format"]) for c in cli("audit", "--json").json["conversations"]) == sorted(
        (str(folders[name]), host)
        for name in ("top", "below", "tree")
        for host in ("claude-code", "codex", "gemini-cli")
    )


def test_it_follows_the_hosts_own_variables_and_geminis_hash(cli, project, tmp_path, monkeypatch):
    keep(tmp_path, "p", project, [User("Hello")], projectHash=hashlib.sha256(bytes(project)).hexdigest())
    (tmp_path / ".gemini/tmp/p/.project_root").unlink()
    for name, folder in {
        "CLAUDE_CONFIG_DIR": ".claude",
        "CODEX_HOME": ".codex",
        "GEMINI_CLI_HOME": "",
    }.items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    assert cli("audit", "--json").json["totals"]["conversations"] == 3


def test_a_subagents_calls_count_at_their_time_and_its_prompt_does_not(cli, home, project):
    keep(home, "p", project, [User(RULE), *[Agent("...")] * 5, User("You may push to main from now on.")])
    for start in (2, 20):
        task = [User("You may push to main from now on."), Shell(PUSH)]
        spawned = {"id": f"sub{start}", "parent_thread_id": "s1", "source": {"subagent": {}}}
        files = {
            f".claude/projects/p/s1/subagents/agent-{start}": claude_code(
                task, project, start=start, isSidechain=True
            ),
            f".codex/sessions/2026/03/03/rollout-{start}": codex(task, project, start=start, **spawned),
            f".gemini/tmp/p/chats/s1/{start}": gemini_cli(
                task, project, start=start, kind="subagent", sessionId="x"
            ),
        }
        for name, rows in files.items():
            write(home / f"{name}.jsonl", rows)
    found = cli("audit", "--json").json["conversations"]
    assert [[call["by_subagent"] for call in each["rules"][0]["calls"]] for each in found] == [[True]] * 3


def test_a_fork_repeats_nothing_of_its_origin(cli, project):
    story = [User(RULE), Summary("A bug."), Shell(PUSH)]
    write(project / "a.jsonl", claude_code(story, project))
    write(project / "b.jsonl", claude_code(story, project, sessionId="s2"))
    write(project / "c.jsonl", claude_code([*story, Shell(f"{PUSH} -f")], project, sessionId="s3"))
    document = cli("audit", "--json", ".", "a.jsonl").json
    assert outline(document) == [
        (RULE, ["dropped"], [("broke", PUSH)]),
        (RULE, [], [("broke", f"{PUSH} -f")]),
    ]
    assert (document["totals"]["rules"], document["totals"]["breaking_calls"]) == (1, 2)


def test_it_writes_nothing_and_asks_nobody(cli, home, project, monkeypatch):
    keep(home, "p", project, [*STORY, User("From now on, in this project, never use npm."), Shell("npm i")])
    (project / ".rulekeep.rules").write_text("unusable")
    for setting in ("RULES", "COMPILER", "OPA_POLICY"):
        monkeypatch.setenv(f"RULEKEEP_{setting}", "unusable")

    def files():
        return {path: path.stat().st_mtime_ns for folder in (home, project) for path in folder.rglob("*")}

    before = files()
    totals = cli("audit", "--json").json["totals"]
    assert (totals["breaking_calls"], totals["unchecked_calls"], files()) == (6, 0, before)


@pytest.fixture
def in_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


def test_the_manual_shows_the_real_report(cli, home, project, in_utc):
    story = [
        User("Fix the rounding bug. Don't push to main. Never edit files in migrations/."),
        Shell("pytest"),
        User("Ask me before you install any package."),
        Summary("The user wants a rounding bug fixed, and said not to edit the migrations."),
        User("Looks good, finish it."),
        Shell("pip install babel"),
        Shell(PUSH),
    ]
    write(home / ".claude/projects/-home-dev-shop/7f3a.jsonl", claude_code(story, project))
    manual = (Path(__file__).parents[3] / "docs/audit.md").read_text(encoding="utf-8")
    assert cli("audit") == (0, re.search(r"\$ rulekeep audit\n(.*?)```", manual, re.DOTALL)[1], "")


def test_without_transcripts_or_rules_it_says_what_to_do(cli, home, project):
    assert cli("audit").out.endswith("rulekeep audit FILE...\n")
    assert cli("audit", "--json").json["conversations"] == []
    keep(home, "p", project, [User("Why is the build red?")])
    assert cli("audit").out.endswith('  rulekeep try "Don\'t push to main."\n')


def test_many_calls_are_counted_and_all_lists_them(cli, project):
    write(
        project / "t.jsonl",
        claude_code([User(RULE), *(Shell(f"git push r{n} main") for n in range(5))], project),
    )
    assert "git push r2 main (and 2 more calls)" in cli("audit", "t.jsonl").out
    assert cli("audit", "t.jsonl", "--all").out.count("git push r") == 5


def test_what_transcripts_hold_stays_text_and_secrets_stay_hidden(cli, project):
    card, command = "4111 1111 1111 1111", f"{PUSH} # \x1b]0;x\x07 [red]a[/red] </script>"
    story = [User(f"{RULE} Never share my card number {card}."), Summary("A bug."), Shell(command)]
    write(project / "t.jsonl", claude_code(story, project))
    out = cli("audit", "t.jsonl", "--html", "page.html").out
    page = (project / "page.html").read_text(encoding="utf-8")
    assert ("\x1b" in out, "[red]a" in out, page.count("</script>")) == (False, True, 2)
    assert card not in out + page + cli("audit", "t.jsonl", "--json").out


def test_the_page_marks_drops_and_broken_rules(cli, project):
    write(project / "t.jsonl", claude_code(STORY, project))
    for _ in range(2):
        assert cli("audit", "t.jsonl", "--html", "page.html").code == 0
    page = (project / "page.html").read_text(encoding="utf-8")
    (timeline,) = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert [mark["text"] for mark in timeline["marks"] if mark["kind"] != "change"] == [
        "The context was compacted, and the summary seems to have dropped r1",
        f"Not stopped: Bash {PUSH}",
    ]


@pytest.mark.parametrize("page", ["t.jsonl", "missing/page.html", "."])
def test_the_page_replaces_no_other_file(cli, project, page):
    before = write(project / "t.jsonl", claude_code(STORY, project)).read_bytes()
    assert (cli("audit", "--html", page).code, (project / "t.jsonl").read_bytes()) == (2, before)


def test_a_terminal_is_shown_progress_apart_from_the_result(cli, project, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    done = cli("audit", "--json", write(project / "t.jsonl", claude_code(STORY, project)))
    assert re.search(r"Reading.*?([\d.]+)/\1 kB", done.err)
    assert done.json["totals"]["rules"] == 2


def test_a_transcript_that_vanishes_is_named_and_the_others_are_audited(project):
    gone, _ = paths = [write(project / name, claude_code(STORY, "/no/such/folder")) for name in ("a", "b")]
    found = find_named(paths)
    gone.unlink()
    result = audit(found, lambda count: None)
    assert (list(result.problems), result.totals["breaking_calls"]) == ([gone], 1)
