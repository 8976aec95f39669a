"""Whether a whole reply has a shape: a list, a table, code, a data format or one letter case."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable
from typing import NoReturn, assert_never
from xml.parsers import expat

from rulekeep.engine.replies.reply import EXEMPT, Passage, Reply
from rulekeep.engine.replies.sentences import words
from rulekeep.rules.policies import Shape

_LABEL_WORDS = 3
_SENTENCE = re.compile(r"[A-ZÄÖÜ][a-zäöüß'’]*+(?:[ ,!:]|\.?$)|(?:[a-zäöüß'’,]++ ){4,}+[a-zäöüß]++[.!?:]$")
_CODE_SIGNS = re.compile(r"[={}]|[;)]$|\):$")


def shape_fault(shape: Shape, reply: Reply) -> str | None:
    match shape:
        case "bullets":
            return _only_fault("bullet_list", "a bullet list", reply)
        case "numbered":
            return _only_fault("ordered_list", "a numbered list", reply)
        case "table":
            return _only_fault("table", "a table", reply)
        case "prose":
            listed = reply.markup & {"bullet_list", "ordered_list", "table"}
            return "it has a list or table; write running text" if listed else None
        case "code":
            return "it has text besides the code" if _explains(reply) else None
        case "json":
            return _data_fault("JSON", _read_json, reply)
        case "yaml":
            return _data_fault("YAML", _read_yaml, reply)
        case "xml":
            return _data_fault("XML", _read_xml, reply)
        case "csv":
            return _data_fault("CSV", _read_csv, reply)
        case "lowercase":
            return "it has capital letters" if any(map(str.isupper, reply.prose)) else None
        case "uppercase":
            return (
                "it has lower-case letters" if any(map(str.islower, reply.prose.replace("ß", ""))) else None
            )
        case _:
            assert_never(shape)


def _only_fault(block: str, name: str, reply: Reply) -> str | None:
    """Titles, dividers and code may go with the wanted blocks. Other text may not."""
    if block not in reply.blocks:
        return f"it is not {name}"
    last = max(at for at, kind in enumerate(reply.blocks) if kind == block)
    for passage in reply.passages:
        if reply.blocks[passage.block] == block or (passage.block < last and _is_label(passage)):
            continue
        # Bullets under a numbered step are often not indented far enough to nest.
        if not (block == "ordered_list" and passage.items and reply.blocks.index(block) < passage.block):
            return f"it has text that is not part of {name}"
    return None


def _is_label(passage: Passage) -> bool:
    return passage.is_title or (passage.text.endswith(":") and len(words(passage.text)) <= _LABEL_WORDS)


def _explains(reply: Reply) -> bool:
    """With fences, anything outside them explains. Bare code is told from prose line by line."""
    if "fence" in reply.markup or reply.source.startswith("`"):
        return any(words(passage.prose.replace(EXEMPT, "")) for passage in reply.passages)
    lines = (re.sub("`[^`]*`", "code", line) for line in reply.source.split("\n"))
    return any(_SENTENCE.match(line) and not _CODE_SIGNS.search(line) for line in lines)


def _data_fault(name: str, read: Callable[[str], None], reply: Reply) -> str | None:
    if reply.source.startswith(("```", "~~~")):
        return f"it is wrapped in a code fence; send the bare {name}"
    try:
        read(reply.source)
    except ValueError as error:
        return f"it is not valid {name} ({error})"
    except RecursionError:
        return f"it is nested too deeply to read as {name}"
    return None


def _read_json(text: str) -> None:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is no JSON value")

    json.loads(text, parse_constant=refuse, parse_int=str)


def _read_yaml(text: str) -> None:
    """Nearly any text is a YAML string, and "Here it is:" is a key, so parsing alone proves little."""
    import yaml

    try:
        documents = list(yaml.compose_all(text, Loader=yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise ValueError("it does not parse") from error
    if not documents or not all(isinstance(document, yaml.CollectionNode) for document in documents):
        raise ValueError("it is no mapping or list")
    keys = (key for node in documents if isinstance(node, yaml.MappingNode) for key, _ in node.value)
    if any(isinstance(k, yaml.ScalarNode) and not k.style and _reads_as_sentence(k.value) for k in keys):
        raise ValueError("it has a sentence for a key")


def _read_xml(text: str) -> None:
    try:
        expat.ParserCreate().Parse(text, True)
    except expat.ExpatError as error:
        raise ValueError(str(error)) from error


def _read_csv(text: str) -> None:
    for delimiter in ",;\t":
        try:
            rows = [
                row
                for row in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
                if row
            ]
        except csv.Error as error:
            raise ValueError(str(error)) from error
        if len({len(row) for row in rows}) == 1 and len(rows[0]) > 1:
            first_line = text.partition("\n")[0]
            if f"{delimiter} " in first_line and first_line.endswith((".", "!", "?", ":")):
                raise ValueError("it starts with a sentence")
            return
    raise ValueError("its rows need the same number of fields, two or more")


def _reads_as_sentence(key: str) -> bool:
    return len(key.split()) > 2 and bool(_SENTENCE.match(key))
