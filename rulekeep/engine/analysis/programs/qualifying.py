"""Adding to a program's effects what holds for all of them: the environment, shared facts, a dry run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import is_opaque, shown
from rulekeep.engine.analysis.programs.vocabulary import listed
from rulekeep.engine.analysis.qualifiers import environment, provider, resource, told_environment
from rulekeep.rules.effects import Effect, facts_of, includes, lineage

_CREDENTIALS = re.compile(r"(?<=://)[^/@]*@")
_STILL_READS = {"net.request": "net.request", "infra.access": "infra.read", "db.access": "db.read"}
_MOST_NAMES = 40


def named_environments(call: Invocation) -> list[str]:
    """The contexts, profiles and hosts that the command line selects."""
    context, flags = call.context, listed("environment", "flags")
    names = call.values(call.entry.env)
    if not flags.isdisjoint(call.argv):
        names += (value for flag, value in pairwise(call.argv) if flag in flags and not value.startswith("-"))
    for token in call.argv:
        if "=" in token and (parts := token.partition("="))[0] in flags:
            names.append(parts[2])
    selecting = listed("environment", "variables")
    for variable in sorted(selecting.intersection(chain(context.scope.variables, context.analysis.selected))):
        names.append(context.variable(variable) or "")
    return list(filter(None, names))


def needs_qualifying(call: Invocation, effects: list[Effect]) -> bool:
    context = call.context
    return bool(call.entry.facts or context.machine or context.container) or any(map(_reaches_out, effects))


def qualified(call: Invocation, effects: list[Effect]) -> Iterator[Effect]:
    shared = {fact: call.values(source) for fact, source in call.entry.facts.items()}
    selected = [*call.env, *call.context.env]
    named = environment(*_printable(selected))
    # Only if nothing selects an environment do the names of things tell one.
    told = () if told_environment(*named) else told_environment(*_printable(_mentioned(call)))
    obscure = any(map(is_opaque, selected)) and not told_environment(*named, *told)
    reaches_out = any(map(_has_environment, effects))
    for effect in effects:
        facts, unknown = dict(effect.facts), set(effect.unknown)
        for fact, values in shared.items():
            if values and fact in facts_of(effect.name) and fact not in facts:
                facts[fact] = tuple(map(shown, values))
                unknown |= {fact} if any(map(is_opaque, values)) else set()
        if includes("infra.access", effect.name) and facts["via"] == call.context.via:
            facts["service"] = provider(*facts.get("service", ()), call.program)
            facts["object"] = resource(*facts.get("object", ()))
        if effect.name == "db.reset" and "table" not in facts:
            unknown.add("table")
        own = facts.get("env", ())
        placed = _has_environment(effect) or (effect.name == "run" and reaches_out)
        remote = call.context.machine or call.context.container or effect.name == "net.login"
        if (placed or remote) and not told_environment(*own):
            facts["env"] = tuple(dict.fromkeys((*(told if placed else ()), *named, *own)))
            unknown |= {"env"} if obscure else set()
        yield replace(effect, facts={k: v for k, v in facts.items() if v}, unknown=frozenset(unknown))


def _reaches_out(effect: Effect) -> bool:
    return _has_environment(effect) or effect.name == "net.login"


def _has_environment(effect: Effect) -> bool:
    return not lineage(effect.name).isdisjoint(listed("environment", "effects"))


def _mentioned(call: Invocation) -> list[str]:
    cwd, project = call.context.scope.cwd, call.context.analysis.world.project
    folder = cwd.relative_to(project).parts if cwd.is_relative_to(project) else ()
    return [call.program, *(token for token in call.argv[:_MOST_NAMES] if len(token.split()) == 1), *folder]


def _printable(names: Iterable[str]) -> list[str]:
    return [_CREDENTIALS.sub("", shown(name)[:200]) for name in names]


def rehearsed(effects: Iterable[Effect]) -> Iterator[Effect]:
    """What is left in a dry run: whatever would have been changed remotely is still contacted."""
    for effect in effects:
        if not includes("change", effect.name) and effect.name != "rulekeep.change":
            yield effect
        else:
            yield from (
                replace(effect, name=n) for wide, n in _STILL_READS.items() if includes(wide, effect.name)
            )
