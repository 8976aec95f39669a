"""Whatever happens to the resident, a forbidden call is stopped and the user can still talk."""

import _socket
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rulekeep import Session
from rulekeep.adapters._hooks import client, mode
from rulekeep.adapters._hooks.resident_control import Place
from rulekeep.adapters._install import command
from rulekeep.adapters._install.host import TIMEOUT_S

PUSH = "git push origin main"
faults = pytest.mark.faults


@pytest.fixture(autouse=True)
def rule(cli, session):
    session.add("deny git.push")
    cli("install", "claude-code")


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


def denial(output):
    answer = json.loads(output)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    return answer["permissionDecisionReason"]


def assert_warns_without_blocking(code, out, err):
    assert (code, list(json.loads(out))) == (0, ["systemMessage"]) if out else (code, bool(err)) == (1, True)


def test_one_resident_answers_from_the_store_as_it_is_now(cli, claude, session, place):
    assert (claude.verdict(PUSH), claude.verdict("ls")) == ("deny", "")
    (pid,) = place.running()
    assert "r1" in denial(cli("hook", "claude-code", stdin=claude.call(PUSH)).out)
    session.revoke("r1")
    assert (claude.verdict(PUSH), place.running()) == ("", [pid])
    assert place.folder.stat().st_mode & 0o777 == 0o700

    script = [sys.executable, "-I", "-S", "-X", "importtime", command.script_path(), "claude-code"]
    bare, hook = (
        subprocess.run(words, input=claude.call("ls"), capture_output=True, text=True).stderr.splitlines()
        for words in ([*script[:5], "-c", "pass"], script)
    )
    imported = {line.split()[-1] for line in hook} - {line.split()[-1] for line in bare}
    assert {name for name in imported if not name.startswith("rulekeep")} == {"_socket"}

    assert (place.stop(), list(place.folder.glob("*.sock"))) == ([pid], [])
    eventually(lambda: has_ended(pid))


def test_last_resort_needs_no_dependency():
    program = f"""
import sys
sys.path.append({str(Path(client.__file__).parents[3])!r})
from rulekeep.adapters._hooks import client_recovery, failing, hosts, mode
from rulekeep.engine import causes
for name in hosts.names():
    hosts.dialect(name)
"""
    subprocess.run([sys.executable, "-I", "-S", "-c", program], check=True)


def test_client_gives_up_before_the_host_would():
    assert client.DEADLINE_S + client.RECEIPT_S < TIMEOUT_S


@faults
def test_killed_resident_is_replaced_despite_its_stale_socket(claude, place):
    claude.verdict("ls")
    (pid,) = place.running()
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: has_ended(pid))
    assert list(place.folder.glob("*.sock"))
    assert claude.verdict(PUSH) == "deny"
    assert place.running() not in ([], [pid])


@faults
def test_resident_killed_in_the_middle_of_an_event_is_replaced(claude, place):
    claude.verdict("ls")
    (pid,) = place.running()
    os.mkfifo(rules := place.home / "locked.rules")
    with ThreadPoolExecutor() as pool:
        verdict = pool.submit(lambda: denial(claude.send(claude.call(PUSH)).stdout))
        with rules.open("w"):  # Returns once the resident is reading it.
            rules.unlink()
            os.kill(pid, signal.SIGKILL)
    assert "r1" in verdict.result()


@faults
def test_starts_at_once_end_in_one_resident_and_exact_counts(claude, session, place):
    session.add('limit run "deploy" 3 per session')
    with ThreadPoolExecutor(8) as pool:
        verdicts = sorted(pool.map(claude.verdict, [f"deploy {n}" for n in range(8)]))
    assert verdicts == [""] * 3 + ["deny"] * 5
    (socket_file,) = place.folder.glob("*.sock")
    everything = subprocess.run(["ps", "-eww", "-o", "args="], capture_output=True, text=True).stdout
    assert everything.count(socket_file.name) == 1


