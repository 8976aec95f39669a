"""Edits give the value that was meant, wherever comments and line breaks stand."""

import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from rulekeep.adapters._install import jsonc

GAPS = st.sampled_from(["", " ", "\n", "\n\t", " /* é, ] */ ", ' // "note", }\n', "\n  // note\n  "])
VALUES = st.lists(st.sampled_from([1, 1e100, "// ä", [], {"a": None}]), max_size=3)


@st.composite
def documents(draw):
    value = {"first": True, "list": draw(VALUES)}
    tokens = re.findall(r'"[^"]*"|[\w+]+|\S', json.dumps(value, ensure_ascii=False))
    return value, "".join(draw(GAPS) + token for token in tokens) + draw(GAPS)


def comments(text):
    return text.count("note"), text.count("/* é")


@settings(max_examples=100, deadline=None)
@given(documents(), st.data())
def test_adding_and_removing_keep_the_rest_and_its_comments(document, data):
    value, text = document
    items = [*value["list"], {"new": [1]}]
    longer = jsonc.add(jsonc.add(text, ["list"], items[-1]), [], 2, key="last")
    assert (jsonc.load(longer), comments(longer)) == ({**value, "list": items, "last": 2}, comments(text))
    index = data.draw(st.sampled_from([i for i, item in enumerate(items) if item not in ([], {"a": None})]))
    shorter = jsonc.remove(jsonc.remove(longer, ["last"]), ["list", index])
    del items[index]
    assert (jsonc.load(shorter), comments(shorter)) == ({**value, "list": items}, comments(text))
