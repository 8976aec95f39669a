"""A language is only data: a copy of the package with one more folder reads Spanish."""

import shutil
import subprocess
import sys
from pathlib import Path

import rulekeep

SPANISH = {
    "language.toml": r"""
        telltales = "el la los las en de antes nada no pregúntame"
        asides = ""

        [[inflection]]
        classes = ["VERB"]
        rules = [['(\w+)ar', '\1es', "base"], ['\w+', '\g<0>', "base"]]
    """,
    "words.toml": """
        DONT = "no"
        BEFORE = "antes de"
        DETERMINER = "el, la, los, las"
        ANYTHING = "nada"
        ASK = { ask = "pregúntame" }
        PREPOSITION = { in = "en" }
        VERB = { delete = "borrar" }
        THING = { branch = "ramas" }
    """,
    "rules.lark": """
        _frame: ban | approval
        ban: DONT deed
        approval: asking BEFORE act
    """,
    "changes.lark": "_frame: undo",
}

PRINT_POLICIES = """
import sys
from rulekeep import Session

session = Session("spanish", store=":memory:")
session.observe(sys.argv[1])
print(*(rule.policy for rule in session.rules()), sep="\\n")
"""


def test_a_lexicon_and_grammar_files_add_a_language(tmp_path):
    package = shutil.copytree(Path(rulekeep.__file__).parent, tmp_path / "rulekeep")
    folder = package / "grammar" / "languages" / "es"
    folder.mkdir()
    for name, text in SPANISH.items():
        (folder / name).write_text("\n".join(map(str.strip, text.splitlines())) + "\n", encoding="utf-8")

    turn = "No borres nada en vendor/. Pregúntame antes de borrar las ramas. Las ramas son viejas."
    done = subprocess.run(
        [sys.executable, "-c", PRINT_POLICIES, turn],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )

    assert (done.stderr, done.stdout.splitlines()) == (
        "",
        ['deny file.delete path "vendor/"', "ask git.delete_branch"],
    )
