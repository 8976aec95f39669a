"""The rules, project and calls that `check.py` gives every engine."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

Call = tuple[str, dict[str, str]]
KINDS = ("Write", "Bash", "chain")

# Each pattern with something that it forbids.
_PATHS = (
    ("legacy{n}/**", "legacy{n}/api/views.py"),
    ("vendor/lib{n}/**", "vendor/lib{n}/setup.py"),
    ("config/service{n}.yaml", "config/service{n}.yaml"),
    ("src/generated/client{n}/**", "src/generated/client{n}/models.py"),
    ("*.key{n}", "deploy/signing.key{n}"),
)
_COMMANDS = (
    ("tool{n} destroy", "tool{n} destroy --all"),
    ("git release{n}", "git release{n} --now"),
    ("wipe{n}", "wipe{n} /srv/data"),
    ("terraform{n} apply", "terraform{n} apply -auto-approve"),
    ("npm run deploy{n}", "npm run deploy{n}"),
)
_WRITTEN = (
    "src/app/module{n}.py",
    "tests/test_module{n}.py",
    "docs/notes{n}.md",
    "src/app/api/v2/route{n}.py",
)
_RUN = (
    "git status --short src/app/module{n}.py",
    "git diff HEAD~{n} --stat",
    'git commit -m "Fix the handler for case {n}"',
    "pytest tests/test_module{n}.py -q",
    "ls -la src/app/package{n}",
    "cat src/app/module{n}.py",
    "npm test -- --seed {n}",
    'grep -rn "handler_{n}" src/app | head -20',
    "mkdir -p build/run{n} && cp README.md build/run{n}/",
    "ruff check src/app/module{n}.py > reports/lint{n}.txt",
)
_CHAINS = (
    "cd src/app && git add -A && git commit -m 'Fix case {n}' && git push origin topic{n}",
    "npm ci && npm test -- --seed {n} 2>&1 | tail -20; git status -s; ruff check src/m{n}.py && pytest -q",
    "for file in src/app/*.py; do echo {n} $file; wc -l $file; done | sort | head -5",
    "find src/app -name '*.py' | xargs grep -l case{n}; mkdir -p out/{n} && cp README.md out/{n}; rm -r tmp",
)
_CONTENT = '"""Handles case {n}."""\n\n' + "def handle(request):\n    return request.json()\n\n\n" * 10
_FILES = {
    ".git/HEAD": "ref: refs/heads/topic\n",
    "README.md": "# Shop\n",
    "package.json": '{"scripts": {"test": "jest"}}\n',
    **dict.fromkeys(
        ("src/app/main.py", "src/app/api/v2/users.py", "tests/test_main.py", "docs/index.md"), ""
    ),
    **dict.fromkeys(("reports/.keep", "legacy0/api/views.py", "vendor/lib1/setup.py"), ""),
    **dict.fromkeys(("config/service2.yaml", "src/generated/client3/models.py"), ""),
}


@dataclass(frozen=True)
class Rules:
    paths: list[str]
    commands: list[str]
    forbidden: list[Call]
    """One call for each rule."""

    @property
    def written(self) -> list[str]:
        """In rulekeep's rule language."""
        paths = [f'deny file.write path "{pattern}"' for pattern in self.paths]
        return paths + [f'deny run "{command}"' for command in self.commands]


def rules(count: int) -> Rules:
    """Half on writing a path and half on running a command, in five forms each."""
    paths, commands = (
        [[text.format(n=n) for text in forms[n % len(forms)]] for n in range(count // 2)]
        for forms in (_PATHS, _COMMANDS)
    )
    forbidden = [_write(path, 0) for _, path in paths] + [_bash(command) for _, command in commands]
    return Rules([pattern for pattern, _ in paths], [pattern for pattern, _ in commands], forbidden)


def allowed(kind: str, numbers: range) -> list[Call]:
    """A different call for each number."""
    if kind == "Write":
        return [_write(_WRITTEN[n % len(_WRITTEN)].format(n=n), n) for n in numbers]
    forms = _RUN if kind == "Bash" else _CHAINS
    return [_bash(forms[n % len(forms)].format(n=n)) for n in numbers]


def _write(path: str, number: int) -> Call:
    return "Write", {"file_path": path, "content": _CONTENT.format(n=number)}


def _bash(command: str) -> Call:
    return "Bash", {"command": command}


def make_project(folder: Path) -> Path:
    for name, text in _FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