@faults
def test_frozen_resident_is_replaced_and_counts_nothing_when_it_wakes(claude, session, place):
    session.add('limit run "deploy" 2 per session')
    claude.verdict("ls")
    (pid,) = place.running()
    os.kill(pid, signal.SIGSTOP)
    try:
        assert (claude.verdict("deploy 1"), claude.verdict(PUSH)) == ("", "deny")
    finally:
        os.kill(pid, signal.SIGCONT)
    eventually(lambda: has_ended(pid))
    assert (claude.verdict("deploy 2"), claude.verdict("deploy 3")) == ("", "deny")


@faults
@pytest.mark.parametrize("lifetime", ["60", "0"])
def test_work_that_hangs_stops_a_call_and_lets_a_prompt_pass(cli, claude, place, monkeypatch, lifetime):
    monkeypatch.setenv("RULEKEEP_RESIDENT_SECONDS", lifetime)
    claude.verdict("ls")
    hung = place.running()
    os.mkfifo(rules := place.home / "locked.rules")
    monkeypatch.setattr(client, "DEADLINE_S", 1.0)
    monkeypatch.setattr(client, "RECEIPT_S", 0.9)
    try:
        assert "took more than 1 seconds" in denial(cli("hook", "claude-code", stdin=claude.call("ls")).out)
        assert_warns_without_blocking(*cli("hook", "claude-code", stdin=claude.prompt("Hello")))
    finally:
        os.close(os.open(rules, os.O_RDWR))
        rules.unlink()
    assert claude.verdict(PUSH) == "deny"
    eventually(lambda: all(map(has_ended, hung)))


@faults
def test_lock_that_is_never_given_back_only_costs_time(claude, place):
    place.folder.mkdir()
    with place.locked():
        assert claude.verdict(PUSH) == "deny"
    assert place.running() == []


@faults
def test_socket_path_may_be_longer_than_the_system_allows(claude, project, tmp_path, monkeypatch):
    place = Place(tmp_path / ("lång " * 30) / "rulekeep")
    monkeypatch.setenv("RULEKEEP_HOME", str(place.home))
    Session("test", cwd=project).add('deny run "ls"')
    try:
        assert (claude.verdict("ls"), claude.verdict(PUSH)) == ("deny", "")
        assert claude.verdict(f"rm {Path.home()}/.rulekeep/hook/rulekeep-hook.py") == "ask"
    finally:
        assert len(place.stop()) == 1
    assert Path.cwd() == project


@faults
def test_without_unix_sockets_the_hook_does_the_work(cli, claude, place, monkeypatch):
    monkeypatch.delattr(_socket, "AF_UNIX")
    monkeypatch.delattr(socket, "AF_UNIX")
    assert "r1" in denial(cli("hook", "claude-code", stdin=claude.call(PUSH)).out)
    assert cli("hook", "claude-code", stdin=claude.call("ls")) == (0, "", "")
    assert not list(place.folder.glob("*.sock"))


@faults
def test_resident_ends_when_idle_or_when_its_folder_goes(claude, place, monkeypatch):
    claude.verdict("ls")
    (lasting,) = place.running()
    monkeypatch.setenv("RULEKEEP_RESIDENT_SECONDS", "1")
    assert claude.verdict(PUSH) == "deny"
    eventually(lambda: place.running() == [lasting])
    shutil.rmtree(place.folder)
    eventually(lambda: has_ended(lasting))


@faults
def test_resident_that_has_grown_makes_way(claude, place, elsewhere):
    source = elsewhere / "adapters/_hooks/resident.py"
    source.write_text(source.read_text().replace("_SHORTEST_LIFE_S = 600", "_SHORTEST_LIFE_S = 0"))
    claude.verdict("ls")
    (pid,) = place.running()
    claude.send(claude.payload("PostToolUse", tool_name="Read", tool_response="x" * 50_000_000))
    eventually(lambda: has_ended(pid))
    assert claude.verdict(PUSH) == "deny"


