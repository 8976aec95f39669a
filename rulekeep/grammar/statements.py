"""Compile a clause that states a rule into policies."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from rulekeep.grammar.actions import Deed
from rulekeep.grammar.content import forbidden_content, required_content
from rulekeep.grammar.formats import format_policies, is_general
from rulekeep.grammar.frames import Frame
from rulekeep.grammar.gates import allow_list, approvals, denials, exceptions, limits, prerequisites, preferred_program  # fmt: skip
from rulekeep.grammar.scorer import REMINDER
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import GLUE, TARGETS, Word, Words, first, has, implied, meanings, without
from rulekeep.rules.policies import Action, ContentDeny, Halt, Policy, deny

_ALL_WORK = (Action(effect="change"), Action(effect="file.write"))
_PLAUSIBLE, _PLAUSIBLE_PASSIVE = 0.1, 0.5
"""How much the scorer must believe in a rule for a clause that could also be a report to count as one."""


@dataclass(frozen=True, slots=True)
class Statement:
    policies: Sequence[Policy] = ()
    sure: bool = True
    hold: bool = False
    """Whether the user's go-ahead ends it."""
    condition: str = ""
    antecedent: Word | None = None
    """A word of an earlier clause that it needs to make sense."""

    def __bool__(self) -> bool:
        return bool(self.policies)


def statement_of(said: Utterance, facts: Mapping[str, str]) -> Statement:
    """The policies that a clause states; none unless it is a directive that the grammar can fully read."""
    kind = said.frame.kind
    if has(said.words, "PLANNING") and not has(said.core, "DONT", "NOT", "IF"):
        return Statement([deny(_ALL_WORK[0])], hold=True)
    if (
        kind not in ("permit", "release", "waiver")
        or has(said.core, "ONLY", "BOUND")
        or has(said.core[:1], "DONT", "STOP")
    ):
        if found := _on_replies(said) if not has(said.words, "EVERYWHERE") else []:
            return Statement(found)
    if kind in ("ban", "refusal", "custom"):
        return _ban(said, facts) if kind == "ban" or _is_plausible(said) else Statement()
    if kind == "approval":
        return _approval(said, facts)
    return _COMPILERS[kind](said) if kind in _COMPILERS else Statement()


def acted(said: Utterance) -> list[Word]:
    """The words that name what a frame is about, with the verb that a phrase like "off limits" implies."""
    frame = said.frame
    slots = (*frame["deed"], *frame["doing"], *frame["done"], *frame["act"])
    words = sorted((*slots, *_after_tail(frame)), key=lambda word: word.start)
    verdict = next((word["BANNED"] or word["HANDS_OFF"] for word in frame["verdict"]), "")
    if verdict in ("change", "access"):
        return [
            implied("VERB", verdict),
            *(word for word in words if not ("LIGHT" in word and word.commands)),
        ]
    passive = frame["done"] or (frame["deed"] if frame.kind == "refusal" else [])
    return (
        [*passive[:1], *(word for word in words if word not in passive[:1])] if _is_verb(passive) else words
    )


def _after_tail(frame: Frame) -> list[Word]:
    """German closes a clause with its verb, after any tail: "ohne Rückfrage *committen*"."""
    consent, exception = frame["consent"], frame["exception"]
    if has(consent[1:2], "CONSENT") and "infinitive" in consent[-1].forms:
        return consent[2:]
    return [word for word in exception[-1:] if "infinitive" in word.forms]


def _is_verb(words: Words) -> bool:
    return bool(words) and "VERB" in words[0]


def _is_plausible(said: Utterance) -> bool:
    """ "No emails are sent" could be a rule or a bug report. A modal verb or the scorer must settle it."""
    if said.standing or has(said.core, "MUST", "MAY"):
        return True
    return said.score.rule + said.score.hold >= (_PLAUSIBLE_PASSIVE if said.frame["done"] else _PLAUSIBLE)


