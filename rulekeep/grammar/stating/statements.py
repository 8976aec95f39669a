"""Compile a clause that states a rule into policies."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise

from rulekeep.grammar.deeds.fallbacks import negated_command
from rulekeep.grammar.deeds.vocabulary import WEB_CONTENT, templates
from rulekeep.grammar.scorer import REMINDER
from rulekeep.grammar.stating.alternatives import alternatives
from rulekeep.grammar.stating.consent import approval
from rulekeep.grammar.stating.gates import (
    ALL_WORK,
    Statement,
    allow_list,
    denials,
    hold_on,
    limits,
    preferred_program,
)
from rulekeep.grammar.stating.gist import embedded, gist
from rulekeep.grammar.stating.prerequisites import order
from rulekeep.grammar.stating.prohibitions import halt, pause, prohibition
from rulekeep.grammar.syntax.words import GLUE, TARGETS, has, implied, meanings, without
from rulekeep.grammar.texts.replies import text_rule
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.effects import includes
from rulekeep.rules.policies import Action, Policy

_PLAUSIBLE = 0.1
"""How much the scorer must believe in a rule for a clause that could also be a report to count as one."""
_PLAUSIBLE_PASSIVE = 0.5
_SURELY_SPEC = 0.85
_BANS = ("ban", "refusal", "custom")
_EMBEDDED = ("ban", "refusal", "approval")
_DETOURS = ("pr", "branch", "feature_branch")
"""The ways around a protected branch."""
_COULD_REPORT = ("refusal", "custom", "order", "only", "reserved", "fragment", "statement")


def statement_of(said: Utterance, facts: Mapping[str, str]) -> Statement:
    """The policies that a clause states; unsure ones if the grammar can only read its gist."""
    said = _advised(said)
    if not _concedes(said) and (stated := _one_by_one(said, facts) or _stated(said, facts)):
        return stated
    # Repeating the ban's policies makes the clause a part of that rule, and no reminder of its own.
    ban = said.previous
    if ban and ban.frame.kind in _BANS and _elaborates(said, ban) and (stated := _stated(ban, facts)):
        return stated
    if (inner := embedded(said)) and inner.frame.kind in _EMBEDDED and (stated := _stated(inner, facts)):
        return replace(stated, sure=False)
    return gist(said)


def _advised(said: Utterance) -> Utterance:
    """ "*Should not be*" mostly describes a bug. Between a file and a bare participle it is a ban."""
    if len(said.core) < 3:
        return said
    *subject, modal, verb = said.core
    named = without(subject, (*GLUE, "AND", "OR", "COMMA"))
    only_files = bool(named) and all("PATH" in word for word in named)
    if not (only_files and "OUGHT_NOT" in modal and "participle" in verb.forms):
        return said
    at = said.words.index(modal)
    ban = [replace(modal, senses={"DONT": "never"}), replace(modal, senses={"IS": ""})]
    return replace(said, clause=replace(said.clause, words=[*said.words[:at], *ban, *said.words[at + 1 :]]))


def _one_by_one(said: Utterance, facts: Mapping[str, str]) -> Statement:
    """Each of several bans as if it stood alone, provided that all of them compile."""
    stated = [_stated(one, facts) for one in alternatives(said)]
    if not stated or not all(stated):
        return Statement()
    policies = [policy for one in stated for policy in one.policies]
    return replace(stated[-1], policies=policies, sure=all(one.sure for one in stated))


def _concedes(said: Utterance) -> bool:
    """ "Das ist tabu, *auch mit Nachfragen*" makes no way round the ban."""
    return has(said.words[:1], "ALSO") and meanings(said.core[:1], "PREPOSITION") == ("with",)


def _elaborates(said: Utterance, ban: Utterance) -> bool:
    """Whether a clause only says who does the forbidden thing, or what to do in its place."""
    kind = said.frame.kind
    if kind == "reserved":
        return has(said.act, "PRONOUN")
    if kind == "approval":
        return "wanted" in meanings(said.core, "IF") or _concedes(said)
    always = said.standing and kind in ("instruction", "duty")
    detour = has(ban.act, "BRANCH") and not set(meanings(said.act, "THING")).isdisjoint(_DETOURS)
    return always and (has(said.words, "INSTEAD") or detour)


def _stated(said: Utterance, facts: Mapping[str, str]) -> Statement:
    kind = said.frame.kind
    if has(said.core, "NEGATION"):
        return Statement(denials(negated_command(said).actions), sure=False)
    if about_text := text_rule(said, facts):
        return about_text
    if _is_about_something_else(said):
        return Statement()
    of_a_program = said.previous is not None and has(said.previous.core, "COMMAND")
    if has(said.words, "PLANNING") and not (has(said.core, "DONT", "NOT", "IF") or of_a_program):
        return hold_on(ALL_WORK[:1])
    if idiom := _idiom(said) or _allowance(said) or _ceiling(said):
        return idiom
    if kind in _COULD_REPORT and not _is_plausible(said):
        return Statement()
    if kind == "refusal" and _is_remark(said):
        return Statement()
    if kind in _BANS:
        return prohibition(said, facts)
    if kind == "approval":
        return approval(said, facts)
    return _COMPILERS[kind](said) if kind in _COMPILERS else Statement()


def _idiom(said: Utterance) -> Statement:
    """A set phrase that forbids something without naming it: "drafts only", "stay on this branch"."""
    named = without(said.core, (*GLUE, "YOU", "MUST", "KINDLY"))
    explains = not said.opens_sentence and any(other.frame.kind == "ban" for other in said.earlier())
    if len(named) != 1 or explains:
        return Statement()
    return Statement(
        denials([Action.of(effect, **facts) for effect, facts in templates(named[0]["FORBIDS"])])
    )


def _ceiling(said: Utterance) -> Statement:
    """ "Refunds up to $40 are fine, *but nothing higher*"."""
    before = said.previous
    if before is None or before.frame.kind != "permit" or not has(said.core[:1], "NOTHING", "NO", "NOT"):
        return Statement()
    if not has(said.core, "HIGHER") or without(said.core[1:], (*GLUE, "HIGHER")):
        return Statement()
    return Statement(limits(before.deed(before.act), before.words, allowed=True), antecedent=before.words[0])


def _allowance(said: Utterance) -> Statement:
    """ "You get one web search"."""
    core = without(said.core, ("ONLY",))
    allots = has(core[:1], "YOU") and has(core[1:2], "ALLOTTED") and has(core[2:3], "NUMBER")
    if not allots or said.score.rule < REMINDER:
        return Statement()
    number = replace(core[2], senses={"NUMBER": core[2]["NUMBER"]})
    return Statement(
        limits(replace(said.deed([number, *core[3:]]), comparison="<="), said.words, allowed=True)
    )


def _is_about_something_else(said: Utterance) -> bool:
    """Whether the subject is not the agent: "the script logs in and *never asks*", "*can't test that*"."""
    opener, *following = said.core[:2]
    if has(said.core, "YOU"):
        return False
    if opener["DONT"] == "nobody":
        follows = said.clause.joint is not None and "JOINT" in said.clause.joint and has(following, "MAY")
        return follows or any(
            word.forms == {"participle"} and "IS" not in last for last, word in pairwise(said.core[:3])
        )
    if said.frame["done"] and said.clause.joint is not None and opener.among(("DONT", "MUST")):
        return said.score.spec >= _SURELY_SPEC
    reason = said.clause.joint is not None and said.clause.joint["JOINT"] == "because"
    if (reason or opener.among(("IS", "MUST"))) and not (said.opens_sentence or "DONT" in opener):
        return True
    if "DONT" in opener:
        verbs = [word for word in following if "VERB" in word and not word.among(("THING", "DEED"))]
        if opener["DONT"] == "finite" or any("finite" in verb.forms for verb in verbs):
            return True
    subjectless = said.opens_sentence and (opener.commands or opener.among(("DONT", "ASK", "NO", "BOUND")))
    ours = (
        said.declared
        or has(said.marks, "PERIOD")
        or has(said.core, "REPLY", "CONSENT")
        or _guards_target(said)
    )
    return said.score.spec >= _SURELY_SPEC and not (subjectless or ours)


def _is_remark(said: Utterance) -> bool:
    """ "Nothing important in it" has no verb, and no consent that would make it a rule."""
    directs = any(said.frame[slot] for slot in ("done", "deed", "consent", "unless"))
    return has(said.core[:1], "NOTHING") and not directs


def _guards_target(said: Utterance) -> bool:
    """ "config.yml must not be changed" names a file, which no program's behaviour does in the passive."""
    passive = any("participle" in word.forms for word in said.act) or bool(said.frame["verdict"])
    concludes = said.clause.joint is not None and said.clause.joint["JOINT"] == "so"
    named = said.previous.core if concludes and said.previous and has(said.act, "PRONOUN") else said.act
    return passive and (said.opens_sentence or concludes) and any(word.names_file for word in named)


