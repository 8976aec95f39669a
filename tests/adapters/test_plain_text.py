"""Whatever users, agents and file names hold is printed as text: never as markup or escape codes."""

import shlex
import sys

import pytest

from rulekeep import Session
from rulekeep.rules.printer import quote
from tests.adapters.audit.writers import Agent, Shell, Summary, User, claude_code, write
from tests.adapters.hooks.players import PLAYERS

MARKUP = "[red]x[bold]:smile:"
CODES = "\x1b\x07\x9b\u202e"
ODD = f"{MARKUP}\x1b[2J\x1b]0;t\x07\x9b\u202e"

# Each of these prints something that holds ODD. In a command, @ stands for it.
COMMANDS = [
    *("rules", "rules --all", "show r1", "why", "log", "log --since 1h", "render", "pending", "sessions"),
    *("try 'Never say \"@\".'", "check 'cat @'", "explain 'cat @'", f"explain --tool {MARKUP} path=@"),
    *("check --reply 'Well, @'", "add 'remind \"@\"'", "add --say 'Never say \"@\".'"),
    *("edit r1 'deny run \"@\"'", "revoke r1", "suspend r1", "confirm r2", "keep r1", "undo"),
    *("propose 'my friend @'", "approve a1", "reject a2", "forget --yes", f"forget --owner {MARKUP} --yes"),
    *("export out.json", "import AGENTS.md --yes", "audit @.jsonl --all --html @.html", "opa export @"),
    *("install claude-code --project", "uninstall claude-code --project", "doctor", "doctor --repair"),
    # Refusals
    *("add 'deny @'", "show @", "approve @", "rules --session @@", "import @", "audit @", "export @/a"),
    *("install @", "hook @", "pause @", "@", "rules --@", "rules @"),
]


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path / ODD).mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("RULEKEEP_HOME", str(folder / "store"))
    return folder


@pytest.fixture
def history(project):
    session = Session(MARKUP, owner=MARKUP)  # Names refuse the codes.
    session.add(f'ask run "cat"; ask tool "*x*" or {quote(ODD)}')
    session.add(f"deny text {quote(ODD)} in replies")
    session.observe(f"I had lunch with my friend {ODD}")
    session.check("Bash", {"command": f"cat '{ODD}'"}, agent=ODD)
    session.check(MARKUP, {ODD: ODD})
    (project / "AGENTS.md").write_text(f"- Never push to main, {ODD}\n- Always be {ODD}\n", encoding="utf-8")
    story = [User(f"Never push to main, {ODD}"), Agent(ODD), Summary(ODD), Shell(f"git push '{ODD}' main")]
    write(project / f"{ODD}.jsonl", claude_code(story, project, sessionId=ODD))


def assert_plain(printed):
    assert MARKUP.casefold() in printed.casefold()
    assert not set(printed) & set(CODES)


@pytest.mark.parametrize("command", COMMANDS)
def test_command_prints_plain_text(cli, history, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "400")
    monkeypatch.setenv("LINES", "100")
    # As on a terminal, where nothing else strips the codes, but without rulekeep's own styles.
    monkeypatch.setenv("TERM", "dumb")
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    _, out, err = cli(*(word.replace("@", ODD) for word in shlex.split(command)))
    assert_plain(out + err)


def strings_in(value):
    if isinstance(value, dict):
        return [string for inner in value.values() for string in strings_in(inner)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize("player", PLAYERS, ids=lambda player: player.name)
@pytest.mark.parametrize("mode", [("pause", "--off"), ("watch",), ("away",)], ids=" ".join)
def test_hook_tells_in_plain_text(cli, project, player, mode):
    host = player(project)
    host.session.add(f'deny run "npm" instead {quote(ODD)}')
    host.session.add(f"require run {quote(ODD)} before git.commit")
    host.session.add(f"ask file.read because {quote(ODD)}")
    host.session.add(f"reply ends {quote(ODD)}")
    cli(*mode)
    heard = [host.say(f"Never push to main, {ODD}"), host.say("Which rules apply?")]
    for command in ("npm ci", "git commit", f"cat '{ODD}'"):
        heard += [host.call(command), host.finish()]
    heard += [*(host.reply(ODD) for _ in range(3)), host.say("yes"), host.compact(), host.start("resume")]
    (project / ".rulekeep.rules").write_text(f"deny {ODD}", encoding="utf-8")
    heard += [host.say("Go on."), host.call("ls")]
    assert_plain("\n".join(string for each in heard for string in strings_in(each.output)))
