"""Every example runs with no key, and prints what its `# >` comments show."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "examples"
EXAMPLES = sorted([*FOLDER.glob("*.py"), *FOLDER.glob("*/demo.py")])


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.stem)
def test_example_prints_what_it_shows(example, project):
    keyless = {name: value for name, value in os.environ.items() if not name.endswith(("_KEY", "_TOKEN"))}
    done = subprocess.run([sys.executable, example], env=keyless, capture_output=True, text=True, timeout=180)
    shown = re.findall(r"^ *# > (.*)", example.read_text(encoding="utf-8"), re.MULTILINE)
    assert done.returncode == 0, done.stderr
    assert shown
    assert done.stdout.splitlines() == shown