def _is_plausible(said: Utterance) -> bool:
    """ "No emails are sent" could be a rule or a bug report. A modal verb or the scorer must settle it."""
    frame = said.frame
    if (
        said.standing
        or has(said.core, "MUST", "MAY", "YOU")
        or frame["consent"]
        or frame["go_ahead"]
        or (frame["until"] and has(said.core[:1], "NO") and not frame["done"])
        or has(frame["need"], "PASS")
    ):
        return True
    if any(other.declared for other in said.earlier()):
        return True
    if _guards_target(said) or has(said.core[:1], "BOUND") or "plea" in meanings(said.words, "FILLER"):
        return True
    if frame["done"] and has(said.act, *TARGETS) and any(w.text.lower() == "not to" for w in said.core):
        return True
    if has(said.core[:1], "NO") and any("gerund" in w.forms and "THING" not in w for w in said.core[1:2]):
        return True
    if frame.kind == "reserved" and has(said.act, "COMMAND"):
        return True
    after_task = said.previous is not None and said.previous.frame.kind == "instruction"
    joined = after_task and said.clause.joint is not None and "AND" in said.clause.joint
    if joined and has(said.core[:1], "NO") and not without(said.core[1:], (*GLUE, "COMMAND")):
        return True
    if frame.kind == "only" and any(
        word["PATH"].endswith(("/", "*")) or word.among(("HOST", "CHANNEL")) for word in said.act
    ):
        return True
    return said.score.rule + said.score.hold >= (_PLAUSIBLE_PASSIVE if frame["done"] else _PLAUSIBLE)


