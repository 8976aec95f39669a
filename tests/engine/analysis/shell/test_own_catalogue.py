import pytest

from rulekeep import errors

ENTRY = """\
[acme]
flags = "-e|--env= -n|--dry-run"
env = "-e"
dry = "-n"
examples = ["acme ship web -e prod => deploy=production", "acme ship -n web => !deploy"]

[acme.commands]
"ship/launch" = "deploy name=$1"
"wipe" = "file.delete path=$* recursive"

[git.commands]
nuke = "git.discard"
"""


def save(project, text, encoding="utf-8"):
    path = project.world.rulekeep_home / "catalogue.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_own_entries_add_programs_and_subcommands(project, encoding):
    save(project, ENTRY.replace("\n", "\r\n"), encoding)
    assert project.does("acme launch web; git nuke; git tag v1") == {
        "deploy web",
        "git.discard",
        "git.tag v1",
    }


def test_edited_catalogue_is_read_again(project):
    save(project, '[acme]\ndoes = "deploy"')
    assert project.does("acme") == {"deploy"}
    save(project, '[acme]\ndoes = "test.run"')
    assert project.does("acme") == {"test.run"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('does = "deplyo"', 'unknown effect or action "deplyo"; did you mean "deploy"?'),
        ('dose = "deploy"', 'unknown key "dose"; did you mean "does"?'),
        ("does = 3", '"does" is 3; make it a string'),
        ('does = "deploy nme=$1"', '"deploy" has no setting "nme"; did you mean "name"?'),
        (
            'does = "deploy name=$frist"',
            'unknown source "$frist"; use $1, $2.., $-1, $*, or one such as $stdin',
        ),
        ('flags = "force"', '"force" is no flag; write "-f|--force", or "-o|--output=" if it takes a value'),
        (
            'examples = ["acme => deploy"]',
            'the example "acme" expects deploy, but has run; correct the entry or the example',
        ),
    ],
)
def test_broken_entry_names_the_file_the_entry_and_the_fix(project, line, message):
    path = save(project, f"[acme]\n{line}")
    with pytest.raises(errors.UsageError) as raised:
        project.effects("ls")
    assert str(raised.value) == f"{path}, entry [acme]: {message}"


def test_file_that_is_not_toml_names_the_line(project):
    save(project, "[acme]\ndoes = deploy")
    with pytest.raises(
        errors.UsageError, match=r"catalogue\.toml is not valid TOML: .*line 2.*correct that line"
    ):
        project.effects("ls")
