import pytest

from rulekeep.engine.analysis.programs import limits


@pytest.mark.parametrize(
    "padding",
    [
        pytest.param("echo " + "a" * limits.MAX_LENGTH, id="length"),
        pytest.param("echo " + "a " * limits.MAX_TOKENS, id="tokens"),
        pytest.param("echo " + "$(" * 500 + ")" * 500, id="nesting"),
        pytest.param("nohup " * 500 + "true", id="wrappers"),
        pytest.param("for a in {1..49}; do for b in {1..49}; do :; done; done", id="steps"),
        pytest.param("a=xx; " + "a=$a$a; " * 50 + "true", id="expansion"),
        pytest.param("cat <<A && cat <<B\nA\nB\ntrue", id="two-here-documents"),
    ],
)
def test_past_a_limit_visible_commands_still_could_run(project, padding):
    assert {"unknown", "git.push? main"} <= project.does(f"{padding}; git push origin main")


def test_command_that_does_not_parse_could_do_what_it_shows(project):
    assert project.does("rm 'a") == {"unknown", "file.delete? a"}


def test_function_that_calls_itself_ends(project):
    assert project.does("f() { f; rm a; }; f") == {"unknown f", "file.delete a"}