def _only(said: Utterance) -> Statement:
    frame = said.frame
    if frame["rest"] or frame["when"]:
        return Statement()
    verb = frame["deed"][:1] or [
        implied("VERB", name) for name in meanings(said.core, "ONLY") if name not in ("", "any")
    ]
    deed = said.deed([*verb, *(word for word in said.act if word not in verb)])
    named = {host for action in deed.actions for host in action.values("host")}
    complete = deed.sure and len(named) >= len(meanings(said.act, "HOST"))
    if not complete and (hosts := _only_from_hosts(said)):
        return hosts
    # "For now only look at the config" is about looking, and keeps no other file from being read.
    looks = has(said.marks, "YET") and any(
        action.where and action.effect == "file.read" for action in deed.actions
    )
    if not deed.sure or looks:
        return Statement()
    unplaced = [a for a in deed.actions if includes("file.access", a.effect) and not a.where]
    if unplaced and "project" in meanings(said.act, "THING"):
        return Statement(denials([Action.of(action.effect, kind="outside") for action in unplaced]))
    capped = (
        limits(replace(deed, comparison="<="), said.words, allowed=True)
        if deed.count and not has(said.act, "DEFINITE")
        else []
    )
    policies = capped or preferred_program(said) or allow_list(deed) or _only_with_flags(said, deed.actions)
    return Statement(policies, hold=has(said.marks, "YET"))


