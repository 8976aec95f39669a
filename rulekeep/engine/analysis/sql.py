"""What SQL would do, and to which tables. Comments and strings are data."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from rulekeep.engine.analysis import qualifiers
from rulekeep.rules.data import load_toml
from rulekeep.rules.effects import Effect

if TYPE_CHECKING:
    from sqlglot import exp

MAX_PARSED = 50_000
"""How many characters of a script are parsed. The rest is judged by its keywords."""

_DATA = load_toml(__package__, "sql.toml")
_FILLERS = frozenset(_DATA["fillers"])
_PARSED = frozenset({"select", "with", "insert", "update", "delete", "merge", "from", "values", "("})
_BLOCKS = frozenset({"do", "begin", "if", "declare", "while", "prepare", "else", "end"})
_STARTS_STATEMENT = frozenset({"(", ")", ";", "begin", "then", "else", "loop", "as"})
_NOT_BEFORE_STATEMENT = frozenset({"for", "on", "do", "key"})
_CHANGING = frozenset({"insert", "update", "delete", "merge", "drop", "truncate", "alter", "create"})
_EXPLAIN_OPTIONS = frozenset({"analyze", "analyse"})
_BACKSLASH_DIALECTS = frozenset({"mysql", "bigquery", "clickhouse", "snowflake"})

_NAME_PART = r"""(?:[^\W\d][\w$]*|"[^"]*"|`[^`]*`|\[[\w ]+\])"""
_TOKEN = r"""
    (?P<comment>--[^\n]*|/\*(?!!).*?(?:\*/|\Z)|/\*!\d*|^[ \t]*\#[^\n]*)
  | (?P<client>\\[^\n;\\]*|^[ \t]*\.[a-z][^\n;]*|^[ \t]*go[ \t]*$)
  | e'(?:[^'\\]|\\.)*'? | {string} | (?P<tag>\$\w*\$).*?(?:(?P=tag)|\Z)
  | {part}(?:\.{part})* | \w+ | \S
"""


def sql_effects(sql: str, *, dialect: str | None = None) -> list[Effect]:
    """One effect for each thing done to each table. `dialect` is one of sqlglot's names."""
    effects: list[Effect] = []
    budget = MAX_PARSED
    for statement, tokens in _statements(sql, dialect):
        budget -= len(statement)
        parsed = _parsed(statement, dialect) if budget >= 0 and tokens[0].lower() in _PARSED else None
        found = _by_keywords(tokens) if parsed is None else _by_tree(parsed)
        distinct = {(effect.name, effect.facts.get("table")): effect for effect in found}
        effects += (replace(effect, text=statement) for effect in distinct.values())
    return effects or [Effect("db.read", text=sql)]


def looks_like_sql(text: str) -> bool:
    """Whether the first word that is no comment starts a statement."""
    return next((tokens[0].lower() for _, tokens in _statements(text, None)), "") in _DATA["starts"]


@cache
def _lexer(backslash_escapes: bool) -> re.Pattern[str]:
    string = r"'(?:[^'\\]|\\.)*'?" if backslash_escapes else r"'[^']*'?"
    return re.compile(_TOKEN.format(string=string, part=_NAME_PART), re.I | re.M | re.S | re.X)


def _statements(sql: str, dialect: str | None) -> Iterator[tuple[str, list[str]]]:
    """Each statement's text and tokens. sqlglot's own tokeniser gives up on client commands."""
    escapes = dialect in _BACKSLASH_DIALECTS or (dialect is None and "\\'" in sql and sql.count("'") % 2 == 1)
    tokens: list[str] = []
    start = end = 0
    for token in _lexer(escapes).finditer(sql):
        if token["client"] or token[0] == ";":
            if tokens:
                yield sql[start:end], tokens
            tokens = []
            if token["client"] and token[0].strip().lower() != "go":
                yield token[0].strip(), token[0].replace("(", " ( ").split()
        elif not token["comment"]:
            start, end = start if tokens else token.start(), token.end()
            tokens.append(token[0])
    if tokens:
        yield sql[start:end], tokens


def _on(name: str, table: str) -> Effect:
    return Effect(name, {"table": qualifiers.table(table)})


def _anywhere(name: str, *, certain: bool = True) -> Effect:
    return Effect(name, unknown=frozenset({"table"}), certain=certain)


def _parsed(statement: str, dialect: str | None) -> exp.Expr | None:
    import sqlglot

    logger = logging.getLogger("sqlglot")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        for attempt in [dialect] if dialect else ["postgres", "mysql"]:
            try:
                tree = sqlglot.parse_one(statement, read=attempt)
            except Exception:  # Besides its own errors, sqlglot lets built-in ones escape on odd input.
                continue
            return None if isinstance(tree, sqlglot.exp.Command | sqlglot.exp.Alias) else tree
        return None
    finally:
        logger.disabled = was_disabled


def _by_tree(tree: exp.Expr) -> Iterator[Effect]:
    from sqlglot import exp

    tables = list(tree.find_all(exp.Table))
    aliases = {table.alias: table for table in tables if table.alias}
    written: set[int] = set()
    for node in tree.find_all(exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Into):
        for target in node.args.get("tables") or [node.this]:
            if isinstance(target, exp.Expr) and (table := target.find(exp.Table)):
                meant = aliases.get(table.name, table)
                written |= {id(table), id(meant)}
                yield from (_on(name, _name_of(meant)) for name in _writes(node))
    if any(call.name.lower() in _DATA["writing_functions"] for call in tree.find_all(exp.Anonymous)):
        yield Effect("db.write")
    local = {cte.alias for cte in tree.find_all(exp.CTE)} - {
        t.name for t in tables if t.find_ancestor(exp.CTE)
    }
    read = [table for table in tables if table.name and id(table) not in written and table.name not in local]
    yield from (_on("db.read", _name_of(table)) for table in read)


