"""Parsing bash with tree-sitter.

The tree says where words, operators, here-documents and compound commands are. Its grouping of lists,
pipelines and redirections differs from bash's, so those are flattened and grouped again.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import count

import tree_sitter_bash
from tree_sitter import Language, Parser
from tree_sitter import Node as Tree

from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.values import UNKNOWN
from rulekeep.engine.analysis.shell import syntax
from rulekeep.engine.analysis.shell.assembly import NEWLINE, Arrow, Doubt, Operator, Token, assemble
from rulekeep.engine.analysis.shell.syntax import Block, Node, Text, Word
from rulekeep.engine.analysis.shell.words import WordReader

_FLATTENED = {
    "program", "list", "pipeline", "redirected_statement", "command", "command_name", "negated_command",
    "declaration_command", "unset_command", "variable_assignments", "file_redirect", "herestring_redirect",
    "heredoc_redirect", "do_group", "ERROR",
}  # fmt: skip
_COMPOUND = {
    "subshell", "compound_statement", "if_statement", "for_statement", "c_style_for_statement",
    "while_statement", "case_statement", "function_definition", "test_command",
}  # fmt: skip
_IGNORED = {"comment", "heredoc_start", "heredoc_body", "heredoc_end", "file_descriptor"}
_OPERATORS = {";": ";", "&": "&", "&&": "&&", "||": "||", "|": "|", "|&": "|", "!": "!"}
_OPERATORS |= dict.fromkeys((";;", ";&", ";;&", "(", ")", "$(", "`", "do", "done"), ";")
_ARROWS = {"<", ">", ">>", "&>", "&>>", "<&", ">&", ">|", "<>", "<<<"}
# Valid bash that the grammar misreads is in the group. What comes before the group is to be left alone.
_MISREAD = re.compile(
    r"""<<-?\s*\\?\w+ | (?<!\n)\\\\ | (
        \\\w                                    # an escaped letter
        | (?<=\n)\\[^'\n] | (?<=[^\\]\n)\\(?=\n)  # a backslash that starts a line
        | \$(?=[\w\s;|&)/]|\Z)                   # a lone `$`, or `$name` within a word
        | (?<=[ ])-(?=[ ])                      # a lone `-` before a here-document
        | [^\x01-\x7f]                          # offsets are in bytes
    )""",
    re.VERBOSE,
)
_CRAMPED_HEREDOC = re.compile(r"""(<<-? ?(['"]?)\w+\2)(?:( ?;)(?= ?\w)|(?=[|&>]))""")
_DELIMITER = re.compile(r"""(?<!<)<<-? ?['"\\]?([A-Z]\w{0,60}+)(?![-.\w])""")
_CHUNK, _REREADS = 256, 50


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def parse_bash(source: str, nesting: int = 0) -> Block:
    if len(source) > limits.MAX_LENGTH or nesting > limits.MAX_NESTING:
        raise limits.PastLimitError
    root = _tree(source)
    if (spaced := _CRAMPED_HEREDOC.sub(partial(_spaced, root), source)) != source:
        source, root = spaced, _tree(spaced)
    return _Converter(f"{source}\n", root, nesting).block([root])


def _tree(source: str) -> Tree:
    """Words are read from the source itself, so the parser can be given a plainer text of the same length."""
    plain = _MISREAD.sub(lambda found: "x" * len(found[1]) if found[1] else found[0], source)
    plain = _without_false_ends(plain)
    data, reads = f"{plain}\n".encode("ascii", "replace"), count()
    # Recovering from some errors makes the parser read the same text over and over.
    most = _REREADS * (len(data) // _CHUNK + _REREADS)
    tree = Parser(_language()).parse(lambda at, _: data[at : at + _CHUNK] if next(reads) < most else b"")
    if next(reads) > most:
        raise limits.PastLimitError
    return tree.root_node


def _without_false_ends(source: str) -> str:
    """The grammar ends a here-document at any line that starts like its delimiter: `END` at `ENDPOINT=x`."""
    names = "|".join(list(dict.fromkeys(_DELIMITER.findall(source)))[: limits.MAX_TURNS])
    if not names:
        return source
    false_end = re.compile(rf"^(?!\t*(?:{names})(?:$|\)))([ \t]*)(?={names}).", re.MULTILINE)
    return false_end.sub(r"\1_", source)


def _spaced(root: Tree, found: re.Match[str]) -> str:
    """The grammar takes `EOF;` and `EOF|` for delimiters, and knows no `;` there. `||` will do."""
    opening = root.descendant_for_byte_range(found.start(), found.start() + 2)
    if not opening or opening.type not in ("<<", "<<-"):
        return found[0]
    return f"{found[1]} || " if found[3] else f"{found[1]} "


class _Converter:
    def __init__(self, source: str, root: Tree, nesting: int) -> None:
        self.source = source
        self.root = root
        self.nesting = nesting
        self.tokens_seen = count()
        self.reader = WordReader(source, self._substitution, lambda text: parse_bash(text, self.nesting + 1))

    def block(self, trees: Sequence[Tree]) -> Block:
        self.nesting += 1
        if self.nesting > limits.MAX_NESTING:
            raise limits.PastLimitError
        block = assemble(self._tokens(trees))
        self.nesting -= 1
        return block

    def _substitution(self, at: int) -> tuple[Block, int] | None:
        opening = self.root.descendant_for_byte_range(at, at + 2)
        tree = opening and opening.parent
        if not tree or not tree.type.endswith("_substitution") or tree.children[-1].is_missing:
            return None
        return self.block(tree.children[1:-1]), tree.end_byte

    def _tokens(self, trees: Sequence[Tree]) -> Iterator[Token]:
        start = end = trees[0].start_byte if trees else 0
        for tree, parent in _leaves(trees):
            if next(self.tokens_seen) > limits.MAX_TOKENS:
                raise limits.PastLimitError
            token = self._token(tree, parent)
            gap = self.source[end : tree.start_byte].replace("\\\n", "")
            if token or gap:
                yield from self.reader.words(start, end)
                start = tree.end_byte if token else tree.start_byte
            if "\n" in gap:
                yield NEWLINE
            if token:
                yield token
            if parent.is_error or (tree.has_error and not token):
                yield Doubt()
            end = tree.end_byte
        yield from self.reader.words(start, end)

    def _token(self, tree: Tree, parent: Tree) -> Token | None:
        """What a piece of the tree stands for, unless it is a word or part of one."""
        kind = tree.type
        if kind in _COMPOUND:
            return self._compound(tree)
        if kind in _OPERATORS:
            return Operator(_OPERATORS[kind])
        if kind in ("<<", "<<-"):
            return syntax.Redirect("<<<", self._document(parent))
        if kind in _ARROWS:
            descriptor = parent.child_by_field_name("descriptor")
            return Arrow(kind, self._text(descriptor))
        if kind == "variable_assignment" and (array := tree.children[-1]).type == "array":
            name = self._text(tree.child_by_field_name("name"))
            values = self._words([child for child in array.named_children if child.type != "comment"])
            return syntax.Assignment(name, values, array=True, appends=tree.children[1].type == "+=")
        return None

    def _document(self, redirect: Tree) -> Word:
        parts = {child.type: child for child in redirect.children}
        if not (body := parts.get("heredoc_body")):
            return (Text(UNKNOWN, quoted=True),)
        if any(tree.type in ("<<", "<<-") for tree, _ in _leaves(redirect.children_by_field_name("right"))):
            raise limits.PastLimitError  # The grammar pairs two on one line with the wrong bodies.
        start = self.source.rfind("\n", 0, body.start_byte) + 1
        if set(self._text(parts.get("heredoc_start"))) & set("'\"\\"):
            return (Text(self.source[start : body.end_byte], quoted=True),)
        return self.reader.document(start, body.end_byte)

    def _compound(self, tree: Tree) -> Node:
        body = tree.children_by_field_name("body")
        match tree.type:
            case "subshell":
                return syntax.Subshell(self.block(tree.children[1:-1]))
            case "compound_statement" if tree.children[0].type == "{":
                return self.block(tree.children[1:-1])
            case "if_statement":
                clauses = [child for child in tree.children if child.type.endswith("_clause")]
                return syntax.If(tuple(map(self._branch, [tree, *clauses])))
            case "for_statement":
                values = self._words(tree.children_by_field_name("value"))
                variable = self._text(tree.child_by_field_name("variable"))
                return syntax.For(variable, values or ((syntax.Parameter("@", True),),), self.block(body))
            case "while_statement" | "c_style_for_statement":
                condition = tree.children_by_field_name("condition") if tree.type[0] == "w" else []
                return syntax.While(self.block(condition), self.block(body))
            case "case_statement":
                arms = tuple(self._arm(child) for child in tree.children if child.type == "case_item")
                return syntax.Case(sum(self._words(tree.children_by_field_name("value")), ()), arms)
            case "function_definition":
                return syntax.Function(self._text(tree.child_by_field_name("name")), self.block(body))
        return syntax.Simple(((Text("test"),), *self._words([tree])[1:-1]))

    def _branch(self, tree: Tree) -> tuple[Block, Block]:
        own = [child for child in tree.children[1:] if child.type not in ("elif_clause", "else_clause", "fi")]
        then = next((at for at, child in enumerate(own) if child.type == "then"), -1)
        return self.block(own[: max(then, 0)]), self.block(own[then + 1 :])

    def _arm(self, tree: Tree) -> tuple[tuple[Word, ...], Block]:
        close = next((at for at, child in enumerate(tree.children) if child.type == ")"), 0)
        return self._words(tree.children_by_field_name("value")), self.block(tree.children[close + 1 :])

    def _words(self, trees: Sequence[Tree]) -> tuple[Word, ...]:
        return tuple(word for tree in trees for word in self.reader.words(tree.start_byte, tree.end_byte))

    def _text(self, tree: Tree | None) -> str:
        return self.source[tree.start_byte : tree.end_byte] if tree else ""


def _leaves(trees: Sequence[Tree]) -> Iterator[tuple[Tree, Tree]]:
    """The words, operators and compound commands in order, each with its parent."""
    stack = [(tree, tree) for tree in reversed(trees)]
    while stack:
        tree, parent = stack.pop()
        if tree.type in _FLATTENED and tree.child_count:
            stack += [(child, tree) for child in reversed(tree.children)]
        elif tree.type not in _IGNORED and tree.end_byte > tree.start_byte and tree.type != "program":
            yield tree, parent
