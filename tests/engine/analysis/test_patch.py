from rulekeep.engine.analysis.patch import patch_effects


def summary(text, world):
    return [(effect.name, effect.facts["path"][0], effect.text) for effect in patch_effects(text, world)]


def test_an_envelope_names_each_file_with_its_added_lines(make_world):
    lines = ["*** Begin Patch", "*** Add File: a", "+*** Delete File: quoted", "*** Update File: b"]
    lines += ["*** Move to: c", "@@", "-was", "+is", "*** Delete File: d", "*** End Patch"]
    assert summary("\r\n".join(lines), make_world()) == [
        ("file.create", "a", "*** Delete File: quoted"),
        ("file.move", "b", ""),
        ("file.create", "c", "is"),
        ("file.modify", "b", "is"),
        ("file.delete", "d", ""),
    ]


def test_a_unified_diff_names_each_file(make_world):
    lines = ["--- a/a\t2020", "+++ b/a\t2021", "@@ -1 +1 @@", "-was", "+is"]
    lines += ["--- a/b", "+++ /dev/null", "@@ -1 +0,0 @@", "-gone"]
    assert summary("\n".join(lines), make_world()) == [("file.modify", "a", "is"), ("file.delete", "b", "")]


def test_git_headers_tell_renames_and_new_files(make_world):
    lines = [
        "diff --git a/a b/b",
        "rename from a",
        "rename to b",
        "diff --git a/c b/c",
        "new file mode 100644",
    ]
    lines += ["--- /dev/null", "+++ b/c", "@@ -0,0 +1 @@", "+new"]
    assert summary("\n".join(lines), make_world()) == [
        ("file.move", "a", ""),
        ("file.create", "b", ""),
        ("file.create", "c", "new"),
    ]
