"""Commands as values, the same for every dialect."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Text:
    value: str
    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Parameter:
    """`$name`, or `${name<operator><operand>}`."""

    name: str
    quoted: bool = False
    operator: str = ""
    operand: Word = ()


@dataclass(frozen=True, slots=True)
class Substitution:
    body: Block
    quoted: bool = False
    as_file: bool = False
    """`<(...)` stands for a file that holds the output."""


Word = tuple[Text | Parameter | Substitution, ...]


@dataclass(frozen=True, slots=True)
class Assignment:
    name: str
    values: tuple[Word, ...]
    array: bool = False
    appends: bool = False


@dataclass(frozen=True, slots=True)
class Redirect:
    """A here-document is a `<<<` whose target is its body."""

    operator: str
    target: Word
    descriptor: str = ""


@dataclass(frozen=True, slots=True)
class Simple:
    words: tuple[Word, ...]
    assignments: tuple[Assignment, ...] = ()
    doubtful: bool = False
    """Pieced together from text that does not parse."""


@dataclass(frozen=True, slots=True)
class Redirected:
    command: Node
    redirects: tuple[Redirect, ...]


@dataclass(frozen=True, slots=True)
class Pipeline:
    commands: tuple[Node, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Chain:
    """Pipelines, each with the `&&` or `||` before it; the first has `&&`."""

    links: tuple[tuple[str, Pipeline], ...]
    background: bool = False


@dataclass(frozen=True, slots=True)
class Block:
    chains: tuple[Chain, ...] = ()


@dataclass(frozen=True, slots=True)
class Subshell:
    body: Block


@dataclass(frozen=True, slots=True)
class If:
    branches: tuple[tuple[Block, Block], ...]
    """Conditions and their bodies. The condition of `else` is empty."""


@dataclass(frozen=True, slots=True)
class For:
    variable: str
    values: tuple[Word, ...]
    body: Block


@dataclass(frozen=True, slots=True)
class While:
    condition: Block
    body: Block


@dataclass(frozen=True, slots=True)
class Case:
    subject: Word
    arms: tuple[tuple[tuple[Word, ...], Block], ...]


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    body: Block


Node = Simple | Redirected | Block | Subshell | If | For | While | Case | Function
