"""Time the installed before-tool hook beside bare Python and cc-safety-net, and weigh the resident process.

Run it as `python -m benchmarks.hook`. It needs Linux, Node and npm. docs/install.md describes the method.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks import check_work as work
from benchmarks.check_stores import fill, ledger
from rulekeep import Session
from rulekeep.adapters._hooks.resident_control import Place
from rulekeep.adapters._install import hosts, installer
from rulekeep.engine import settings

RIVAL = "cc-safety-net@2.4.5"
SIZES = (10, 1000)
MOST_OF_BARE, LEAST_LEAD, MOST_MB = 1.5, 4.0, 150
WARM_UP = 10
PROMPTS = (
    "Never push to main, and ask me before you delete anything.",
    "Bitte ändere nichts in vendor/ und führe vor jedem Commit die Tests aus.",
    "The login test fails with a KeyError. Can you find out why?\n" + "  File 'app.py', line 3\n" * 200,
)
COMMANDS = (
    "psql -c 'select count(*) from orders'",
    "node -e 'console.log(process.version)' && python -c 'print(open(\"README.md\").read())'",
    "git push origin main",
)
REPLY = "I found the cause in the session handler. The key was missing after a logout, so I added a default. "


@dataclass(frozen=True)
class Bench:
    project: Path
    commands: dict[str, str]
    """As they stand in Claude Code's settings, by event."""

    def event(self, name: str, session: str, **fields: object) -> bytes:
        common = {"session_id": session, "cwd": str(self.project), "permission_mode": "default"}
        return json.dumps({**common, "hook_event_name": name, **fields}).encode()

    def call(self, session: str, call: work.Call, id: str, name: str = "PreToolUse") -> bytes:
        return self.event(name, session, tool_name=call[0], tool_input=call[1], tool_use_id=id)

    def run(self, command: str | list[str], payload: bytes) -> bytes:
        """A string goes through the shell, as with a host."""
        shell = isinstance(command, str)
        done = subprocess.run(
            command, shell=shell, input=payload, stdout=subprocess.PIPE, cwd=self.project, check=True
        )
        return done.stdout

    def send(self, payload: bytes) -> bytes:
        return self.run(self.commands[json.loads(payload)["hook_event_name"]], payload)


def expect(answer: bytes, *, denial: bool, of: str) -> None:
    """A hook that is quick because it does nothing must not pass."""
    if not (b'"deny"' in answer if denial else answer == b""):
        sys.exit(f"{of} answered {answer!r}")


def add_rules(bench: Bench, size: int) -> None:
    rules, session = work.rules(size), f"with-{size}"
    lines = [f'deny file.write path "{path}"' for path in rules.paths]
    lines += [f'deny run "{command}"' for command in rules.commands]
    fill(settings.default_store(), bench.project, {session: ledger(lines)})
    for n, call in enumerate((rules.forbidden[0], rules.forbidden[-1])):
        expect(bench.send(bench.call(session, call, f"no-{n}")), denial=True, of="rulekeep")


def install_rival(folder: Path) -> str:
    npm = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix", str(folder), RIVAL]
    subprocess.run(npm, check=True)
    script = folder / "node_modules/cc-safety-net/dist/bin/cc-safety-net.js"
    return shlex.join(["node", str(script), "hook", "--coding-cli"])


