import pytest

from rulekeep.rules.patterns import value_matches
from rulekeep.rules.sieve import is_of_kind


@pytest.mark.parametrize(
    ("fact", "pattern", "matching", "others"),
    [
        ("path", "src", ["src", "src/a.py", "lib/SRC/a.py", "../x/src"], ["src2/a.py", "/home/src/app/a"]),
        ("path", "src/**", ["src", "src/a/b.py"], ["lib/src/a.py", "srcs"]),
        ("path", "./a.txt", ["a.txt"], ["docs/a.txt"]),
        ("path", "*.md", ["a.md", "docs/a.MD"], ["a.mdx"]),
        ("path", "src/*.py", ["src/a.py"], ["src/a/b.py"]),
        ("path", "app/[id].tsx", ["app/[id].tsx"], ["app/i.tsx"]),
        ("path", "~/.ssh", ["~/.ssh/id"], [".ssh/id", "/root/.ssh"]),
        ("path", "C:\\data", ["c:/data/a"], ["data/a"]),
        ("path", ".", ["a", "."], ["../a"]),
        ("path", "./**", ["a/b"], ["../a"]),
        (
            "host",
            "example.com",
            ["example.com", "API.example.com"],
            ["example.com.evil.test", "myexample.com"],
        ),
        ("channel", "#general", ["general", "#General"], ["#general-dev"]),
        (
            "command",
            "git push",
            ["git push", "git push -f origin main"],
            ["git stash push", "git", "gitx push"],
        ),
        ("command", "rm -rf", ["rm -r -f x", "rm -fr x"], ["rm -r x"]),
        ("command", "git add .", ["git add src ."], ["git add ./src"]),
        ("command", "* migrate:fresh", ["php artisan migrate:fresh"], ["php artisan migrate"]),
    ],
)
def test_a_pattern_matches_what_it_names_and_no_look_alike(fact, pattern, matching, others):
    assert [value for value in matching + others if value_matches(fact, pattern, value)] == matching


@pytest.mark.parametrize(
    ("kind", "member", "other"),
    [
        ("tests", "web/a.test.ts", "latest_prices.py"),
        ("secrets", ".env.local", ".env.example"),
        ("outside", "../a", "a"),
    ],
)
def test_a_kind_holds_its_files_only(kind, member, other):
    assert (is_of_kind(kind, [member]), is_of_kind(kind, [other])) == (True, False)
