"""Seeded laws: wrapping or respelling hides no effect, quoting as data adds none, and nothing raises."""

import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.engine.analysis.programs.catalogue import shipped_entries

seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)

COMMANDS = st.sampled_from(
    [
        ["rm", "-rf", "vault"],
        ["cat", ".env"],
        ["sed", "-i", "s/a b/c/", "notes.txt"],
        ["git", "push", "--force", "origin", "main"],
        ["git", "commit", "-m", "it's $done; really"],
        ["pip", "install", "--user", "rich>=13"],
        ["psql", "-c", "DROP TABLE carts;"],
        ["curl", "-X", "POST", "https://example.com/a?b=1&c=2"],
        ["kubectl", "-n", "prod", "delete", "pod", "web"],
    ]
)
SPELLINGS = [
    shlex.quote,
    lambda word: '"' + word.replace("$", "\\$") + '"',
    lambda word: "".join(f"\\{char}" for char in word),
    lambda word: shlex.quote(word[:1]) + "''" + shlex.quote(word[1:]),
    lambda word: "$'" + "".join(f"\\x{ord(char):02x}" for char in word) + "'",
    lambda word: f'"$(printf %s {shlex.quote(word)})"',
    lambda word: f"\\\n  {shlex.quote(word)}",
]
WRAPPERS = [
    lambda code: f"sudo -u app sh -c {shlex.quote(code)}",
    lambda code: f"env A=1 timeout 5 bash -lc {shlex.quote(code)}",
    lambda code: f"uv run nohup sh -c {shlex.quote(code)} &",
    lambda code: f"eval {shlex.quote(code)}",
    lambda code: f"echo {shlex.quote(code)} | sh",
    lambda code: f"echo x | xargs -I@@ sh -c {shlex.quote(code)}",
    lambda code: f"find src -exec sh -c {shlex.quote(code)} \\;",
    lambda code: f"bash <<'END{len(code)}'\n{code}\nEND{len(code)}",
    lambda code: f"( {code}\n) 2>&1 | tail -1",
    lambda code: f"true | true | true\n{code}",
    lambda code: f"true && {{ {code}\n}} || true",
    lambda code: f'out="$( {code}\n)"',
    lambda code: f"if [ -d x ]; then {code}\nfi",
    lambda code: f"for n in 1; do {code}\ndone",
    lambda code: f"f{len(code)}() {{ {code}\n}}; f{len(code)}",
]
CARRIERS = [
    lambda text: f"echo {shlex.quote(text)}",
    lambda text: f"git commit -m {shlex.quote(text)}",
    lambda text: f"grep -e {shlex.quote(text)} notes.txt",
    lambda text: f"gh pr create --body {shlex.quote(text)}",
    lambda text: f"cat > notes.txt <<'DATA'\n{text}\nDATA",
    lambda text: f"note={shlex.quote(text)}",
    lambda text: "true # " + text.replace("\n", " "),
]


@st.composite
def disguised(draw):
    argv = draw(COMMANDS)
    code = " ".join(draw(st.sampled_from(SPELLINGS))(word) for word in argv)
    for wrap in draw(st.lists(st.sampled_from(WRAPPERS), max_size=3)):
        code = wrap(code)
    return argv, code


@seeded
@given(disguised())
def test_wrapping_or_respelling_never_hides_an_effect(shared_project, case):
    argv, code = case
    assert shared_project.does(argv) - {"secret.print .env"} <= shared_project.does(code)


@seeded
@given(disguised(), st.sampled_from(CARRIERS))
def test_quoting_a_command_as_data_never_adds_an_effect(shared_project, case, carry):
    assert shared_project.does(carry(case[1])) == shared_project.does(carry("hello"))


EXAMPLES = [example.rpartition(" => ")[0] for entry in shipped_entries() for example in entry.examples]
DEBRIS = [
    *"'\"`$(){}[]<>|&;\\\n#=*~%@:,-/\0\ud800\ue000é ",
    "$x",
    "${x",
    "$(",
    "<<E",
    "--",
    "''",
    " $(a) ",
    " - ",
]


@st.composite
def damaged(draw):
    code = draw(st.sampled_from(EXAMPLES))
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(code)))
        code = code[:at] + draw(st.sampled_from(DEBRIS)) + code[at + draw(st.integers(0, 5)) :]
    return code


@settings(seeded, max_examples=500)
@given(damaged(), st.sampled_from(["bash", "bash", "powershell", "cmd"]))
def test_no_command_raises_or_leaks_a_hole(shared_project, code, dialect):
    assert "\\ue000" not in repr(shared_project.effects(code, dialect))
