"""Grouping a flat run of words and operators into commands, pipelines and chains."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from rulekeep.engine.analysis.shell import syntax
from rulekeep.engine.analysis.shell.syntax import (
    Assignment,
    Block,
    Chain,
    Node,
    Pipeline,
    Redirect,
    Text,
    Word,
)
from rulekeep.rules.value import value

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[[^]]*\])?(\+?)=")
# Met as plain words only where the parser has lost its way.
_KEYWORDS = {(Text(word),) for word in "{ } ! if then elif else fi do done while until esac coproc".split()}  # noqa: SIM905


@value
class Operator:
    """One of `;`, `&`, `&&`, `||`, `|` and `!`, or a newline."""

    text: str


@value
class Arrow:
    """A redirection whose target is the next word."""

    text: str
    descriptor: str = ""


@value
class Doubt:
    """Marks the command it stands in as one that did not parse."""


NEWLINE, _NOT = Operator("\n"), Operator("!")
Token = Word | Operator | Arrow | Doubt | Assignment | Redirect | Node


def assemble(tokens: Iterable[Token]) -> Block:
    tokens = list(tokens)
    if Operator not in map(type, tokens):
        return block_of(only) if (only := _command(tokens)) else Block()
    chains = []
    for run, ending in _split(list(_without_continuations(tokens)), ";", "&", "\n"):
        links, joint = [], "&&"
        for part, following in _split(run, "&&", "||"):
            stages = [command for stage, _ in _split(part, "|") if (command := _command(stage))]
            if stages:
                links.append((joint, Pipeline(tuple(stages), negated=_NOT in part[:1])))
            joint = following
        if links:
            chains.append(Chain(tuple(links), background=ending == "&"))
    return Block(tuple(chains))


def _without_continuations(tokens: Iterable[Token]) -> Iterator[Token]:
    """A newline after an operator ends nothing."""
    after_operator = False
    for token in tokens:
        is_operator = isinstance(token, Operator)
        if not (after_operator and token == NEWLINE):
            yield token
        after_operator = is_operator


def _split(tokens: Sequence[Token], *operators: str) -> Iterator[tuple[Sequence[Token], str]]:
    start = 0
    for at, token in enumerate(tokens):
        if isinstance(token, Operator) and token.text in operators:
            yield tokens[start:at], token.text
            start = at + 1
    yield tokens[start:], ""


def _command(tokens: Sequence[Token]) -> Node | None:
    words: list[Word] = []
    assignments: list[Assignment] = []
    redirects: list[Redirect] = []
    commands: list[Node] = []
    arrow, doubtful = None, Doubt in map(type, tokens)
    for token in tokens:
        if isinstance(token, tuple):
            if arrow:
                redirects.append(Redirect(arrow.text, token, arrow.descriptor))
            elif not words and (assignment := _assignment(token)):
                assignments.append(assignment)
            elif words or not doubtful or token not in _KEYWORDS:
                words.append(token)
        elif isinstance(token, Assignment):
            assignments.append(token)
        elif isinstance(token, Redirect):
            redirects.append(token)
        elif not isinstance(token, (Operator, Arrow, Doubt)):
            commands.append(token)
        arrow = token if isinstance(token, Arrow) else None
    if words or assignments or (redirects and not commands):
        commands.insert(0, syntax.Simple(tuple(words), tuple(assignments), doubtful))
    if not commands:
        return None
    command = commands[0] if len(commands) == 1 else block_of(*commands)
    return syntax.Redirected(command, tuple(redirects)) if redirects else command


def block_of(*commands: Node) -> Block:
    return Block(tuple(Chain((("&&", Pipeline((command,))),)) for command in commands))


def _assignment(word: Word) -> Assignment | None:
    first = word[0] if word else None
    if not (isinstance(first, Text) and not first.quoted and (found := _ASSIGNMENT.match(first.value))):
        return None
    value = (Text(first.value[found.end() :]), *word[1:])
    return Assignment(found[1], (value,), array=bool(found[2]), appends=bool(found[2] or found[3]))
