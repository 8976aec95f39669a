"""Reading JavaScript from top to bottom, taking every branch, with the strings that are known."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from rulekeep.engine.analysis.inline.tracer import HOLE, Ref, Tracer, Value, text_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_FS_MODULES = ("fs/promises", "fs-extra", "graceful-fs")
_EACH = ("forEach", "map", "filter")


@cache
def _language() -> Language:
    import tree_sitter
    import tree_sitter_javascript

    return tree_sitter.Language(tree_sitter_javascript.language())


def trace_node(code: str, tracer: Tracer) -> None:
    from tree_sitter import Parser

    tracer.variables["__dirname"] = "."
    _Reader(tracer).visit(Parser(_language()).parse(code.encode()).root_node)


def _source(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


class _Reader:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._variables = tracer.variables

    def visit(self, node: Node | None) -> Value:
        self._tracer.step()
        if node is None:
            return HOLE
        if reader := getattr(self, f"_on_{node.type}", None):
            value: Value | None = reader(node)
            return HOLE if value is None else value
        values = [self.visit(child) for child in node.named_children]
        passes_on = node.type in ("await_expression", "parenthesized_expression", "template_substitution")
        return values[0] if passes_on and values else HOLE

    def _field(self, node: Node, name: str) -> Value:
        return self.visit(node.child_by_field_name(name))

    def _on_identifier(self, node: Node) -> Value:
        return self._variables.get(_source(node), Ref(_source(node)))

    def _on_string_fragment(self, node: Node) -> Value:
        return _source(node)

    def _on_escape_sequence(self, node: Node) -> Value:
        return _ESCAPES.get(_source(node)[1:], _source(node)[1:])

    def _on_string(self, node: Node) -> Value:
        return "".join(text_of(self.visit(part)) for part in node.named_children)

    _on_template_string = _on_string

    def _on_array(self, node: Node) -> list[Value]:
        return [self.visit(item) for item in node.named_children]

    def _on_object(self, node: Node) -> Value:
        keys = (_source(pair.child_by_field_name("key")).strip("'\"") for pair in node.named_children)
        return dict(zip(keys, self._on_array(node), strict=True))

    def _on_pair(self, node: Node) -> Value:
        return self._field(node, "value")

    def _on_binary_expression(self, node: Node) -> Value:
        joined = text_of(self._field(node, "left")) + text_of(self._field(node, "right"))
        return joined if _source(node.child_by_field_name("operator")) == "+" else HOLE

    def _on_member_expression(self, node: Node) -> Value:
        return self._tracer.member(self._field(node, "object"), _source(node.child_by_field_name("property")))

    def _on_variable_declarator(self, node: Node) -> None:
        self._bind(node.child_by_field_name("name"), self._field(node, "value"))

    def _on_assignment_expression(self, node: Node) -> None:
        self._bind(node.child_by_field_name("left"), self._field(node, "right"))

    def _on_import_statement(self, node: Node) -> None:
        module = self._module(self._field(node, "source"))
        for clause in node.named_children:
            for imported in clause.named_children if clause.type == "import_clause" else ():
                self._bind(
                    imported.named_children[0] if imported.type == "namespace_import" else imported, module
                )

    def _on_for_in_statement(self, node: Node) -> None:
        self._for_each(self._field(node, "right"), node.child_by_field_name("left"), node)

    def _on_call_expression(self, node: Node) -> Value:
        callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        given = node.child_by_field_name("arguments")
        is_method = callee is not None and callee.type == "member_expression"
        owner = self._field(callee, "object") if callee and is_method else self.visit(callee)
        name = _source(callee.child_by_field_name("property") if callee and is_method else callee)
        if name in _EACH and given and given.named_children and isinstance(owner, list):
            callback = given.named_children[0]
            parameters = callback.child_by_field_name("parameters")
            first = parameters.named_child(0) if parameters and parameters.named_child_count else None
            self._for_each(owner, first or callback.child_by_field_name("parameter"), callback)
            return owner
        args = self._on_array(given) if given else []
        options = {key: value for arg in args if isinstance(arg, dict) for key, value in arg.items()}
        if is_method:
            return self._tracer.method(owner, name, args, options)
        return (
            self._module(args[0])
            if name in ("require", "import") and args
            else self._tracer.call(owner, args, options)
        )

    _on_new_expression = _on_call_expression

    def _for_each(self, items: Value, target: Node | None, loop: Node) -> None:
        for item in items if isinstance(items, list) and items else [HOLE]:
            self._bind(target, item)
            self._field(loop, "body")

    def _module(self, specifier: Value) -> Value:
        name = text_of(specifier).removeprefix("node:")
        if name.startswith((".", "/")):
            return self._tracer.call(Ref("fs.readFile"), [name], {})
        return Ref("fs" if name in _FS_MODULES else name)

    def _bind(self, target: Node | None, value: Value) -> None:
        if target is not None and target.type == "identifier":
            self._variables[_source(target)] = value
        elif target is not None and target.type in ("object_pattern", "named_imports"):
            for part in target.named_children:
                names = [_source(name) for name in part.named_children] or [_source(part)]
                self._variables[names[-1]] = self._tracer.member(value, names[0])
