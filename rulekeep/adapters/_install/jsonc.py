"""Edits to JSON with comments that leave every other byte as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import tree_sitter_json
from tree_sitter import Language, Node, Parser

Place = Sequence[str | int]
"""The keys and indexes that lead to a value."""

_LANGUAGE = Language(tree_sitter_json.language())
_SIGNED_EXPONENT = re.compile(rb"(?<=\d[eE])\+")


def load(text: str) -> Any:
    """The value. A fault is a `json.JSONDecodeError`, with its line in the text as given."""
    data = bytearray(text.encode())
    for comment in _comments(_parse(bytes(data))):
        span = slice(comment.start_byte, comment.end_byte)
        data[span] = re.sub(rb"[^\n]", b" ", data[span])
    return json.loads(data.decode())


def line_of(text: str, place: Place) -> int:
    data = text.encode()
    return data.count(b"\n", 0, _value_at(data, place).start_byte) + 1


def first_comment(text: str) -> int:
    """Its line, or 0."""
    data = text.encode()
    starts = [comment.start_byte for comment in _comments(_parse(data))]
    return data.count(b"\n", 0, min(starts)) + 1 if starts else 0


def is_empty(text: str, place: Place) -> bool:
    """Whether the array or object holds nothing, not even a comment."""
    return not _value_at(text.encode(), place).named_children


def add(text: str, place: Place, value: object, *, key: str | None = None) -> str:
    """Append to the array at `place` or, with a key, to the object."""
    data = text.encode()
    container = _value_at(data, place)
    members = _members(container)
    outer = _indent_at(data, container.start_byte)
    end = len(data[: container.end_byte - 1].rstrip())
    on_one_line = bool(members) and b"\n" not in data[container.start_byte : container.end_byte]
    below = bool(members) and b"\n" in data[container.start_byte : members[0].start_byte]
    indent = _indent_at(data, members[0].start_byte) if below else outer + _step(data)
    item = json.dumps(value, ensure_ascii=False).encode() if on_one_line else _written(value, data, indent)
    if key is not None:
        item = json.dumps(key).encode() + b": " + item
    rest = data[end:]
    if not members and b"\n" not in data[end : container.end_byte]:
        rest = b"\n" + outer + data[container.end_byte - 1 :]
    comma = members[-1].end_byte if members else end
    head = data[:comma] + (b"," if members else b"") + data[comma:end]
    return (head + (b" " if on_one_line else b"\n" + indent) + item + rest).decode()


def replace(text: str, place: Place, value: object) -> str:
    data = text.encode()
    old = _value_at(data, place)
    new = _written(value, data, _indent_at(data, old.start_byte))
    return (data[: old.start_byte] + new + data[old.end_byte :]).decode()


def remove(text: str, place: Place) -> str:
    """Take out a member with its comma. The comments around it stay."""
    data = text.encode()
    container = _value_at(data, place[:-1])
    member = _member(data, container, place[-1])
    members = _members(container)
    commas = [child for child in container.children if child.type == ","]
    start, end = len(data[: member.start_byte].rstrip()), member.end_byte
    if member.prev_sibling and member.prev_sibling.type == "comment" and not _ends_line(data, end):
        start = member.start_byte  # What follows must not end up in the comment's line.
    if len(container.named_children) == 1:
        end = container.end_byte - 1
    cuts = [(start, end)]
    if commas:
        comma = commas[min(members.index(member), len(commas) - 1)]
        cuts.append((comma.start_byte, comma.end_byte))
    for first, last in sorted(cuts, reverse=True):
        data = data[:first] + data[last:]
    return data.decode()


def _parse(data: bytes) -> Node:
    # The grammar does not know `1e+5`. Only positions are taken from the tree, so a digit can stand in.
    return Parser(_LANGUAGE).parse(_SIGNED_EXPONENT.sub(b"0", data)).root_node


def _comments(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type == "comment":
            yield node
        waiting += node.children


def _members(container: Node) -> list[Node]:
    return [child for child in container.named_children if child.type != "comment"]


def _member(data: bytes, container: Node, step: str | int) -> Node:
    """Of two equal keys the last counts, as it does for the hosts."""
    members = _members(container)
    if isinstance(step, int):
        return members[step]
    keys = ((pair, _members(pair)[0]) for pair in reversed(members))
    return next(pair for pair, key in keys if json.loads(data[key.start_byte : key.end_byte]) == step)


def _value_at(data: bytes, place: Place) -> Node:
    node = _members(_parse(data))[0]
    for step in place:
        member = _member(data, node, step)
        node = member if isinstance(step, int) else _members(member)[1]
    return node


def _written(value: object, data: bytes, indent: bytes) -> bytes:
    text = json.dumps(value, indent=_step(data).decode(), ensure_ascii=False)
    return text.encode().replace(b"\n", b"\n" + indent)


def _step(data: bytes) -> bytes:
    """One level of the file's indentation."""
    found = re.search(rb'\n([ \t]+)"', data)
    return found[1] if found else b"  "


def _indent_at(data: bytes, position: int) -> bytes:
    line = data[data.rfind(b"\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _ends_line(data: bytes, position: int) -> bool:
    return not data[position:].partition(b"\n")[0].strip(b", \t")
