from pathlib import Path, PureWindowsPath

import pytest

from rulekeep.engine.analysis import walk
from rulekeep.engine.analysis.checkout import git_ignored
from rulekeep.engine.analysis.paths import MAX_FILE_BYTES, file_effects, read_small

TREE = {"vault/keys.txt": "", "app/main.ts": "", "app/tls/site.pem": "", "node_modules/x/ca.pem": ""}


def paths(effects):
    return [effect.facts["path"][0] for effect in effects]


@pytest.mark.parametrize("spelt", ["a/b.txt", "./a//b.txt", "c/../a/b.txt", "a\\b.txt", "../project/a/b.txt"])
def test_every_spelling_names_the_same_file(make_world, project, spelt):
    [effect] = file_effects("file.read", spelt, make_world())
    assert effect.facts == {"path": ("a/b.txt", f"{project}/a/b.txt")}


@pytest.mark.parametrize("start", ["~", "$HOME", "%USERPROFILE%", "$env:USERPROFILE"])
def test_the_home_folder_is_spelt_with_a_tilde(make_world, start):
    assert paths(file_effects("file.read", f"{start}/notes", make_world())) == ["~/notes"]


@pytest.mark.parametrize(
    "spelt", ["c:\\WORK\\app\\a.txt", "/c/work/app/a.txt", "\\\\?\\C:\\work\\app\\a.txt"]
)
def test_windows_spellings_stay_in_the_project(make_world, spelt):
    root = type("Folder", (PureWindowsPath,), {"samefile": lambda *_: True})("C:/work/app")
    assert paths(file_effects("file.read", spelt, make_world(project=root, cwd=root))) == ["a.txt"]


def test_a_project_reached_through_a_link_is_not_outside_itself(make_world, project, tmp_path):
    (link := tmp_path / "link").symlink_to(project)
    assert paths(file_effects("file.read", f"{project}/a", make_world(project=link, cwd=link))) == ["a"]


def test_links_are_followed_both_ways_but_not_by_deleting_one(make_world):
    world = make_world({**TREE, "door": "-> vault"}, ["door/**"])
    assert paths(file_effects("file.read", "door/keys.txt", world)) == ["door/keys.txt", "vault/keys.txt"]
    assert paths(file_effects("file.read", "vault/keys.txt", world)) == ["vault/keys.txt", "door/keys.txt"]
    assert paths(file_effects("file.delete", "door", world)) == ["door"]


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("file.write", "app/main.ts", "file.modify path=app/main.ts"),
        ("file.write", "new.ts", "file.create path=new.ts"),
        ("file.overwrite", "app/main.ts", "file.overwrite path=app/main.ts"),
        ("file.overwrite", "new.ts", "file.create path=new.ts"),
        ("file.write", "/dev/null", ""),
        ("file.write", "NUL", ""),
    ],
)
def test_a_write_creates_or_modifies_by_existence(make_world, brief, name, path, expected):
    assert brief(file_effects(name, path, make_world(TREE))) == expected


@pytest.mark.parametrize(
    ("watched", "options", "expected"),
    [
        ("vault/**", {}, ["vault"]),
        ("absent/deep/**", {}, ["absent/deep"]),
        ("*.pem", {}, ["app/tls/site.pem"]),
        ("app/**/*.pem", {}, ["app/tls/site.pem"]),
        (".env", {}, []),
        ("vault/**", {"exclude": ["vault"]}, []),
        ("vault/**", {"exclude": ["*/vault/*"], "include": ["*.txt"]}, []),
        ("vault/**", {"include": ["*.{ts,tsx}"]}, []),
        ("vault/**", {"include": ["*.txt"]}, ["vault/keys.txt"]),
        ("vault", {"include": ["*.txt"]}, ["vault/keys.txt"]),
        ("~/private/**", {}, []),
    ],
)
def test_a_recursive_read_reaches_what_is_watched(make_world, watched, options, expected):
    found = file_effects("file.read", ".", make_world(TREE, [watched]), recursive=True, **options)
    assert paths(found) == [".", *expected]


def test_what_lies_past_the_walks_bound_is_uncertain(make_world, brief, monkeypatch):
    monkeypatch.setattr(walk, "MAX_ENTRIES", 2)
    found = file_effects("file.read", ".", make_world(TREE, ["*.pem"]), recursive=True)
    assert brief(found) == "file.read path=.; maybe file.read path=*.pem"


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("v*/*.txt", "file.read path=vault/keys.txt"),
        ("app/**/*.pem", "file.read path=app/**/*.pem; file.read path=app/tls/site.pem"),
        (".en?", "file.read path=.en?; maybe file.read path=.env"),
        ("*.log", "file.read path=*.log"),
    ],
)
def test_globs_are_expanded(make_world, brief, glob, expected):
    assert brief(file_effects("file.read", glob, make_world(TREE, [".env", "*.pem"]), glob=True)) == expected


@pytest.mark.parametrize(
    ("name", "path", "changes"),
    [
        ("file.write", ".claude/settings.local.json", True),
        ("file.write", "~/.codex/hooks.json", True),
        ("file.delete", "~/.rulekeep/rulekeep.db", True),
        ("file.delete", "state.db-wal", True),
        ("file.delete", ".gemini", True),
        ("file.read", ".gemini/settings.json", False),
        ("file.write", ".claude/commands/ship.md", False),
    ],
)
def test_rulekeep_notices_changes_to_itself(make_world, project, name, path, changes):
    world = make_world({".gemini/settings.json": "{}"}, protected=(project / "state.db",))
    names = [effect.name for effect in file_effects(name, path, world, recursive=True)]
    assert ("rulekeep.change" in names) == changes


def test_only_small_regular_files_are_read(make_world):
    world = make_world({"small": "hello", "large": "x" * (MAX_FILE_BYTES + 1), "folder/a": ""})
    names = ["small", "large", "folder", "missing", "nul\0", "x" * 5000]
    assert [read_small(name, world) for name in names] == ["hello", None, None, None, None, None]


def test_gitignore_counts_only_in_a_repository(make_world):
    world = make_world({".gitignore": "# built\ndist/\n"})
    assert git_ignored(world) == ()
    Path(".git").mkdir()
    assert git_ignored(world) == ("dist/",)


def test_an_exclusion_does_not_hide_the_folder_that_is_named(make_world):
    world = make_world({".config/site.pem": ""}, ["*.pem"])
    found = file_effects("file.read", ".config", world, recursive=True, exclude=[".*"])
    assert paths(found) == [".config", ".config/site.pem"]