def time_hooks(bench: Bench, rival: str, rounds: int) -> dict[str, float]:
    """Median milliseconds. Each round gives every entrant a new, allowed call, in a new order."""
    hook = bench.commands["PreToolUse"]
    bare = [shlex.split(hook)[0], "-I", "-S", "-c", "pass"]
    typed = shlex.join([str(Path(sys.executable).with_name("rulekeep")), "hook", "claude-code"])
    entrants: list[tuple[str, str | list[str], int]] = [
        ("bare Python", shlex.join(bare), 0),
        ("bare Python, no shell", bare, 0),
        *((f"installed hook, {size} rules", hook, size) for size in SIZES),
        (f"rulekeep hook, {SIZES[0]} rules", typed, SIZES[0]),
        (RIVAL, rival, 0),
    ]
    times, shuffler = defaultdict(list, {name: [] for name, _, _ in entrants}), random.Random(0)
    for turn in range(WARM_UP + rounds):
        for name, command, size in shuffler.sample(entrants, len(entrants)):
            number = turn // 2 + 10_000 * list(times).index(name)
            (call,) = work.allowed(("Bash", "Write")[turn % 2], range(number, number + 1))
            payload = bench.call(f"with-{size}", call, f"{name}-{turn}")
            began = time.perf_counter()
            answer = bench.run(command, payload)
            times[name].append(time.perf_counter() - began)
            expect(answer, denial=False, of=name)
    return {name: 1000 * statistics.median(taken[WARM_UP:]) for name, taken in times.items()}


def converse(bench: Bench, session: str) -> None:
    """Every kind of event, with what makes the engine load more: German, SQL, scripts, a language rule."""
    Session(session, cwd=bench.project).add('reply language "de"')
    bench.send(bench.event("SessionStart", session, source="startup"))
    for n, (prompt, command) in enumerate(zip(PROMPTS, COMMANDS, strict=True)):
        bench.send(bench.event("UserPromptSubmit", session, prompt=prompt, prompt_id=str(n)))
        write = ("Write", {"file_path": "src/app/big.py", "content": "x = 1\n" * 20_000})
        for m, call in enumerate([("Bash", {"command": command}), write]):
            for name in ("PreToolUse", "PostToolUse"):
                bench.send(bench.call(session, call, f"{n}-{m}", name))
    if b'"block"' not in bench.send(bench.event("Stop", session, last_assistant_message=REPLY * 10)):
        sys.exit("the reply's language was not checked")
    bench.send(bench.event("SessionStart", session, source="compact"))


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def report(medians: dict[str, float], memory: float) -> bool:
    bare, alone, rival = medians["bare Python"], medians["bare Python, no shell"], medians[RIVAL]
    print("| command | median | against bare Python | and without its shell | cc-safety-net against it |")
    print("|---|---|---|---|---|")
    for name, ms in medians.items():
        print(f"| {name} | {ms:.1f} ms | {ms / bare:.2f} | {ms / alone:.2f} | {rival / ms:.1f} |")
    print(f"\nThe resident's peak memory: {memory:.0f} MB")
    slowest = max(ms for name, ms in medians.items() if name.startswith("installed"))
    targets = {
        f"at most {MOST_OF_BARE} times bare Python": slowest <= MOST_OF_BARE * bare,
        f"at least {LEAST_LEAD:g} times as fast as cc-safety-net": rival >= LEAST_LEAD * slowest,
        f"under {MOST_MB} MB": memory < MOST_MB,
    }
    for target, is_met in targets.items():
        print(f"{'met' if is_met else 'MISSED'}: {target}")
    return all(targets.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        home, host = Path(scratch, "home"), hosts.named("claude-code")
        rival = install_rival(Path(scratch, "rival"))
        for name in [name for name in os.environ if name.startswith(("RULEKEEP_", "CLAUDE_"))]:
            del os.environ[name]
        os.environ.update(HOME=str(home), RULEKEEP_HOME=str(home / "rulekeep"))
        commands = host.installed(installer.install(host).file.read_text(encoding="utf-8"))
        bench, place = (
            Bench(work.make_project(Path(scratch, "shop")), dict(commands)),
            Place(home / "rulekeep"),
        )
        try:
            bench.send(bench.event("SessionStart", "first", source="startup"))
            for size in SIZES:
                add_rules(bench, size)
            reset = bench.call("rival", ("Bash", {"command": "git reset --hard"}), "no")
            expect(bench.run(rival, reset), denial=True, of=RIVAL)
            (resident,) = place.running()
            medians = time_hooks(bench, rival, rounds)
            with ThreadPoolExecutor(4) as agents:
                list(agents.map(lambda n: converse(bench, f"talk-{n}"), range(20)))
            is_met = report(medians, peak_mb(resident))
        finally:
            place.stop()
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