def _name_of(table: exp.Table) -> str:
    return ".".join(filter(None, [table.catalog, table.db, table.name]))


def _writes(node: exp.Expr) -> list[str]:
    from sqlglot import exp

    if isinstance(node, exp.Delete):
        limited = any(node.args.get(clause) for clause in ("where", "limit", "using", "tables"))
        return ["db.delete" if limited else "db.truncate"]
    if isinstance(node, exp.Merge):
        actions = [str(when.args["then"]).split()[0].lower() for when in node.find_all(exp.When)]
        return [f"db.{action}" for action in actions if action in ("insert", "update", "delete")]
    if isinstance(node, exp.Insert):
        conflict = node.args.get("conflict")
        updates = (conflict and conflict.expressions) or str(
            node.args.get("alternative")
        ).lower() == "replace"
        return [
            "db.insert",
            *["db.update"] * bool(updates),
            *["db.truncate"] * bool(node.args.get("overwrite")),
        ]
    return ["db.update" if isinstance(node, exp.Update) else "db.schema"]


def _by_keywords(tokens: Sequence[str]) -> Iterator[Effect]:
    words = [token.lower() for token in tokens]
    first = words[0]
    if client := _DATA["client"].get(first):
        yield _anywhere("db.write", certain=False) if client == "unseen" else _anywhere(client)
    elif first in _DATA["opaque"]["words"]:
        yield from list(_in_strings(tokens)) or [_anywhere("db.write", certain=False)]
    elif first == "explain":
        if _EXPLAIN_OPTIONS.intersection(words[:6]):
            yield from _inner_statements(tokens, words, after=frozenset(words[:8]) - _NOT_BEFORE_STATEMENT)
    elif first in ("copy", "\\copy") and (words[1:2] == ["("] or "to" in words):
        yield from _inner_statements(tokens, words) if words[1] == "(" else [_on("db.read", tokens[1])]
    elif first in _BLOCKS:
        yield from _inner_statements(tokens, words, after=frozenset(words) - _NOT_BEFORE_STATEMENT)
        yield from _in_strings(tokens) if first in ("do", "prepare") else ()
    else:
        yield from _statement([tokens[0].removeprefix("\\"), *tokens[1:]] if first == "\\copy" else tokens)
        if first in _PARSED:
            yield from _inner_statements(tokens, words, after=frozenset(words) - _NOT_BEFORE_STATEMENT)
    for before, word, name in zip(words, words[1:], tokens[2:], strict=False):
        if word in ("from", "join") and before != "delete" and first != "revoke" and _is_name(name):
            yield _on("db.read", name)


def _in_strings(tokens: Sequence[str]) -> Iterator[Effect]:
    """The changes in strings that a statement runs as code."""
    for token in tokens:
        if len(token) > 1 and token[0] in "$'":
            body = re.sub(r"\$\w*\$|'", " ; ", token)
            inner = [found[0] for found in _lexer(False).finditer(body) if not found["comment"]]
            yield from _inner_statements(inner, [word.lower() for word in inner])


def _inner_statements(
    tokens: Sequence[str], words: Sequence[str], after: frozenset[str] = _STARTS_STATEMENT
) -> Iterator[Effect]:
    for at in range(1, len(words)):
        if (
            words[at] in _CHANGING
            and words[at - 1] in after
            and words[at + 1 : at + 2] not in (["("], ["set"])
        ):
            yield from _statement(tokens[at : at + 40])


def _statement(tokens: Sequence[str]) -> Iterator[Effect]:
    """The effect of the statement that starts these tokens, by its first words."""
    tokens = [token for token in tokens if token.lower() not in _FILLERS or token.lower() == "foreign"]
    words = [token.lower() for token in tokens]
    for length in (3, 2, 1):
        phrase = " ".join(word for word in words[:length] if word != "foreign")
        if name := _DATA["on_table"].get(phrase):
            yield from _on_tables(name, tokens[length:])
            if phrase == "alter table" and _drops_data(words):
                yield from _on_tables("db.delete", tokens[length:])
            return
        if name := _DATA["other"].get(phrase):
            named = tokens[words.index("on") + 1 :] if "on" in words and "index" in words[:2] else []
            if name == "db.schema":
                yield from _on_tables(name, named) if named else [Effect(name)]
            else:
                yield _anywhere(name)
            return


def _on_tables(name: str, tokens: Sequence[str]) -> Iterator[Effect]:
    """The effect on each table of the comma-separated list that starts these tokens."""
    if not tokens or not _is_name(tokens[0]):
        yield _anywhere(name)
        return
    for table, separator in zip(tokens[::2], [*tokens[1::2], ""], strict=False):
        yield _on(name, table)
        if separator != ",":
            return


def _drops_data(words: Sequence[str]) -> bool:
    return any(word == "drop" and dropped not in _DATA["dataless"] for word, dropped in pairwise(words))


def _is_name(token: str) -> bool:
    return re.match(_NAME_PART, token) is not None
