"""A clause that names an effect, with a source for each of its facts."""

from __future__ import annotations

from dataclasses import replace

from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import holes, is_opaque, shown
from rulekeep.engine.analysis.qualifiers import amount, recipients
from rulekeep.rules.effects import facts_of, lineage

_SUMS = {"amount": 1, "cents": 100}
_PATH_SETTINGS = frozenset({"recursive", "include", "exclude"})
# Where several values are several targets. Anywhere else they are spellings of one.
_ONE_PER_NAME = frozenset({"process.kill", "service.restart", "git.tag"})


def settings_of(effect: str) -> frozenset[str]:
    facts = facts_of(effect) - {"via", "kind", "command"}
    return (
        facts
        | {"text", "maybe", *(_SUMS if "amount" in facts else ())}
        | (_PATH_SETTINGS if "path" in facts else frozenset())
    )


def plain_effect(call: Invocation, clause: Clause) -> None:
    text = "\n\n".join(call.setting(clause, "text"))
    certain = not call.option(clause, "maybe")
    if "path" in clause.settings:
        _on_paths(call, clause, text, certain=certain)
        return
    facts = {fact: call.setting(clause, fact) for fact in clause.settings.keys() - {"text", "maybe", *_SUMS}}
    start = call.mark()
    for target in _targets(clause.action, facts):
        call.emit(clause.action, text=text, certain=certain, **(facts | target))
    for setting in _SUMS.keys() & clause.settings:
        value = amount(shown("".join(call.setting(clause, setting))))
        value = value and value / _SUMS[setting]
        unknown = frozenset({"amount"} if value is None else ())
        call.revise(start, (replace(e, amount=value, unknown=e.unknown | unknown) for e in call.since(start)))


def _on_paths(call: Invocation, clause: Clause, text: str, *, certain: bool) -> None:
    include, exclude = call.setting(clause, "include"), call.setting(clause, "exclude")
    for path in call.setting(clause, "path"):
        recursive = call.option(clause, "recursive")
        call.touch(
            clause.action,
            path,
            recursive=recursive,
            text=text,
            certain=certain,
            include=include,
            exclude=exclude,
        )


def _targets(effect: str, facts: dict[str, list[str]]) -> list[dict[str, list[str]]]:
    if to := facts.get("to"):
        return [
            {"to": list(one)} for line in to for one in ([(line,)] if is_opaque(line) else recipients(line))
        ]
    if (names := facts.get("name")) and lineage(effect) & _ONE_PER_NAME:
        return [{"name": _process_spellings(name)} for name in names]
    if (branches := facts.get("branch")) and effect == "git.delete_branch":
        return [{"branch": [branch]} for branch in branches]
    if (tables := facts.get("table")) and len(tables) > 1:
        return [{"table": [table]} for table in tables]
    return [{}]


def _process_spellings(name: str) -> list[str]:
    """`python.exe` is also `python`, and what `pgrep node` finds is also `node`."""
    searched = [found for hole in holes(name) for found in hole.names]
    words = [word for text in (name, *searched) for word in text.split()]
    bare = [
        word.lstrip(":").removesuffix(".exe").removesuffix(".service").removesuffix("/tcp") for word in words
    ]
    return [name, *searched, *words, *bare]