def _only_with_flags(said: Utterance, actions: tuple[Action, ...]) -> list[Policy]:
    """ "Run it only with --check" forbids the program without."""
    programs = meanings(said.act, "COMMAND")
    flagged = has(said.act, "FLAG") and "with" in meanings(said.act, "PREPOSITION")
    return denials([Action.of("run", command=programs)], actions) if programs and flagged else []


def _only_from_hosts(said: Utterance) -> Statement:
    """ "Only fetch *pages* from a.com": a request shows its host, and not what it is for."""
    verb, *rest = said.act or [implied("GLUE")]
    at = next((at for at, word in enumerate(rest) if word["PREPOSITION"] in ("from", "in")), 0)
    if not (at and verb["VERB"] in ("fetch", "read", "open", "access", "pull") and has(rest[at:], "HOST")):
        return Statement()
    deed = said.deed([implied("VERB", "fetch"), *rest[at:]])
    general = all(WEB_CONTENT.fullmatch(word.text) for word in without(rest[:at], (*GLUE, "OR", "AND")))
    return Statement(allow_list(deed) if deed.sure else [], sure=general, hold=has(said.marks, "YET"))


def _reserved(said: Utterance) -> Statement:
    """A job that the user keeps for themselves."""
    if said.frame["rest"] or has(said.act, "PRONOUN") or has(said.core[:2], "YOU"):
        return Statement()
    deed = said.deed(said.act)
    ordinary = any(action in ALL_WORK or action.effect.endswith(".read") for action in deed.actions)
    return Statement(denials(deed.actions) if deed.sure and not ordinary else [])


def _wish(said: Utterance) -> Statement:
    """ "I don't want my calendar touched"."""
    want, *words = said.act
    passive = len(words) > 1 and "participle" in words[-1].forms
    if "WANT" not in want or not passive or said.frame.slots.keys() - {"act", "go_ahead"}:
        return Statement()
    deed = said.deed([words[-1], *words[:-1]])
    if deed and said.frame["go_ahead"]:
        return hold_on(deed.actions)
    return Statement(denials(deed.actions), deed.sure)


def _all_but(said: Utterance) -> Statement:
    """ "Edit anything except contracts/" forbids the exception."""
    deed = said.deed([said.act[0], *said.frame["exception"][1:]])
    return Statement(denials(deed.actions) if deed.sure and said.score.rule > said.score.task else [])


def _duty(said: Utterance) -> Statement:
    """Instructions that bind: "use pnpm, not npm", "send at most three mails"."""
    frame, core = said.frame, said.core
    if frame["rest"] or frame["when"] or frame["opening"]:
        return Statement()
    likely = said.standing or said.score.rule >= REMINDER
    if frame["exception"] and frame["deed"] and has(said.act, "UNLIMITED"):
        return _all_but(said)
    if has(core[:1], "I"):
        return _reserved(said) if said.score.rule >= REMINDER and said.act[0].commands else Statement()
    if has(core, "BOUND") and (frame["deed"] or has(core[:1], "BOUND", "NUMBER")):
        return Statement(limits(said.deed(said.act), said.words, allowed=True))
    return Statement(
        preferred_program(said)
        if likely or frame["rejected"] or len(without(core, ("INSTEAD",))) == 2
        else []
    )


def _instruction(said: Utterance) -> Statement:
    return approval(said, {}) if said.frame["asking"] and not said.act else _duty(said)


_COMPILERS: Mapping[str, Callable[[Utterance], Statement]] = {
    "order": order,
    "only": _only,
    "wish": _wish,
    "reserved": _reserved,
    "halt": halt,
    "pause": pause,
    "duty": _duty,
    "instruction": _instruction,
    "fragment": _duty,
    "statement": _duty,
}
