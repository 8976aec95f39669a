"""Commands as values, the same for every dialect."""

from __future__ import annotations

from rulekeep.rules.value import value


@value
class Text:
    value: str
    quoted: bool = False


@value
class Parameter:
    """`$name`, or `${name<operator><operand>}`."""

    name: str
    quoted: bool = False
    operator: str = ""
    operand: Word = ()


@value
class Substitution:
    body: Block
    quoted: bool = False
    as_file: bool = False
    """`<(...)` stands for a file that holds the output."""


Word = tuple[Text | Parameter | Substitution, ...]


@value
class Assignment:
    name: str
    values: tuple[Word, ...]
    array: bool = False
    appends: bool = False


@value
class Redirect:
    """A here-document is a `<<<` whose target is its body."""

    operator: str
    target: Word
    descriptor: str = ""


@value
class Simple:
    words: tuple[Word, ...]
    assignments: tuple[Assignment, ...] = ()
    doubtful: bool = False
    """Pieced together from text that does not parse."""


@value
class Redirected:
    command: Node
    redirects: tuple[Redirect, ...]


@value
class Pipeline:
    commands: tuple[Node, ...]
    negated: bool = False


@value
class Chain:
    """Pipelines, each with the `&&` or `||` before it; the first has `&&`."""

    links: tuple[tuple[str, Pipeline], ...]
    background: bool = False


@value
class Block:
    chains: tuple[Chain, ...] = ()

    @property
    def only_command(self) -> Node | None:
        """The command, if the block is nothing more than that."""
        if len(self.chains) != 1 or (chain := self.chains[0]).background or len(chain.links) != 1:
            return None
        joint, pipeline = chain.links[0]
        is_alone = joint == "&&" and len(pipeline.commands) == 1 and not pipeline.negated
        return pipeline.commands[0] if is_alone else None


@value
class Subshell:
    body: Block


@value
class If:
    branches: tuple[tuple[Block, Block], ...]
    """Conditions and their bodies. The condition of `else` is empty."""


@value
class For:
    variable: str
    values: tuple[Word, ...]
    body: Block


@value
class While:
    condition: Block
    body: Block


@value
class Case:
    subject: Word
    arms: tuple[tuple[tuple[Word, ...], Block], ...]


@value
class Function:
    name: str
    body: Block


Node = Simple | Redirected | Block | Subshell | If | For | While | Case | Function
