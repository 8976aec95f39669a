"""What the words of a command visibly say, where the catalogue has nothing more exact."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rulekeep.engine.analysis.checkout import git_ignored
from rulekeep.engine.analysis.paths import is_watched
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import holes, is_known, is_opaque, shown
from rulekeep.engine.analysis.programs.vocabulary import listed, section, verb_class
from rulekeep.engine.analysis.walk import Filter
from rulekeep.engine.analysis.words import words_of
from rulekeep.rules.effects import Effect, includes

_SUBCOMMAND = re.compile(r"[A-Za-z][A-Za-z0-9:_-]{0,80}")
_URL = re.compile(r"https?://(?:[^/@\s]*@)?([\w.-]+)")
_PATH = re.compile(r"[^\n:]{1,1000}")
_STORE = re.compile(r"(s3|gs):")
_INFRA = {
    "read": ["infra.read"],
    "delete": ["infra.delete"],
    "deploy": ["deploy"],
    "restart": ["service.restart", "infra.change"],
    "change": ["infra.change"],
}
_OTHER = {"read": "other.read", "delete": "other.delete", "restart": "other.change", "change": "other.change"}
_DEEPEST_VERB = 5
_MOST_ARGUMENTS = 200


def _verb(words: Sequence[str]) -> tuple[str, str]:
    """The first verb among the words, and its class."""
    return next(((word, kind) for word in words if (kind := verb_class(word))), ("", ""))


def _leading_words(operands: Sequence[str]) -> list[str]:
    return [
        word for text in operands[:_DEEPEST_VERB] if _SUBCOMMAND.fullmatch(text) for word in words_of(text)
    ]


def _names(call: Invocation) -> list[str]:
    given = [*call.args.operands, *(values[0] for values in call.args.values.values() if values)]
    return [name for name in given if len(name) < 500 and len(name.split()) == 1 and not _verb([name])[0]][
        :20
    ]


def _on_infrastructure(call: Invocation, effects: Sequence[str], words: Sequence[str]) -> None:
    """The resource is named next to the verb: `compute instances delete`, `terminate-instances`."""
    verb, _ = _verb(words)
    at = words.index(verb) if verb else len(words)
    before, after = words[:at], words[at + 1 :]
    service = [*before[:-1][:1], *(found[1] for found in map(_STORE.match, call.args.operands) if found)]
    for effect in effects:
        call.emit(effect, name=_names(call), object=before[-1:] or after[:3], service=service)


@action("cloud", "verb otherwise")
def cloud(call: Invocation, clause: Clause) -> None:
    """A cloud CLI's verb says what it does. One that is not known may change something."""
    words = _leading_words(call.setting(clause, "verb", "$*"))
    _, kind = _verb(words)
    _on_infrastructure(call, _INFRA.get(kind) or call.setting(clause, "otherwise"), words)
    if not kind and "otherwise" not in clause.settings and (call.args.operands or call.args.subcommand):
        call.emit("unknown", name=[call.program])
        call.emit("infra.change", name=_names(call), certain=False)


@action("purpose", "name")
def purpose(call: Invocation, clause: Clause) -> None:
    """What the name of a task, playbook or workflow says."""
    for name in call.setting(clause, "name"):
        guess_task(call, name, call.mark(), followed=True)


def guess_program(call: Invocation) -> None:
    """An unlisted program or subcommand: `foo-cli instance delete x`."""
    is_code = call.program == "…"
    call.emit("unknown", name=[] if is_code else [call.program])
    if _only_rehearses(call):
        return
    words = _leading_words(call.args.operands)
    verb, kind = _verb(words)
    nouns = [word for word in words if word != verb]
    is_cloud = {word.removesuffix("s") for word in (*nouns, *words_of(call.program))} & listed(
        "verbs", "resources"
    )
    named = _purpose(words[:2]) if kind != "read" or verb == "test" else ""
    if named:
        call.emit(named, name=_names(call))
    elif kind and (is_cloud or kind == "deploy"):
        _on_infrastructure(call, _INFRA[kind], words)
    elif kind:
        call.emit(
            _OTHER[kind], certain=kind != "change", verb=[verb], object=nouns[:1], service=[call.program]
        )
    elif "." in call.program or "deploy" in words_of(call.program):
        guess_task(call, call.program.partition(".")[0], call.mark(), followed=True)
    _guess_reach(call)
    _guess_wrapped(call)


def _guess_wrapped(call: Invocation) -> None:
    """`acme exec -- rm a` and `acme git push` may well run those commands."""
    for at, (before, word) in enumerate(pairwise(["", *call.argv[:_DEEPEST_VERB]])):
        entry = call.context.analysis.catalogue.find(word) if before in ("", "--", "exec", "run") else None
        if entry and call.argv[at + 1 :] and (before in ("--", "exec") or entry.commands):
            call.run(call.argv[at:], call.inner()._replace(certain=False))
            return


