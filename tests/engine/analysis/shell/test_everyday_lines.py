"""The short cut for everyday command lines reads them exactly as the full parser does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.engine.analysis.shell.bash import parse_bash
from rulekeep.engine.analysis.shell.everyday import parse_everyday

PROGRAMS = "git ls ./run.sh a.b time test . / x-y A_1 if for do in export unset coproc let A=1 ! [ {"
WORDS = "- -- -1 1 2 12 0x1 a=b --x=1 == =~ += ++ * ~ ~/a @ % : , a:b HEAD^ do done in esac fi -a -o # $x \\"
JOINTS = [" "] * 12 + [
    "",
    "  ",
    " && ",
    " || ",
    " | ",
    "; ",
    " ; ",
    " > ",
    " >",
    ">",
    " >> ",
    " < ",
    " 2>",
    " 2>&1",
]
texts = st.text(st.characters(codec="ascii", min_codepoint=32), max_size=4)
words = st.one_of(
    st.sampled_from(WORDS.split()),
    st.sampled_from(PROGRAMS.split()),
    st.text("a1_./~*:,+%@=^-", min_size=1, max_size=4),
    texts.map("'{}'".format),
    texts.map('"{}"'.format),
)
rests = st.lists(st.tuples(st.sampled_from(JOINTS), words).map("".join), max_size=6)


@settings(max_examples=500, deadline=None)
@given(st.sampled_from(PROGRAMS.split()), rests)
def test_a_line_is_read_as_the_full_parser_reads_it_or_left_to_that(program, rest):
    line = "".join([program, *rest])
    assert parse_everyday(line) in (None, parse_bash(line))


@pytest.mark.parametrize(
    "line",
    [
        "git status --short",
        'git commit -m "Fix it; then (some)" --author=\'A "B"\'',
        "npm ci && npm test 2>&1 | tail -20; ls '' || rm -r ~/tmp/*",
        "sort < in.txt >> out.txt 2>/dev/null",
    ],
)
def test_an_everyday_line_takes_the_short_cut(line):
    assert parse_everyday(line) == parse_bash(line)


@pytest.mark.parametrize("line", ['echo "$(rm x)"', 'echo "`rm x`"', "ls\nrm x", "A=1 ls", "ls &", "cat <<E"])
def test_other_syntax_is_left_to_the_full_parser(line):
    assert parse_everyday(line) is None