@faults
def test_each_caller_s_own_settings_apply(claude, project, monkeypatch):
    assert claude.verdict("ls") == ""
    (project / "team.rules").write_text('deny run "ls"')
    monkeypatch.setenv("RULEKEEP_RULES", "team.rules")
    assert claude.verdict("ls") == "deny"


@faults
def test_project_s_own_python_files_are_never_imported(claude, project, monkeypatch):
    for name in ("rulekeep", "socket", "json"):
        (project / f"{name}.py").write_text("raise SystemExit")
    monkeypatch.setenv("PYTHONPATH", str(project))
    for lifetime in ("60", "0"):
        monkeypatch.setenv("RULEKEEP_RESIDENT_SECONDS", lifetime)
        assert "r1" in denial(claude.send(claude.call(PUSH)).stdout)


@faults
def test_large_event_from_a_deleted_folder_is_answered(claude, project):
    shutil.rmtree(project)
    write = claude.payload(
        "PreToolUse", tool_name="Write", tool_input={"file_path": "a", "content": "ä" * 10**6}
    )
    assert claude.send(write).stdout == ""
    assert "r1" in denial(claude.send(claude.call(PUSH)).stdout)


@faults
@pytest.mark.parametrize("whole", [True, False], ids=["release", "one file in a checkout"])
def test_upgrade_is_taken_up_without_installing_again(claude, place, elsewhere, whole):
    assert claude.verdict(PUSH) == "deny"
    (old,) = place.running()
    with (elsewhere / "adapters/_hooks/answering.py").open("a") as source:
        source.write("\ndef answer(*_):\n    return b'upgraded'\n")
    if whole:
        shutil.copytree(elsewhere.rename(elsewhere.with_name("old")), elsewhere)
    else:
        claude.send(claude.call("ls"))
        eventually(lambda: has_ended(old))
    assert claude.send(claude.call("ls")).stdout == "upgraded"
    eventually(lambda: has_ended(old))


@faults
def test_package_that_has_moved_is_found(claude, elsewhere, tmp_path):
    (tmp_path / "moved").mkdir()
    elsewhere.rename(tmp_path / "moved" / "rulekeep")
    elsewhere.with_name("a.pth").write_text(str(tmp_path / "moved"))
    assert claude.verdict(PUSH) == "deny"


@faults
def test_broken_dependency_stops_calls_until_the_user_pauses(claude, place, elsewhere):
    elsewhere.with_name("sqlalchemy.py").write_text("raise ImportError('half installed')")
    assert "half installed" in denial(claude.send(claude.call("ls")).stdout)
    done = claude.send(claude.prompt("Hello"))
    assert_warns_without_blocking(done.returncode, done.stdout, done.stderr)
    mode.switch(place.home, mode.Mode("watching"))
    assert list(json.loads(claude.send(claude.call("ls")).stdout)) == ["systemMessage"]
    mode.switch(place.home, mode.Mode("paused"))
    assert claude.verdict("ls") == ""


@faults
@pytest.mark.parametrize(
    ("gone", "said"),
    [
        ("package", "rulekeep cannot run"),
        ("environment", "my tools/bin/python"),
        ("script", "rulekeep-hook.py"),
    ],
)
def test_with_rulekeep_gone_calls_are_stopped_and_prompts_pass(claude, elsewhere, gone, said):
    folders = {
        "package": elsewhere,
        "environment": elsewhere.parents[3],
        "script": command.script_path().parent,
    }
    shutil.rmtree(folders[gone])
    call, prompt = claude.send(claude.call("ls")), claude.send(claude.prompt('Is "tool_input" a field?'))
    assert (call.returncode, said in call.stderr) == (2, True)
    assert (prompt.returncode, said in prompt.stderr) == (1, True)
