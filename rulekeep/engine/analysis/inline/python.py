"""Reading Python from top to bottom, taking every branch, with the strings that are known."""

from __future__ import annotations

import ast
import posixpath
import re
import textwrap
import warnings
from collections.abc import Mapping

from rulekeep.engine.analysis.inline.tracer import HOLE, Ref, Tracer, Value, text_of

_NOTEBOOK_SHELL = re.compile(r"^([ \t]*)(?:!|%(?=pip|conda))(.*)$", re.MULTILINE)
_PLACEHOLDER = re.compile(r"%[sd]|\{\w*\}")


def trace_python(code: str, tracer: Tracer) -> None:
    code = _NOTEBOOK_SHELL.sub(lambda line: f"{line[1]}os.system({line[2]!r})", textwrap.dedent(code))
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(code.replace("\0", "").strip())
    tracer.variables |= {"Path": Ref("pathlib.Path"), "pd": Ref("pandas")}
    reader = _Reader(tracer)
    reader.visit(tree)
    reader.enter_uncalled()


class _Reader(ast.NodeVisitor):
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._variables = tracer.variables
        self._functions: dict[str, ast.FunctionDef] = {}
        self._uncalled: list[ast.FunctionDef] = []

    def visit(self, node: ast.AST) -> Value:
        self._tracer.step()
        value: Value | None = super().visit(node)
        return HOLE if value is None else value

    def visit_Import(self, node: ast.Import) -> None:
        self._variables |= {alias.asname: Ref(alias.name) for alias in node.names if alias.asname}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self._variables |= {a.asname or a.name: Ref(f"{node.module}.{a.name}") for a in node.names}

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        for target in node.targets:
            self._bind(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._bind(node.target, self.visit(node.value) if node.value else HOLE)

    def visit_withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, self.visit(node.context_expr))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self._functions[node.name] = node
        self._uncalled.append(node)

    def enter_uncalled(self) -> None:
        """Methods and callbacks run by ways that are not followed."""
        while self._uncalled:
            self._enter(self._uncalled[0], [], {})

    def _enter(self, function: ast.FunctionDef, args: list[Value], options: Mapping[str, Value]) -> Value:
        """While a function runs its name means nothing, which ends any recursion."""
        self._uncalled = [other for other in self._uncalled if other is not function]
        self._tracer.step(len(self._uncalled))
        self._functions.pop(function.name, None)
        outer = dict(self._variables)
        self.visit(function.args)
        self._variables |= {name.arg: value for name, value in zip(function.args.args, args, strict=False)}
        self._variables |= options
        values = [self.visit(statement) for statement in function.body]
        self._variables |= outer
        self._functions[function.name] = function
        return values[-1] if isinstance(function.body[-1], ast.Return) else HOLE

    def visit_Return(self, node: ast.Return) -> Value:
        return self.visit(node.value) if node.value else HOLE

    def visit_arg(self, node: ast.arg) -> None:
        self._variables[node.arg] = HOLE

    def visit_For(self, node: ast.For) -> None:
        for item in self._items(node.iter):
            self._bind(node.target, item)
            for statement in node.body + node.orelse:
                self.visit(statement)

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Value:
        outer, *inner = node.generators
        values: list[Value] = []
        for item in self._items(outer.iter):
            self._bind(outer.target, item)
            for generator in inner:
                self._bind(generator.target, self._items(generator.iter)[0])
            for condition in (test for generator in node.generators for test in generator.ifs):
                self.visit(condition)
            values.append(self.visit(node.elt))
        return values

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Value:
        return self.visit_ListComp(node)

    def visit_Constant(self, node: ast.Constant) -> Value:
        return node.value if isinstance(node.value, str) else HOLE

    def visit_Name(self, node: ast.Name) -> Value:
        return self._variables.get(node.id, Ref(node.id))

    def visit_List(self, node: ast.List | ast.Tuple) -> Value:
        return [self.visit(item) for item in node.elts]

    def visit_Tuple(self, node: ast.Tuple) -> Value:
        return self.visit_List(node)

    def visit_Dict(self, node: ast.Dict) -> Value:
        pairs = zip(node.keys, node.values, strict=True)
        return {text_of(self.visit(key)) if key else HOLE: self.visit(value) for key, value in pairs}

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Value:
        return "".join(text_of(self.visit(part)) for part in node.values)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Value:
        return self.visit(node.value)

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        left, right = text_of(self.visit(node.left)), text_of(self.visit(node.right))
        if isinstance(node.op, ast.Div):
            return posixpath.join(left, right)
        if isinstance(node.op, ast.Mod):
            return _PLACEHOLDER.sub(HOLE, left).replace(HOLE, right, 1)
        return left + right if isinstance(node.op, ast.Add) else HOLE

    def visit_Attribute(self, node: ast.Attribute) -> Value:
        return self._tracer.member(self.visit(node.value), node.attr)

    def visit_Subscript(self, node: ast.Subscript) -> Value:
        return self._tracer.member(self.visit(node.value), text_of(self.visit(node.slice)))

    def visit_Call(self, node: ast.Call) -> Value:
        owner = self.visit(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        args = [self.visit(arg) for arg in node.args]
        options = {keyword.arg or HOLE: self.visit(keyword.value) for keyword in node.keywords}
        if isinstance(node.func, ast.Attribute):
            if node.func.attr == "format" and isinstance(owner, str):
                return _PLACEHOLDER.sub(HOLE, owner).replace(HOLE, text_of([*args, HOLE][0]), 1)
            return self._tracer.method(owner, node.func.attr, args, options)
        if isinstance(node.func, ast.Name) and (function := self._functions.get(node.func.id)):
            return self._enter(function, args, options)
        if owner == Ref("__import__") and args:
            return Ref(text_of(args[0]))
        return self._tracer.call(owner, args, options)

    def _items(self, node: ast.expr) -> list[Value]:
        value = self.visit(node)
        return value if isinstance(value, list) and value else [HOLE]

    def _bind(self, target: ast.expr | None, value: Value) -> None:
        if isinstance(target, ast.Name):
            self._variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            parts = value if isinstance(value, list) else []
            for at, inner in enumerate(target.elts):
                self._bind(inner, parts[at] if at < len(parts) else HOLE)
