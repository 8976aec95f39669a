"""Edits to JSON5 that leave every other byte as it was. JSON5 is JavaScript, so that grammar reads it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from rulekeep.adapters._install.host import BrokenSettings
from rulekeep.engine.textfile import fault_on

_LANGUAGE = Language(tree_sitter_javascript.language())
_WORDS = {"true": True, "false": False, "null": None}


def get(text: str, place: Sequence[str]) -> Any:
    """The value under these keys, or None. A number is given as it is written."""
    _, node, missing = _descend(text, place)
    return None if missing else _value(node)


def is_empty(text: str, place: Sequence[str]) -> bool:
    """Whether the object there holds nothing, not even a comment."""
    _, node, missing = _descend(text, place)
    return not missing and not node.named_children


def put(text: str, place: Sequence[str], value: object) -> str:
    """Set the value, and make the objects that lead to it."""
    data, node, missing = _descend(text, place)
    if not missing:
        return _spliced(data, node.start_byte, node.end_byte, _written(value, _indent_at(data, node)))
    for key in reversed(missing[1:]):
        value = {key: value}
    members, outer = _members(node), _indent_at(data, node)
    below = members and b"\n" in data[node.start_byte : members[0].start_byte]
    indent = _indent_at(data, members[0]) if below else f"{outer}  "
    ending = "," if members else "" if b"\n" in data[node.start_byte : node.end_byte] else f"\n{outer}"
    pair = f"\n{indent}{json.dumps(missing[0])}: {_written(value, indent)}{ending}"
    return _spliced(data, node.start_byte + 1, node.start_byte + 1, pair)


def prepend(text: str, place: Sequence[str], word: str) -> str:
    """Put a string at the start of a list that is not empty."""
    data, node, _ = _descend(text, place)
    return _spliced(data, node.start_byte + 1, node.start_byte + 1, f"{json.dumps(word)},")


def remove(text: str, place: Sequence[str], word: str) -> str:
    """Take the key out of the object there, or the string out of the list. The comments around it stay."""
    data, node, missing = _descend(text, place)
    member = None if missing else _member(node, word)
    if member is None:
        return text
    if len(node.named_children) == 1:
        return _spliced(data, node.start_byte + 1, node.end_byte - 1, "")
    after_comment = member.prev_sibling and member.prev_sibling.type == "comment"
    cuts = [
        (member.start_byte if after_comment else len(data[: member.start_byte].rstrip()), member.end_byte)
    ]
    if commas := [child for child in node.children if child.type == ","]:
        cuts.append(commas[min(_members(node).index(member), len(commas) - 1)].byte_range)
    for start, end in sorted(cuts, reverse=True):
        data = data[:start] + data[end:]
    return _spliced(data, 0, 0, "")


def _descend(text: str, place: Sequence[str]) -> tuple[bytes, Node, Sequence[str]]:
    """The text as an expression, the deepest value on the way, and the keys that are left."""
    data = f"({text}\n)".encode()
    root = Parser(_LANGUAGE).parse(data).root_node
    if fault := next(_faults(root), None):
        line = min(_line(data, fault), text.rstrip().count("\n") + 1)
        raise BrokenSettings(f"this is not JSON5 ({fault_on(line, text, 'invalid syntax')})", line)
    node, name = _members(_members(_members(root)[0])[0])[0], "the settings"
    for depth, key in enumerate(place):
        if node.type != "object":
            raise BrokenSettings(f"{name} must be an object, in {{ }}", _line(data, node))
        if (pair := _member(node, key)) is None:
            return data, node, place[depth:]
        node, name = _members(pair)[1], f'"{key}"'
    return data, node, ()


def _faults(node: Node) -> Iterator[Node]:
    """The innermost one first."""
    for child in node.children:
        yield from _faults(child)
    # The grammar takes “a” for a name.
    is_misquoted = (
        node.type.endswith("identifier") and not (node.text or b"").decode().replace("$", "_").isidentifier()
    )
    if node.is_error or node.is_missing or is_misquoted:
        yield node


def _members(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _member(node: Node, word: str) -> Node | None:
    """Of two equal keys the last counts."""
    named = (m for m in reversed(_members(node)) if m.type in ("pair", "string"))
    return next((m for m in named if _value(_members(m)[0] if m.type == "pair" else m) == word), None)


def _value(node: Node) -> Any:
    source = (node.text or b"").decode()
    match node.type:
        case "object":
            pairs = (_members(member) for member in _members(node) if member.type == "pair")
            return {str(_value(key)): _value(value) for key, value in pairs}
        case "array":
            return [_value(member) for member in _members(node)]
        case "string":
            return re.sub(r"""\\([\\"'/])""", r"\1", source[1:-1])
    return _WORDS.get(source, source)


def _written(value: object, indent: str) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False).replace("\n", f"\n{indent}")


def _line(data: bytes, node: Node) -> int:
    return data.count(b"\n", 0, node.start_byte) + 1


def _indent_at(data: bytes, node: Node) -> str:
    line = data[data.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
    return line[: len(line) - len(line.lstrip())].decode()


def _spliced(data: bytes, start: int, end: int, new: str) -> str:
    return (data[:start] + new.encode() + data[end:])[1:-2].decode()
