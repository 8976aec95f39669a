"""Walking commands in the order a shell would run them, without running any."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import assert_never

from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.context import Context, Outcome
from rulekeep.engine.analysis.programs.dispatch import run_program
from rulekeep.engine.analysis.programs.values import UNKNOWN, is_known
from rulekeep.engine.analysis.shell import redirects, syntax
from rulekeep.engine.analysis.shell.bash import parse_bash
from rulekeep.engine.analysis.shell.everyday import parse_everyday
from rulekeep.engine.analysis.shell.expansion import Expander
from rulekeep.engine.analysis.shell.windows import parse_windows
from rulekeep.rules.effects import Effect

_DECLARATIONS = {(syntax.Text(word),) for word in ("export", "local", "declare", "readonly", "typeset")}
_WINDOWS_PATH = re.compile(r"(?<=[\w.~:*\ue001])\\(?=[\w.*$\ue000]|$)")


def run_source(source: str, context: Context) -> Outcome:
    if context.dialect == "bash":
        return _block(parse_everyday(source) or parse_bash(source), context)
    return _block(parse_windows(source, powershell=context.dialect == "powershell"), context)


def _note(effect: str, context: Context) -> None:
    """How commands are joined is the agent's doing only outside the project's scripts."""
    if not context.scripts:
        context._replace(step=context.analysis.steps).record([Effect(effect)])


def _block(block: syntax.Block, context: Context) -> Outcome:
    if command := block.only_command:
        return _node(command, context)
    if len(block.chains) > 1:
        _note("shell.chain", context)
    outputs, last, ensured = [], Outcome(""), frozenset[int]()
    for chain in block.chains:
        last, guarded = _chain(chain, context.following(ensured))
        outputs.append(last.output)
        # Under `set -e`, a failure before the last command of a chain does not end the script.
        stops = "errexit" in context.scope.options and len(chain.links) == 1
        ensured |= last.proven if stops else guarded
    return last._replace(output="".join(outputs), proven=last.proven | ensured)


def _chain(chain: syntax.Chain, context: Context) -> tuple[Outcome, frozenset[int]]:
    """The chain's outcome, and the steps that have succeeded if the shell goes on, as after `a || exit`."""
    if len(chain.links) > 1:
        _note("shell.chain", context)
    if chain.background:
        _note("shell.background", context)
        context = context.subshell()
    outputs, proven, guarded, last = list[str](), frozenset[int](), frozenset[int](), Outcome()
    for joint, pipeline in chain.links:
        if joint == "&&":
            last = _pipeline(pipeline, context.following(proven))
            proven |= last.proven
        else:
            last = _perhaps([partial(_pipeline, pipeline)], context)
            guarded = proven = proven if last.exits else frozenset()
        outputs.append(last.output if joint == "&&" or last.exits or not any(outputs[-1:]) else "")
    if chain.background:
        return Outcome(), frozenset()
    alone = len(chain.links) == 1
    return Outcome("".join(outputs), proven, last.truth if alone else None, last.exits and alone), guarded


def _pipeline(pipeline: syntax.Pipeline, context: Context) -> Outcome:
    if len(pipeline.commands) == 1:
        last = _node(pipeline.commands[0], context)
    else:
        _note("shell.pipe", context)
        last, stdin, proven = Outcome(), context.stdin, frozenset[int]()
        for command in pipeline.commands:
            last = _node(command, context.subshell()._replace(stdin=stdin))
            stdin = last.output
            proven = proven | last.proven if "pipefail" in context.scope.options else last.proven
        last = Outcome(last.output, proven)
    if pipeline.negated:
        return Outcome(last.output, truth=None if last.truth is None else not last.truth)
    return last


def _node(node: syntax.Node, context: Context) -> Outcome:
    match node:
        case syntax.Simple():
            return _simple(node, context)
        case syntax.Redirected():
            return redirects.redirected(node, context, Expander(context, _block), _node)
        case syntax.Block():
            return _block(node, context.nested())
        case syntax.Subshell():
            return _block(node.body, context.nested().subshell())._replace(exits=False)
        case syntax.If():
            return _if(node, context.nested())
        case syntax.For():
            return _for(node, context.nested())
        case syntax.While():
            return _while(node, context.nested())
        case syntax.Case():
            return _case(node, context.nested())
        case syntax.Function():
            context.scope.functions[node.name] = partial(_call, node)
            return Outcome("")
        case _:
            assert_never(node)