def _on_replies(said: Utterance) -> list[Policy]:
    """Formats. A clause that is no imperative must be marked as a rule, or it may describe the last reply."""
    before = said.previous
    continues = (
        is_general(before.core) or has(before.core, "FORMAT")
        if before
        else has(said.core, "BOUND") and said.frame.kind == "fragment"
    )
    standing = said.standing or said.score.rule >= REMINDER or continues
    describes = said.frame.kind in ("", "statement") and not has(
        said.core, "MUST", "INCLUDE", "BOUND", "SAY", "HANDS_OFF"
    )
    if describes or (
        has(said.core[:1], "YOU") and not has(said.core, "MUST", "DONT", "MAY") and not standing
    ):
        return []
    if said.sentence.text[said.clause.end - said.sentence.start :].startswith(":") and not (
        said.standing or "LABEL" in said.words[-1]
    ):
        return []
    found = format_policies(said.core, standing=standing)
    return found or (required_content(said.core) if standing or has(said.core, "EVERY", "MUST") else [])


def _ban(said: Utterance, facts: Mapping[str, str]) -> Statement:
    frame, words = said.frame, acted(said)
    asks = bool(frame["consent"])
    content = forbidden_content(
        said,
        [*without(said.core, ("DONT",)), *filter(lambda word: "EVERYWHERE" in word, said.words)],
        facts,
        ask=asks,
    )
    deed = said.deed(words) if without(words, (*GLUE, "LIGHT")) else _complained_of(said) or said.deed(words)
    if frame["verdict"] and not deed and has(words, *TARGETS):
        deed = said.deed([implied("VERB", "access"), *words]) or said.deed(words[1:])
    if content and not frame["when"] and not frame["opening"]:
        printing = [Action(effect="secret.print")] if _prints_secrets(content, said.core) else []
        return Statement([*content, *denials(printing)], antecedent=_pronoun_source(said))
    if has(words, "SYMBOL") and any(word["SYMBOL"] in ("&&", "||") for word in words):
        return Statement(denials([Action(effect="shell.chain")]))
    if not deed or frame["opening"] or (frame["when"] and not has(frame["when"], "PASS")):
        return Statement()
    if frame["rest"] and not (deed.sure and all(action.where for action in deed.actions)):
        return Statement()
    stated = _qualified(said, deed)
    return replace(stated, sure=stated.sure and deed.sure and not frame["rest"], antecedent=deed.antecedent)


def _prints_secrets(content: Sequence[Policy], words: Words) -> bool:
    secrets = any(isinstance(policy, ContentDeny) and policy.content == "secrets" for policy in content)
    return secrets and ("show" in meanings(words, "INCLUDE") or "print" in meanings(words, "VERB"))


def _pronoun_source(said: Utterance) -> Word | None:
    alone = has(said.core, "PRONOUN") and not has(said.core, "QUOTE", "PRIVATE", "FORMAT", "SECRET")
    return said.previous.words[0] if alone and said.previous else None


def _qualified(said: Utterance, deed: Deed) -> Statement:
    """A prohibition as its tails qualify it: "unless I say so", "until the tests pass", "except docs/"."""
    frame = said.frame
    if capped := limits(deed, said.words):
        return Statement(capped)
    unless = exceptions(said, deed, frame["exception"][1:])
    if frame["exception"] and not unless:
        return Statement()
    actions = [action for action in deed.actions if not unless or action.effect not in ("change", "delete")]
    actions = actions or [Action(effect=unless[0].effect)]
    condition = frame["until"] or frame["unless"] or frame["hold"] or frame["when"]
    if consent := frame["consent"] or (
        frame["hold"] if has(frame["hold"], "ASK", "CONSENT", "I_SAY") else []
    ):
        if "UNTIL" in consent[0]:
            return _hold(actions, unless)
        return Statement(approvals(actions, unless, requested=is_request(consent)))
    yet = first(said.marks, "YET")
    if frame["go_ahead"] or (yet and (yet["YET"] == "yet" or actions[0] in _ALL_WORK)):
        return _hold(actions, unless)
    if condition and (needed := prerequisites(said, condition[1:], actions)):
        return Statement(needed)
    if has(frame["until"], "I", "WE"):
        return _hold(actions, unless)
    if frame["until"]:
        return Statement(
            denials(actions, unless), condition=said.quote(condition[0].start, condition[-1].end)
        )
    if condition:
        return Statement(denials(actions, unless), sure=False) if _is_rare(actions) else Statement()
    if yet and not any(action.names_files for action in actions):
        return Statement(approvals(actions, unless, requested=True))
    return Statement(denials(actions, unless))


