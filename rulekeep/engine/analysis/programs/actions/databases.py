"""Database clients: SQL, and the commands of stores that speak something else."""

from __future__ import annotations

import re
from dataclasses import replace

from rulekeep.engine.analysis.network import host_of
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import UNKNOWN, filled, is_known, is_opaque, shown
from rulekeep.engine.analysis.programs.vocabulary import listed, section
from rulekeep.engine.analysis.sql import sql_effects
from rulekeep.rules.effects import includes

_CONNECTION_HOST = re.compile(r"\b(?:host|server)=([^\s;,]+)", re.IGNORECASE)
_INCLUDED = re.compile(r"^\s*(?:\\ir?|\\include|\.read|source)\s+['\"]?([^\s;'\"]+)['\"]?;?", re.MULTILINE)
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?""")
_METHOD = re.compile(r"(?:\b(\w+)(?:\.objects)?)?(?:\([^()]*\))?\.(\w+)(?=!?\s*(?:\(|$|;))", re.MULTILINE)
_ANYTHING = ("db.insert", "db.update", "db.truncate", "db.reset")
_HOLE_NAME = "_unknown_"


@action("database", "host name")
def database(call: Invocation, clause: Clause) -> None:
    """Tells where the effects of the clauses before it happen: on a host, given alone or in a URL."""
    names = call.setting(clause, "name")
    hosts = [host_of(host) for host in call.setting(clause, "host")]
    hosts += [host_of(name) for name in names if "://" in name]
    hosts += [host for name in names for host in _CONNECTION_HOST.findall(name)]
    call.env += [*hosts, *names]
    hidden = any(map(is_opaque, hosts or names))
    facts = {"host": tuple(shown(host) for host in hosts[:1] if host and not is_opaque(host))}
    unknown = frozenset({"host"} if hidden else ())
    effects = call.context.analysis.effects
    for at in range(len(effects) - 1, -1, -1):
        if effects[at].step != call.context.step:
            break
        if effects[at].name.startswith("db.") and "host" not in effects[at].facts:
            effects[at] = replace(
                effects[at], facts={**effects[at].facts, **facts}, unknown=effects[at].unknown | unknown
            )
    if facts["host"]:
        call.emit("net.request", host=facts["host"])


@action("sql", "code file dialect store")
def sql(call: Invocation, clause: Clause) -> None:
    """SQL that cannot be seen could do anything to the database."""
    files = call.setting(clause, "file")
    for path in files:
        call.touch("file.read", path)
    start, dialect = call.mark(), clause.settings.get("dialect")
    for code in [*call.setting(clause, "code"), *map(call.context.content_of, files)]:
        code = _INCLUDED.sub(lambda found: call.context.content_of(found[1]), call.context.reveal(code))
        code = call.context.reveal(code)
        if any(is_opaque(statement) for line in code.splitlines() for statement in line.split(";")):
            _anything(call)
            code = "" if is_opaque(code) else code
        for effect in sql_effects(filled(code, _HOLE_NAME), dialect=dialect):
            obscure = not is_known(code) and _HOLE_NAME in "".join(effect.facts.get("table", ()))
            call.record([replace(effect, unknown=effect.unknown | {"table"}) if obscure else effect])
    if not call.since(start):
        call.emit("db.read")
    if any(effect.certain and includes("db.write", effect.name) for effect in call.since(start)):
        for path in call.setting(clause, "store"):
            call.touch("file.write", path.removeprefix(":memory:"))


def _anything(call: Invocation) -> None:
    for effect in _ANYTHING:
        call.emit(effect, table=[UNKNOWN], certain=False)


def _store_effect(command: str) -> str | None:
    return next((effect for effect in section("stores") if command.lower() in listed("stores", effect)), None)


@action("store-commands", "command code")
def store_commands(call: Invocation, clause: Clause) -> None:
    """Redis and its kin: the first word of each line is the command."""
    lines = [
        line.split()
        for code in call.setting(clause, "code")
        for line in call.context.reveal(code).splitlines()
    ]
    for words in filter(None, [call.setting(clause, "command"), *lines]):
        if is_opaque(words[0]):
            _anything(call)
        call.emit(_store_effect(words[0]) or "db.read", table=words[1:2])
    call.emit("db.read")


@action("store-methods", "code")
def store_methods(call: Invocation, clause: Clause) -> None:
    """MongoDB's shell and ORM consoles: `db.users.deleteMany({})`, `User.destroy_all`."""
    for code in map(call.context.reveal, call.setting(clause, "code")):
        if is_opaque(code):
            _anything(call)
        subject = ""
        for owner, method in _METHOD.findall(_STRING.sub("''", shown(code))):
            subject = owner if owner not in ("", "db", "getCollection") else subject
            if effect := _store_effect(method):
                call.emit(effect, table=[subject, f"{subject}s"] if subject else [UNKNOWN])
    call.emit("db.read")