def _simple(command: syntax.Simple, context: Context) -> Outcome:
    context = context._replace(certain=False) if command.doubtful else context
    expander = Expander(context, _block)
    if command.words and command.words[0] in _DECLARATIONS:
        argv = [expander.text(word) for word in command.words]
    else:
        argv = expander.fields(command.words)
    if context.dialect != "bash":
        argv = [word if "\n" in word else _WINDOWS_PATH.sub("/", word) for word in argv]
    outer = {
        assignment.name: context.scope.variables.get(assignment.name) for assignment in command.assignments
    }
    for assignment in command.assignments:
        _assign(assignment, context)
    context = context.next_step()
    if command.doubtful:
        context._replace(certain=True).record([Effect("unknown")])
    if not argv:
        return Outcome("")
    function = context.scope.functions.get(argv[0])
    outcome = function(argv[1:], context) if function else run_program(argv, context)
    # Assignments before a command last for that command only.
    if outer:
        restored = context.scope.variables | outer
        context.scope.variables = {name: value for name, value in restored.items() if value is not None}
    return outcome


def _assign(assignment: syntax.Assignment, context: Context) -> None:
    expander, variables = Expander(context, _block), context.scope.variables
    old = variables.get(assignment.name, ()) if assignment.appends else ()
    if assignment.array:
        variables[assignment.name] = (*old, *expander.fields(assignment.values))
    else:
        variables[assignment.name] = ("".join([*old, *map(expander.text, assignment.values)]),)


def _call(function: syntax.Function, arguments: Sequence[str], context: Context) -> Outcome:
    """While a function runs its name means the program, which ends any recursion."""
    scope = context.scope
    outer, definition = scope.variables.get("@", ()), scope.functions.pop(function.name)
    scope.variables["@"] = tuple(arguments)
    outcome = _block(function.body, context.nested())
    scope.variables["@"], scope.functions[function.name] = outer, definition
    return outcome


def _perhaps(branches: Iterable[Callable[[Context], Outcome]], context: Context) -> Outcome:
    """Follows branches that may or may not run. A variable on which they disagree becomes unknown."""
    scope, before = context.scope, dict(context.scope.variables)
    merged, outcomes = dict(before), []
    for branch in branches:
        scope.variables = dict(before)
        outcomes.append(branch(context))
        for name, value in scope.variables.items() if not outcomes[-1].exits else ():
            merged[name] = value if merged.get(name, value) == value else (UNKNOWN,)
    scope.variables = merged
    output = "".join(outcome.output for outcome in outcomes)
    return Outcome(output, exits=bool(outcomes) and all(outcome.exits for outcome in outcomes))


def _if(node: syntax.If, context: Context) -> Outcome:
    possible: list[Callable[[Context], Outcome]] = []
    for condition, body in node.branches:
        test = _block(condition, context) if condition.chains else Outcome(truth=True)
        if test.truth and not possible:
            return _block(body, context)
        if test.truth is not False:
            possible.append(partial(_guarded, body, test.proven))
        if test.truth:
            break
    return _perhaps(possible, context)._replace(exits=False)


def _guarded(body: syntax.Block, proven: frozenset[int], context: Context) -> Outcome:
    return _block(body, context.following(proven))


def _case(node: syntax.Case, context: Context) -> Outcome:
    expander = Expander(context, _block)
    subject = expander.text(node.subject)
    arms = [([expander.text(pattern) for pattern in patterns], body) for patterns, body in node.arms]
    if not is_known(subject + "".join(pattern for patterns, _ in arms for pattern in patterns)):
        return _perhaps([partial(_block, body) for _, body in arms], context)._replace(exits=False)
    chosen = (body for patterns, body in arms if any(fnmatchcase(subject, p) for p in patterns))
    return _block(next(chosen, syntax.Block()), context)


def _for(node: syntax.For, context: Context) -> Outcome:
    values = Expander(context, _block).fields(node.values)
    if len(values) > limits.MAX_TURNS:
        values = [*values[: limits.MAX_TURNS], UNKNOWN]
    outputs = []
    for value in values:
        context.scope.variables[node.variable] = (value,)
        outputs.append(_block(node.body, context).output)
    return Outcome("".join(outputs))


def _while(node: syntax.While, context: Context) -> Outcome:
    """One turn stands for all, unless known lines or arguments are being worked through."""
    lines = context.stdin.splitlines() if context.stdin else []
    turns = [context._replace(stdin=line) for line in lines] if len(lines) <= limits.MAX_TURNS else []
    outputs = []
    for turn in turns or [context._replace(stdin=context.stdin and UNKNOWN)]:
        for _ in range(limits.MAX_TURNS):
            arguments = context.scope.variables.get("@")
            _block(node.condition, turn)
            outputs.append(_block(node.body, turn).output)
            if context.scope.variables.get("@") in (arguments, ()):
                break
    return Outcome("".join(outputs))