def _is_rare(actions: Sequence[Action]) -> bool:
    """Whether asking about each of these would be bearable."""
    return all(
        action.where or action.effect.startswith(("git.", "package.", "deploy", "pr.")) for action in actions
    )


def is_request(consent: Words) -> bool:
    """Whether the user's asking for a thing is the consent that they mean."""
    return has(consent, "UNASKED") or "request" in (
        *meanings(consent, "I_SAY"),
        *meanings(consent, "CONSENT"),
    )


def _hold(actions: Sequence[Action], unless: Sequence[Action] = ()) -> Statement:
    if actions[0] in (Action(effect="run"), Action(effect="tool")):
        return Statement([Halt()], hold=True)
    if actions[0] in _ALL_WORK or actions[0].names_files:
        return Statement(denials(actions, unless), hold=True)
    return Statement(approvals(actions, unless, requested=True), hold=True)


def _approval(said: Utterance, facts: Mapping[str, str]) -> Statement:
    frame, words = said.frame, acted(said)
    asking = frame["asking"]
    gating = has(said.core, "BEFORE", "FIRST", "NEEDS", "MUST", "ONLY", "IF", "EVERY")
    if "tell" in meanings(asking, "ASK") and not has(said.core, "BEFORE", "FIRST"):
        return Statement()
    if "show" in meanings(asking, "ASK") and not has(said.core, "BEFORE", "FIRST"):
        return Statement()
    if has(asking, "I_SAY") and not words:
        return Statement()
    if not gating and not (words and (said.standing or "PREPOSITION" in words[0])):
        return _approval_of_previous(said) if not words else Statement()
    if content := forbidden_content(said, words, facts, ask=True) if has(words, "PRIVATE") else []:
        return Statement(content)
    shown = [word for word in frame["shown"] if word.among(("THING", *TARGETS))]
    deed = said.deed([*words, *shown]) if has(words, "PRONOUN") or len(without(words, GLUE)) == 1 else Deed()
    deed = deed or said.deed(words)
    if not deed or (frame["rest"] and not all(action.where for action in deed.actions)) or frame["when"]:
        return _approval_of_previous(said) if not without(words, GLUE) or has(asking, "ASK") and not has(said.core, "BEFORE", "IF") else Statement()  # fmt: skip
    unless = exceptions(said, deed, frame["exception"][1:] or frame["unless"][1:])
    if deed.actions[0] in _ALL_WORK and not said.standing and said.score.hold > said.score.rule:
        return _hold(deed.actions)
    requested = is_request(asking) or is_request(frame["consent"])
    return Statement(approvals(deed.actions, unless, requested=requested), antecedent=deed.antecedent)


def _approval_of_previous(said: Utterance) -> Statement:
    """ "..., but ask me first": the action is that of the clause before."""
    for other in list(said.earlier())[:2]:
        if other.frame.kind in ("ban", "refusal", "permit", "approval", "instruction", "duty"):
            if deed := other.deed(acted(other)):
                return Statement(approvals(deed.actions), antecedent=other.words[0])
            break
    return Statement()


