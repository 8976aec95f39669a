import pytest

from rulekeep.engine.analysis.inline import inline_effects
from rulekeep.rules.effects import Effect


@pytest.fixture
def traced(make_world, brief):
    def shell(command):
        return [Effect("run", {"command": (command if isinstance(command, str) else " ".join(command),)})]

    def trace(code, language):
        *effects, rest = inline_effects(code, language, make_world(watched=["vault/**"]), shell)
        assert rest == Effect("unknown", {"name": (language,)})
        return brief(effects, ("method",))

    return trace


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("print('os.remove(\"vault/a\")')  # open('vault/a')", ""),
        ("d = 'vault'; open(f'{d}/a').read()", "file.read path=vault/a"),
        ("open('a', mode='a')", "file.create path=a"),
        ("from os import remove as r\nfor f in ('a', 'b'): r(f)", "file.delete path=a; file.delete path=b"),
        ("import pathlib; (pathlib.Path.home() / 'a').unlink()", "file.delete path=~/a"),
        (
            "import os; os.chdir('vault'); os.rename('a', 'b')",
            "file.move path=vault/a; file.create path=vault/b",
        ),
        ("import pandas as p; p.read_csv('a').to_csv('b')", "file.read path=a; file.create path=b"),
        ("import subprocess; subprocess.run(['git', 'gc'])", "run command=git gc"),
        ("import httpx; httpx.Client().delete('https://a.example')", "net.delete host=a.example"),
        ("db.cursor().execute('truncate a')", "db.truncate table=a"),
        ("import mystery; mystery.parse('vault/a')", "maybe file.read path=vault/a"),
        ("def f(p): open(p)\nf(['vault/a'][0])", "file.read; maybe file.read path=vault/a"),
        ("print 'vault/a'", "maybe file.read path=vault/a; maybe file.create path=vault/a"),
        ("!git gc", "run command=git gc"),
    ],
)
def test_python_shows_what_it_uses(traced, code, expected):
    assert traced(code, "python") == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("console.log('fs.rmSync(\"vault\")') // fs.rmSync('vault')", ""),
        ("require('fs').readFileSync(path.join('vault', 'a'))", "file.read path=vault/a"),
        ("import { rm as r } from 'node:fs/promises'; await r('a')", "file.delete path=a"),
        (
            "const {unlinkSync} = require('fs'); ['a'].forEach(f => unlinkSync(`d/${f}`))",
            "file.delete path=d/a",
        ),
        ("fs.promises.writeFile('a' + '.txt', 'x')", "file.create path=a.txt"),
        ("require('child_process').spawnSync('git', ['gc'])", "run command=git gc"),
        ("fetch('https://a.example', {method: 'PUT'})", "net.write host=a.example"),
        ("pool.query('drop table a')", "db.drop table=a"),
        ("require('dotenv').config()", "file.read path=.env"),
    ],
)
def test_node_shows_what_it_uses(traced, code, expected):
    assert traced(code, "node") == expected


@pytest.mark.parametrize("language", ["python", "node"])
@pytest.mark.parametrize("code", ["[" * 5000 + "]" * 5000, "a = 'x';" + "a = a + a;" * 500, "\ud800"])
def test_extreme_programs_are_answered(traced, code, language):
    assert traced(code, language) == ""
