import pytest

A, B = "file.delete a", "file.delete b"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm a; rm b", {A, B}),
        ("true\n\\rm a\ntrue | true | true\nrm b && true > /dev/null", {A, B}),
        ("r\\\nm a \\\n  b", {A, B}),
        ("'r'm \"a\" $'\\x62'", {A, B}),
        ("rm {a,b} '{c,d}'", {A, B, "file.delete {c,d}"}),
        ('echo "$(rm a)" `rm b`', {A, B}),
        ("echo '$(rm a)' \\`rm b\\` # rm c", set()),
        ("diff <(rm a) -; : ${x:-$(rm b)}", {A, B}),
        ("(cd src; rm a); rm a", {"file.list src", "file.delete src/a", A}),
        ("for f in a b; do rm $f; done", {A, B}),
        ('for f in src/*.py; do wc -l "$f"; done', {"file.read src/app.py"}),
        ("printf 'a\\nb\\n' | while IFS= read -r f; do rm \"$f\"; done", {A, B}),
        ('zap() { rm "$@"; }; zap a b', {A, B}),
        ("zap() { rm a; }", set()),
        ("x=b; case $x in a) rm a;; b|c) rm b;; esac", {B}),
        ("case $x in a) rm a;; *) rm b;; esac", {A, B}),
        ('files=(a b); rm "${files[@]}"', {A, B}),
        ("f=a.txt; rm ${f%.txt} ${g:-b}", {A, B}),
        ("run='rm a'; $run", {A}),
        ("f=a; f=b true; rm $f", {A}),
        ("f=a; if [ -d x ]; then f=b; fi; rm $f", {"file.delete *"}),
        ("time { rm a; }; ! rm b", {A, B}),
        ("rm ~/a '~b'", {"file.delete ~/a", "file.delete ~b"}),
        ("rm a &", {A, "shell.background"}),
        ("rm über/é", {"file.delete über/é"}),
    ],
)
def test_commands_are_found_wherever_bash_would_run_them(project, command, expected):
    assert project.does(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat <<'END'\nrm a $(rm b)\nEND", set()),
        ("cat <<END\nrm a $(rm b)\nEND", {B}),
        ("sh <<END\nrm a\nEND\nrm b", {A, B}),
        ("cat <<END|sh\nrm a\nEND", {A}),
        ("cat <<END; rm b\nrm a\nEND", {B}),
        ("cat <<END && rm b\nrm a\nEND", {B}),
        ("cat <<END\nENDPOINT=x\n  END\nrm a\nEND\nrm b", {B}),
        ("cat <<'END'\n\\\nrm a\nEND", set()),
        ("bash - <<< 'rm a'", {A}),
        ("cat > go.sh <<END\nrm a\nEND\nsh go.sh", {"file.create go.sh", A}),
    ],
)
def test_here_document_is_data_unless_a_shell_reads_it(project, command, expected):
    assert project.does(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo x > notes.txt", {"file.overwrite notes.txt"}),
        ("echo x >> notes.txt 2> errors", {"file.modify notes.txt", "file.create errors"}),
        ("> notes.txt", {"file.overwrite notes.txt"}),
        ("true 2>&1 >&2 &> /dev/null", set()),
        ("wc -l < notes.txt", {"file.read notes.txt"}),
        ("cd src && true > out", {"file.list src", "file.create src/out"}),
        ("echo x > /dev/tcp/example.com/80", {"net.request example.com"}),
    ],
)
def test_redirections_read_and_write(project, command, expected):
    assert project.does(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('rm "$target"', {"file.delete *"}),
        ('rm "vault/$name"', {"file.delete vault/…", "file.delete? vault/keys.csv"}),
        ('cat "$root/vault/keys.csv"', {"file.read …", "file.read? vault/keys.csv"}),
        ('git push origin "$branch"', {"git.push *", "net.request?"}),
        ('curl "$url"', {"net.request *"}),
        ("find . -name '*.tmp' -delete", {"file.list .", "file.delete **/*.tmp"}),
        ("ls | grep notes | xargs rm", {"file.list .", "file.delete notes.txt"}),
    ],
)
def test_unknown_values_reach_only_what_they_visibly_could(project, command, expected):
    assert project.does(command) == expected


def test_argv_list_is_not_parsed_again(project):
    assert project.does(["rm", "a; rm b"]) == {"file.delete a; rm b"}
    assert project.does(["bash", "-lc", "rm a; rm b"]) == {A, B}
    assert project.effects([]) == []


@pytest.mark.parametrize(
    ("dialect", "command", "expected"),
    [
        ("powershell", '$f = "src\\a"; if ($ok) { del $f -Force } 2>$null', {"file.delete src/a"}),
        ("powershell", "Write-Host 'rm a' # rm b", set()),
        ("powershell", "& git push origin main", {"git.push main", "net.request?"}),
        ("powershell", "@'\nrm a\n'@ |\n Set-Content notes.txt", {"file.overwrite notes.txt"}),
        ("powershell", "gci src | % { rm $_.FullName }", {"file.list src", "file.delete src/app.py"}),
        ("cmd", "if exist a del /q a & echo del b", {A}),
        ("cmd", "rem del a\ntype notes.txt > nul", {"file.read notes.txt"}),
    ],
)
def test_windows_shells_are_followed(project, dialect, command, expected):
    assert project.does(command, dialect) == expected