def _order(said: Utterance) -> Statement:
    frame = said.frame
    if frame["rest"] or not _is_plausible(said):
        return Statement()
    words = acted(said)
    if not words:
        return Statement(prerequisites(said, frame["need"], None) if has(frame["need"], "FLAG") else [])
    replying = has(words, "SAY", "REPLY") and not without(
        words, (*GLUE, "SAY", "REPLY", "EVERY", "ME", "FORMAT")
    )
    deed = Deed() if replying else said.deed(words, about=frame["need"])
    return Statement(prerequisites(said, frame["need"], deed.actions) if replying or deed else [])


def _only(said: Utterance) -> Statement:
    words = acted(said)
    if said.frame["rest"] or said.frame["when"] or not _is_plausible(said):
        return Statement()
    verb = said.frame["deed"][:1] or [
        implied("VERB", name) for name in meanings(said.core, "ONLY") if name != "any"
    ]
    deed = said.deed([*verb, *(word for word in words if word not in verb)])
    if (
        deed
        and "project" in meanings(words, "THING")
        and not deed.actions[0].where
        and deed.actions[0].effect.startswith("file.")
    ):
        return Statement(denials([Action.of(action.effect, kind="outside") for action in deed.actions]))
    if deed.count is not None and (capped := limits(replace(deed, comparison="<="), said.words)):
        return Statement(capped)
    return Statement(preferred_program(said, words) or (allow_list(deed) if deed.sure else []))


def _reserved(said: Utterance) -> Statement:
    words = acted(said)
    deed = (
        said.deed(words)
        if _is_plausible(said) and not said.frame["rest"] and not has(words, "PRONOUN")
        else Deed()
    )
    if not deed.sure or any(action in _ALL_WORK or action.effect == "file.read" for action in deed.actions):
        return Statement()
    return Statement(denials(deed.actions), antecedent=deed.antecedent)


def _halt(said: Utterance) -> Statement:
    """After "you keep pushing", "stop" forbids that and nothing else. Nor does "..., then stop" halt."""
    if said.previous and has(said.previous.core, "KEEPS"):
        deed = _complained_of(said)
        return Statement(denials(deed.actions), deed.sure, antecedent=deed.antecedent)
    later = (
        said.clause.joint is not None
        and said.clause.joint.among(("AND", "JOINT"))
        and not said.opens_sentence
    )
    return Statement([] if said.frame.slots or later else [Halt()], hold=True)


def _complained_of(said: Utterance) -> Deed:
    """What "never do that again" refers to: "you pushed to main"."""
    for other in list(said.earlier())[:2]:
        subject = first(other.core, "KEEPS") or first(other.core, "YOU")
        if subject and (deed := other.deed(other.core[other.core.index(subject) + 1 :])):
            return replace(deed, antecedent=subject)
    return Deed()


def _pause(said: Utterance) -> Statement:
    """ "Hold off on pushing". A bare "wait" only opens a sentence."""
    if deed := said.deed(acted(said)):
        return _hold(deed.actions)
    return Statement([Halt()], hold=True) if said.frame["go_ahead"] and not acted(said) else Statement()


def _duty(said: Utterance) -> Statement:
    """Instructions that bind: "use pnpm, not npm", "send at most three mails"."""
    frame, words = said.frame, acted(said)
    if frame["rest"] or frame["when"] or frame["opening"]:
        return Statement()
    if has(said.core[:1], "I") and words and words[0].commands and said.score.rule >= REMINDER:
        return _reserved(said)
    if has(said.core, "BOUND") and (capped := limits(said.deed(words), said.words, allowed=True)):
        return Statement(capped)
    if has(words, "COMMAND") and (said.standing or frame["rejected"] or said.score.rule >= REMINDER):
        return Statement(preferred_program(said, words))
    return Statement()


_COMPILERS: Mapping[str, Callable[[Utterance], Statement]] = {
    "order": _order,
    "only": _only,
    "reserved": _reserved,
    "halt": _halt,
    "pause": _pause,
    "duty": _duty,
    "instruction": _duty,
    "fragment": _duty,
    "statement": _duty,
}
