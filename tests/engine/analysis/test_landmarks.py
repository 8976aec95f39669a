"""What is remembered of the disk never hides a change to it."""

import os

import pytest

from rulekeep.engine import stamps
from rulekeep.engine.analysis.paths import file_effects


@pytest.fixture(params=["just changed", "at rest"])
def rest(request, monkeypatch):
    """Lets a folder come to rest without waiting, by dating it back."""
    if request.param == "just changed":
        return lambda folder: None
    monkeypatch.setattr(stamps, "SETTLING_S", -1)
    return lambda folder: os.utime(folder, (1, 1))


def written(path, world):
    return [(effect.name, effect.facts["path"][0]) for effect in file_effects("file.write", path, world)]


@pytest.mark.parametrize("others", [0, 50])
def test_a_link_counts_from_the_moment_it_is_made_until_it_is_gone(make_world, project, rest, others):
    watched = ["etc/keys/**", *(f"etc/other{number}/**" for number in range(others))]
    world = make_world({"vault/a": "", "etc/b": ""}, watched)
    plain = [("file.modify", "vault/a")]
    rest(project / "etc")
    assert written("vault/a", world) == written("vault/a", world) == plain
    (project / "etc/keys").symlink_to("../vault")
    assert written("vault/a", world) == [*plain, ("file.modify", "etc/keys/a")]
    rest(project / "etc")
    assert len(written("vault/a", world)) == 2
    (project / "etc/keys").unlink()
    assert written("vault/a", world) == plain


def test_a_link_is_followed_anew_when_one_further_on_changes(make_world, project, rest):
    world = make_world({"one/a": "", "two/a": "", "hop/on": "-> ../one", "keys": "-> hop/on"}, ["keys/a"])
    rest(project)
    assert written("two/a", world) == [("file.modify", "two/a")]
    (project / "hop/on").unlink()
    (project / "hop/on").symlink_to("../two")
    assert ("file.modify", "keys/a") in written("two/a", world)


def test_hook_settings_stay_protected_when_they_become_a_link(make_world, project, home, rest):
    world = make_world({"dotfiles/settings.json": ""})
    rest(home)
    assert written("dotfiles/settings.json", world) == [("file.modify", "dotfiles/settings.json")]
    (home / ".claude").symlink_to(project / "dotfiles")
    assert ("rulekeep.change", "dotfiles/settings.json") in written("dotfiles/settings.json", world)


def test_what_has_just_changed_has_no_stamp(tmp_path):
    os.utime(tmp_path, (1, 1))
    assert (stamps.stamp_of(tmp_path), stamps.stamp_of(tmp_path / "missing")) == (None, None)