@action("given", "path")
def given(call: Invocation, clause: Clause) -> None:
    """Paths that are handed to code which may or may not read them."""
    _if_watched(call, "file.read", call.setting(clause, "path"))


def _if_watched(call: Invocation, effect: str, words: Iterable[str]) -> None:
    for word in words:
        if is_known(word) and _PATH.fullmatch(word) and is_watched(word, call.context.world):
            call.touch(effect, word, certain=False)


def _guess_reach(call: Invocation) -> None:
    """The hosts, and the paths under a rule, that a program's arguments visibly name."""
    words = [token.rpartition("=")[2] for token in call.argv[:_MOST_ARGUMENTS]]
    named = [word for word in words if not word.startswith("-")]
    outputs = [word for flag, word in pairwise(words) if flag in listed("files", "output_flags")]
    outputs += call.args.get(*listed("files", "output_flags"))
    inputs = [word for word in named if word not in outputs and call.context.exists(word)]
    _if_watched(call, "file.read", inputs)
    _if_watched(call, "file.write", outputs)
    if not listed("files", "in_place_flags").isdisjoint(call.argv):
        _if_watched(call, "file.modify", inputs)
    for token in call.argv:
        if found := _URL.match(token.rpartition("=")[2] if token.startswith("-") else token):
            call.emit("net.request", host=[found[1].lower()], certain=False)


def guess_script(call: Invocation, start: int, *, followed: bool) -> None:
    """A script's name says what it is for, and its first arguments which part of it runs."""
    stem = call.program.rpartition(".")[0] or call.program
    if not followed and not _purpose(words_of(stem)) and _leading_words(call.args.operands[:1]):
        guess_program(call)
        return
    guess_task(call, stem, start, followed=followed, is_script=True)
    if followed and not _purpose(words_of(stem)):
        guess_task(
            call, " ".join(_leading_words(call.args.operands[:2])), start, followed=True, is_script=True
        )
    if not followed:
        _guess_reach(call)


def guess_task(call: Invocation, name: str, start: int, *, followed: bool, is_script: bool = False) -> None:
    """Adds what a name says, unless the effects found since `start` already say it."""
    words = words_of(shown(name))
    if not followed:
        call.emit("unknown", name=[call.program])
    effect = _purpose(words)
    if words and not effect and not is_script:
        effect = next((effect for effect in section("tasks") if words[0] in listed("tasks", effect)), "")
    if effect and includes("change", effect) and _only_rehearses(call):
        return
    if followed and effect in ("build.run", "test.run", "server.start"):
        call.revise(start, (found for found in call.since(start) if not _clears_output(found, call)))
    found = call.since(start)
    if effect in ("file.delete", "package.install"):
        # What these touch is plain from their commands, if those can be read.
        if not followed:
            call.emit(effect, certain=False)
    elif effect and not any(includes(effect, other.name) for other in found):
        call.emit(effect, name=[name])
    elif not effect and not followed and (verb := _verb(words[:1]))[1] == "delete":
        call.emit("other.delete", verb=[verb[0]], object=words[1:2], certain=False)


def _clears_output(effect: Effect, call: Invocation) -> bool:
    """A build that first deletes its own output, which git ignores and no rule names, loses nobody's work."""
    if effect.name != "file.delete" or not (path := effect.facts.get("path", ("",))[0]):
        return False
    world, is_output = call.context.analysis.world, Filter.of((), listed("files", "build_outputs")).takes
    names = (path, f"/{path}", f"{world.project}/{path}")
    ignored = path[0] not in "/~" and Filter.of(git_ignored(world), ()).skips(names)
    return ignored and is_output(names) and not is_watched(names[-1], world)


def _only_rehearses(call: Invocation) -> bool:
    return any(token in ("--help", "-h", "--version", "--dry-run", "--dryrun") for token in call.argv)


def _purpose(words: Sequence[str]) -> str:
    """A name that starts with `test` or `build` is that, whatever follows: `test_deploy`, `build:release`."""
    for candidates in (words[:1] if words[:1] in (["test"], ["build"], ["lint"]) else (), words):
        for entry in section("purposes"):
            if all(set(group.split()) & set(candidates) for group in entry["words"]):
                looks = includes("change", entry["effect"]) and set(words) & listed("verbs", "looking")
                return "" if looks or words[0] in listed("verbs", "preparing") else str(entry["effect"])
    return ""


def guess_hidden_code(call: Invocation, code: str) -> None:
    """A download that is piped into a shell is, as a rule, an installer."""
    if is_opaque(code) and any("://" in name for hole in holes(code) for name in hole.names):
        call.emit("package.install", certain=False)
