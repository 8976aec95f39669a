"""Transcripts in any encoding, layout, size and state of repair."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.adapters._audit import scanning
from rulekeep.adapters._audit.formats import FORMATS
from rulekeep.adapters._audit.rows import Tally, read_rows
from rulekeep.adapters._audit.scanning import WINDOW, Scanner, Wrapper
from tests.adapters.audit.writers import (
    EVERY_FORMAT,
    STORY,
    anthropic,
    claude_code,
    gemini_cli,
    lines,
    outline,
    write,
)

ROWS = [{"role": "user", "content": "Größe 😀 \u2028"}, {"role": "assistant", "content": [{"text": "a\nb"}]}]
LAYOUTS = {
    "lines": lines(ROWS),
    "blank lines": "\n \n" + lines(ROWS).replace("\n", "\n\n\t\n"),
    "no last line end": lines(ROWS).rstrip(),
    "joined files": lines(ROWS).replace("\n", "\n\ufeff", 1) + "\x1a",
    "list": json.dumps(ROWS),
    "indented list": json.dumps(ROWS, indent=2),
    "request": json.dumps({"model": "m", "messages": ROWS}),
    "indented request": json.dumps({"model": "m", "input": ROWS}, indent="\t"),
    "a message a line": '{"messages": [\n  ' + ",\n  ".join(map(json.dumps, ROWS)) + "\n]}",
}


def read(path):
    tally = Tally()
    return [row for row in read_rows(path, tally) if not isinstance(row, Wrapper)], tally.damaged


@pytest.mark.parametrize("layout", LAYOUTS)
def test_encoding_line_ends_and_layout_change_nothing(tmp_path, layout):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        for line_end in ("\n", "\r\n", "\r"):
            (tmp_path / "t").write_bytes(LAYOUTS[layout].replace("\n", line_end).encode(encoding))
            assert read(tmp_path / "t") == (ROWS, 0), (encoding, line_end)


@pytest.mark.parametrize(
    "damage",
    [
        b'{"type": "us',
        b'{"a": [',
        b"{",
        b"\0\0\0\xff",
        b"42",
        b"text",
        b'{"a":' * 5000,
        b'{"a": "' + b"x" * 3 * WINDOW,
    ],
    ids=lambda damage: repr(damage[:10]),
)
@pytest.mark.parametrize("at", [0, 1, 2])
def test_a_damaged_line_is_skipped_and_counted(tmp_path, damage, at):
    written = lines(ROWS).encode().splitlines()
    (tmp_path / "t").write_bytes(b"\n".join([*written[:at], damage, *written[at:]]))
    assert read(tmp_path / "t") == (ROWS, 1)


def test_a_huge_line_keeps_its_small_fields_and_both_ends_of_its_text(tmp_path):
    bulk = {
        "text": "start" + '\\"é😀\n' * WINDOW + "end",
        "list": ["x" * 999] * 3000,
        "more": ["y" * WINDOW] * 9,
    }
    (tmp_path / "t").write_text(json.dumps({**bulk, "type": "user"}) + "\n" + lines(ROWS), encoding="utf-8")
    (huge, *rest), damaged = read(tmp_path / "t")
    assert (huge["type"], huge["text"][:5], huge["text"][-3:], rest, damaged) == (
        "user",
        "start",
        "end",
        ROWS,
        0,
    )
    assert len(str(huge)) < 6 * WINDOW


def test_every_message_of_a_huge_document_is_read(tmp_path):
    messages = [{"role": "user", "content": f"{number:1000}"} for number in range(3000)]
    (tmp_path / "t").write_text(json.dumps({"model": "m", "messages": messages, "stream": True}))
    assert read(tmp_path / "t") == (messages, 0)


_short = st.text(max_size=2)
_values = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | _short,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_short, inner, max_size=4),
)


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.dictionaries(_short, _values), st.sampled_from([None, 1]))
def test_a_value_that_is_taken_apart_is_what_the_standard_decoder_gives(row, indent):
    characters = iter(json.dumps(row, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scanning, "WINDOW", 32)
        patch.setattr(scanning, "_LIST_BUDGET", WINDOW)
        assert list(Scanner(lambda: next(characters, "")).rows()) == [row]


def test_rows_of_any_wrong_shape_are_survived(project):
    def spoilt(value, by):
        """The value with one place in it replaced, for each place."""
        yield by
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            for inner in spoilt(value[key], by):
                yield (
                    {**value, key: inner}
                    if isinstance(value, dict)
                    else [*value[:key], inner, *value[key + 1 :]]
                )

    for writer in EVERY_FORMAT:
        rows = writer(STORY, project)
        odd = [bad for row in rows for by in (None, 7, "x", [], [[]], {}) for bad in spoilt(row, by)]
        odd = [row for row in odd if isinstance(row, dict)]
        read_by = [format for format in FORMATS if any(format.header(row, project / "t") for row in rows)]
        assert len(list(read_by[0].read(odd))) >= len(STORY)


def test_damage_is_reported_and_the_rest_is_audited(cli, project):
    rows = claude_code(STORY, project)
    whole = outline(cli("audit", "--json", write(project / "whole.jsonl", rows)).json)
    (project / "torn.jsonl").write_text("oops\n" + lines(rows) + '{"type": "assi', encoding="utf-16")
    assert outline(cli("audit", "--json", "torn.jsonl").json) == whole
    assert "Skipped 2 damaged lines in torn.jsonl." in cli("audit", "torn.jsonl").out


def test_a_document_that_breaks_off_is_read_that_far(cli, project):
    (project / "cut.json").write_text(json.dumps({"messages": anthropic(STORY, project)}, indent=1)[:-30])
    out = cli("audit", "cut.json").out
    assert ("its JSON breaks off" in out, "1 call broke 1 of them" in out) == (True, True)


def test_geminis_older_single_document_is_read(cli, project):
    header, *messages = gemini_cli(STORY, project)
    (project / "old.json").write_text(json.dumps({**header, "messages": messages}, indent=2))
    document = cli("audit", "--json", "old.json").json
    assert (document["conversations"][0]["format"], document["totals"]["breaking_calls"]) == ("gemini-cli", 1)


def test_each_list_of_messages_in_a_file_is_a_conversation(cli, project):
    lists = [{"messages": anthropic(story, project)} for story in (STORY[:1], STORY[3:4] + STORY[5:6])]
    totals = cli("audit", "--json", write(project / "two.jsonl", lists)).json["totals"]
    assert (totals["conversations"], totals["breaking_calls"]) == (2, 0)


@pytest.mark.parametrize("content", [b"", b"# Notes\n", b'{"name": "app"}', bytes(range(256)), None])
def test_a_file_that_is_no_transcript_is_refused(cli, project, content):
    if content is not None:
        (project / "file").write_bytes(content)
    code, out, err = cli("audit", "file")
    assert (code, out) == (2, "")
    assert ("does not exist" if content is None else "it is no Claude Code, Codex") in err
