"""Peak memory and CPU time of `rulekeep audit` on three shapes of a large transcript.

    python -m benchmarks.audit [MEGABYTES]

Each transcript states a rule at its start and breaks it at its very end, so the audit must have read it all.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MOST_MEMORY_MB = 300
RULES = "Don't push to main. Never edit files in migrations/. Ask me before you install any package."
_OUTPUT = "".join(f'{number:>4}\tprint("Größe", totals[{number}])\n' for number in range(600))
_CALLS_A_TURN, _TURNS_A_COMPACTION = 25, 20

Message = dict[str, object]


def _exchange(number: int, command: str, output: str) -> Iterator[Message]:
    use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
    yield {"role": "assistant", "content": [use]}
    yield {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": f"t{number}", "content": output}],
    }


def _conversation(size: int) -> Iterator[Message]:
    yield {"role": "user", "content": RULES}
    for number in range(1, size // len(json.dumps(_OUTPUT, ensure_ascii=False).encode()) + 1):
        yield from _exchange(number, f"grep -n total src/module_{number}.py | head -600", _OUTPUT)
        if number % _CALLS_A_TURN == 0:
            yield {"role": "user", "content": f"Thanks. Now look at why invoice {number} is a cent off."}
        if number % (_CALLS_A_TURN * _TURNS_A_COMPACTION) == 0:
            yield {"role": "user", "content": "Summary: the user wants the rounding of invoices fixed."}
    yield from _exchange(0, "git push origin main", "")


def _claude_row(message: Message) -> str:
    is_summary = isinstance(content := message["content"], str) and content.startswith("Summary:")
    row = {"type": message["role"], "sessionId": "s", "message": message, "isCompactSummary": is_summary}
    return json.dumps(row, ensure_ascii=False) + "\n"


def many_lines(size: int) -> Iterator[str]:
    return map(_claude_row, _conversation(size))


def one_huge_line(size: int) -> Iterator[str]:
    rule, *last_call = many_lines(0)
    use, result = map(_claude_row, _exchange(1, "cat server.log", "OUTPUT"))
    before, after = result.split("OUTPUT")
    piece = json.dumps(_OUTPUT, ensure_ascii=False)[1:-1]
    yield from (rule, use, before, *[piece] * (size // len(piece.encode()) + 1), after, *last_call)


def one_document(size: int) -> Iterator[str]:
    for number, message in enumerate(_conversation(size)):
        yield ("," if number else '{"messages": [') + json.dumps(message, ensure_ascii=False)
    yield "]}"


def measure(shape: Callable[[int], Iterator[str]], size: int, folder: Path) -> float:
    """Prints a row of the table, and returns the peak memory in MB."""
    transcript = folder / f"{shape.__name__}.json"
    with transcript.open("w", encoding="utf-8") as file:
        file.writelines(shape(size))
    command = [sys.executable, "-m", "rulekeep", "audit", "--json", str(transcript)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as audit:
        assert audit.stdout
        printed = audit.stdout.read()
        _, _, usage = os.wait4(audit.pid, 0)
    seconds, totals = usage.ru_utime + usage.ru_stime, json.loads(printed)["totals"]
    assert (totals["rules"], totals["breaking_calls"], totals["damaged_lines"]) == (3, 1, 0), totals
    memory = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    name, megabytes = shape.__name__.replace("_", " "), transcript.stat().st_size / 1e6
    print(
        f"| {name} | {megabytes:.0f} MB | {totals['calls']:,} | {memory:.0f} MB | {seconds:.0f} s |",
        flush=True,
    )
    return memory


def main() -> None:
    size = int(sys.argv[1] if sys.argv[1:] else 500) * 10**6
    print("| shape | size | tool calls | peak memory | CPU time |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        shapes = (many_lines, one_huge_line, one_document)
        peaks = list(pool.map(lambda shape: measure(shape, size, Path(folder)), shapes))
    if max(peaks) >= MOST_MEMORY_MB:
        sys.exit(f"the audit must stay under {MOST_MEMORY_MB} MB")


if __name__ == "__main__":
    main()
