import io
import json
import sys
from typing import NamedTuple

import pytest

from rulekeep.adapters.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(project, monkeypatch, capsys):
    """Runs the `rulekeep` command in this process, in the project folder, with no terminal."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["rulekeep", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8"))
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    return run
