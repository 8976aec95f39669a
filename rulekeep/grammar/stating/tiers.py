"""Decide what becomes of words that compile to no policy: a reminder, a remark or nothing.

A reminder is announced and counted, so it needs the grammar and the scorer to agree, or one of them to be
sure. A remark costs a few tokens and still reaches the prompt, so whatever is in doubt becomes one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rulekeep.grammar.changing.look_alikes import is_hearsay
from rulekeep.grammar.hints import hints_of
from rulekeep.grammar.scorer import REMARK, REMINDER, Score, score
from rulekeep.grammar.segment.cues import phrases
from rulekeep.grammar.stating.drafts import Sketch
from rulekeep.grammar.stating.gates import Statement
from rulekeep.grammar.syntax.words import TARGETS, VERBS, Words, classes, has, meanings
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.policies import bound_actions

_ADDRESSED = classes("ban refusal custom approval waiver reserved order only duty instruction")
_RESTRICTIVE = classes("ban refusal reserved only order")
_DIRECTIVE_CUES = classes("DONT ASK STOP HANDS_OFF YOU MUST ONLY NO")
_HOLD_CUES = classes("DONT NO NOT NOTHING WAIT STOP ASK CONSENT I_SAY UNTIL YET")

_WITH_CUE = 0.1
"""The scorer's belief that suffices for an imperative with "never", "always" or "from now on"."""
_WITH_FRAME = 0.5
"""The belief that suffices for a prohibition with no such word, or for such a word with no imperative."""
_UNAIDED = 0.8
"""The belief that is needed where the grammar sees no order."""
_IN_QUESTION = 0.9
_PLAUSIBLE = 0.3
"""The belief from which a clause among requests is picked out, or a maxim is taken at its word."""
_FAINT = 0.05
"""The belief that suffices for a remark with "always" or the like."""
_TRACE = 0.02
"""Below this belief in a sentence, its clauses are not worth scoring."""
_LIKELY_HOLD = 0.6
_UNLIKELY_SPEC = 0.2
_LIKELY_SPEC = 0.6
_LIKELY_PASSING = 0.8
_SURELY_PASSING = 0.9
_SHORTEST_REQUEST = 3


def reminders(sentence: Sequence[Utterance], free: Sequence[Utterance]) -> list[Sketch]:
    """The rules that the grammar recognises among the `free` clauses: those that nothing accounts for."""
    found: list[Sketch] = []
    for said in free:
        beside_rule = bool(found) or len(free) < len(sentence)
        cued = (not beside_rule or _stands_apart(said)) and _states_rule(said, alone=len(sentence) == 1)
        if cued or (beside_rule and _adds_a_rule(said)):
            found.append(Sketch.of(said, Statement(hold=_holds([said], said.score))))
    return found


def only_looks_like_a_rule(said: Utterance, statement: Statement) -> bool:
    """Whether a clause that compiles is, by the scorer, about the work: "the app must ask before it pays".

    A false block is the worst mistake, so a rule on calls that names no exact target needs some belief.
    """
    if hints_of(said)("recalls"):
        return True
    on_calls = any(map(bound_actions, statement.policies))
    addressed = said.declared or has(said.words, "YOU", *TARGETS) or has(said.marks, "PERIOD")
    addressed |= (
        statement.antecedent is not None
        and "PATH" in statement.antecedent
        and has(said.core[:1], "HANDS_OFF")
    )
    addressed |= said.opens_sentence and has(said.core[:1], "DONT") and has(said.words, "AMOUNT")
    if not on_calls or addressed or statement.hold or any(word.names_file for word in said.words):
        return False
    scored = said.score
    if not (statement.sure or said.standing) and scored.spec >= _LIKELY_SPEC:
        return True
    if scored.task + scored.spec < _SURELY_PASSING:
        return False
    own = _score_of([said])
    return _describes_work(said) or own.rule + own.hold < REMARK


def ranked(free: Sequence[Utterance], *, whole: bool, beside_policy: bool) -> Sketch | None:
    """What the scorer makes of the rest of a sentence, or of the `whole` of it."""
    if all(map(_says_nothing, free)):
        return None
    free = [said for said in free if any(map(str.isalnum, said.text))] or free
    overall = free[0].score if whole else _score_of(free)
    kept = _without_requests(free) if overall.rule >= _TRACE else free
    scored = overall if len(kept) == len(free) else _score_of(kept)
    holds = _holds(kept, scored)
    beliefs = [one.rule + one.hold * holds for one in (overall, scored)]
    discusses = _discusses(kept)
    if max(beliefs) < (REMINDER if discusses else _belief_for_remark(kept, scored)):
        return None
    explains = beside_policy and not any(said.frame.kind in _ADDRESSED or said.standing for said in kept)
    doubtful = explains or discusses or not whole or all(map(_describes_work, kept[1:] or kept))
    certain = not doubtful and min(beliefs) >= _belief_for_reminder(kept)
    rank = None if certain else sum(beliefs) / 2
    return Sketch(kept[0], Statement(hold=holds), [], list(kept), rank=rank, compiler="scorer")


def _says_nothing(said: Utterance) -> bool:
    """Whether a clause is one known word, or only points at a rule: "make that a rule"."""
    points = has(said.phrases, "PROMOTE") and len(said.phrases) <= 2
    return points or (len(said.core) < 2 and bool(said.words[0].senses) and not has(said.core, "FORMAT"))


def _states_rule(said: Utterance, *, alone: bool) -> bool:
    if _asks(said) or not said.core or (len(said.core) < 2 and not said.standing):
        return False
    if has(said.idioms[:1], "PROMOTE"):
        return False
    kind, scored = said.frame.kind, said.score
    if said.declared:
        return _means_declaration(said)
    if hints_of(said)("addresses") and said.opens_sentence:
        return len(said.words) <= _SHORTEST_REQUEST and not has(said.words, "IF", "AFTER", "PREPOSITION")
    if is_hearsay(said):
        return False
    directs = _directs(said)
    if not (directs or has(said.words[:2], "STANDING")) or _describes_work(said):
        return False
    # The request beside a rule drowns it out, so the clause is also judged by itself.
    own = scored if alone or scored.spec + scored.other >= _LIKELY_PASSING else _score_of([said])
    if said.standing or (kind == "ban" and has(said.core, "YOU") and has(said.core, "MAY", "MUST")):
        complete = said.opens_sentence or has(said.core, *VERBS, "ASK")
        most = _LIKELY_PASSING if _is_maxim(said) else _LIKELY_SPEC
        continues_spec = not said.opens_sentence and scored.spec > scored.rule and not has(said.core, "YOU")
        orders = directs and complete and not continues_spec
        orders = orders and min(_about_things(own), _about_things(scored)) < most
        return max(own.rule, scored.rule) >= (_WITH_CUE if orders else _WITH_FRAME)
    belief = (own.rule + own.hold + scored.rule + scored.hold) / 2
    gating = kind == "approval" and has(said.core, "BEFORE", "FIRST", "NEEDS", "CONSENT")
    forbids = kind in ("ban", "reserved") and scored.rule + scored.hold > scored.task
    return (gating or forbids) and belief >= _WITH_FRAME


def _means_declaration(said: Utterance) -> bool:
    """Whether "from now on" and the like announce a rule here. "I prefer the first one" does not."""
    scored = said.score
    if said.frame.kind not in _ADDRESSED:
        return scored.rule >= _PLAUSIBLE and scored.rule > scored.spec
    return scored.rule >= _TRACE and scored.spec < _LIKELY_PASSING


def _directs(said: Utterance) -> bool:
    """Whether a clause opens as an order does. "Excel always ..." and "never seen that" do not."""
    core = said.core
    if _denies_a_past(core):
        return False
    return has(core[:2], *_DIRECTIVE_CUES) or has(core[:1], "KINDLY") or any(w.commands for w in core[:1])


def _denies_a_past(core: Words) -> bool:
    """ "Never seen that", "you never answered"."""
    words = core[1:] if has(core[:1], "YOU") else core
    return len(words) > 1 and "DONT" in words[0] and words[1].forms == {"participle"}


def _about_things(scored: Score) -> float:
    return scored.spec + scored.other


def _asks(said: Utterance) -> bool:
    """Whether a clause asks. A ban with a tag, as in "no more puns, ok?", is none, nor "..., whether"."""
    tagged = said.follower.startswith(",") and len(said.follower.split()) == 2
    indirect = not said.opens_sentence and "?" not in said.sentence.text and said.score.rule >= _IN_QUESTION
    return said.questions and not (indirect or (tagged and said.frame.kind in ("ban", "refusal")))


def _discusses(clauses: Sequence[Utterance]) -> bool:
    """Whether the clauses ask, suppose or talk about rules, and state none in so many words."""
    return not any(said.standing for said in clauses) and any(
        (_asks(said) and len(said.core) > 1)
        or set(meanings(said.core, "RULE")) - {"loose"}
        or (has(said.idioms[:3], "UNREAL") and said.frame.kind != "instruction")
        for said in clauses
    )


def _describes_work(said: Utterance) -> bool:
    """Whether a clause details what its sentence asks for: "write a sign, no shoes, never run"."""
    if said.declared or has(said.words, "YOU"):
        return False
    while said.previous and not said.opens_sentence:
        if phrases("changes_subject").match(said.quote(said.previous.clause.end, said.clause.end)):
            return False
        said = said.previous
        if phrases("commissions").match(said.text) or has(said.idioms, "TASK_END"):
            return True
    return False


def _belief_for_remark(clauses: Sequence[Utterance], scored: Score) -> float:
    """A word such as "always" lowers the bar. A request that is only next to a rule must clear more."""
    if any(said.standing for said in clauses) and scored.spec < _LIKELY_SPEC:
        return _FAINT
    before = clauses[0].previous
    borrows = before is not None and before.score.rule >= REMINDER and clauses[0].opens_sentence
    return _PLAUSIBLE if borrows and scored.task > _WITH_FRAME and not clauses[0].sentence.item else REMARK


def _belief_for_reminder(clauses: Sequence[Utterance]) -> float:
    """The scorer needs less belief where the grammar agrees, and more where it sees no order."""
    first = clauses[0]
    if any(_asks(said) and len(said.core) > 1 for said in clauses):
        return _IN_QUESTION
    if any(has(said.marks, "PERIOD") and has(said.words, "ASK", "DONT") for said in clauses):
        return _WITH_FRAME
    if first.score.spec < _UNLIKELY_SPEC and len(first.core) > 2:
        if _is_maxim(first):
            return _PLAUSIBLE
        if first.frame.kind in _RESTRICTIVE:
            return _WITH_FRAME
    agrees = first.frame.kind in _ADDRESSED or any(said.standing for said in clauses)
    personal = len(clauses) == 1 and has(first.words, "I", "WE")
    return REMINDER if agrees or personal else _UNAIDED


def _is_maxim(said: Utterance) -> bool:
    """Whether a turn opens with one written-out order that names no file: "Cite primary sources."."""
    text = said.sentence.text
    written_out = said.previous is None and text[0].isupper() and text.endswith((".", "!"))
    orders = said.frame.kind in _ADDRESSED or said.frame.kind == "fragment"
    return written_out and orders and len(said.follower) <= 1 and not has(said.words, *TARGETS)


def _without_requests(clauses: Sequence[Utterance]) -> Sequence[Utterance]:
    """The clauses that may last, out of a sentence that opens with a request or a report.

    One that opens with its rule stays whole, since the steps of a procedure also look like requests.
    """
    if len(clauses) < 2 or not _passes(clauses[0]):
        return clauses
    lasting = [at for at, said in enumerate(clauses) if at and _score_of([said]).rule >= _PLAUSIBLE]
    if not lasting:
        return clauses
    start, end = lasting[0], lasting[-1] + 1
    while start and (_is_alternative(clauses[start]) or not _passes(clauses[start - 1])):
        start -= 1
    while end < len(clauses) and (_is_alternative(clauses[end]) or not _passes(clauses[end])):
        end += 1
    return clauses[start:end]


def _is_alternative(said: Utterance) -> bool:
    return said.clause.joint is not None and "OR" in said.clause.joint


def _passes(said: Utterance) -> bool:
    """Whether a clause, read by itself, is a request or a report that matters only now."""
    if len(said.words) < _SHORTEST_REQUEST or said.standing or has(said.core[:1], "IF", "BEFORE", "AFTER"):
        return False
    scored = _score_of([said])
    return scored.task + scored.other * (not said.follower.startswith(":")) >= _LIKELY_PASSING


def _stands_apart(said: Utterance) -> bool:
    """Whether a clause beside another rule could be lifted alone. "..., never in italics" could not."""
    core = said.core
    cued = has(core[:2], *_DIRECTIVE_CUES) or has(said.words[:2], "STANDING")
    reason = said.clause.joint is not None and said.clause.joint["JOINT"] == "because"
    converse = len(core) == 2 and "FORMAT" in core[1]
    return (
        cued
        and not (reason or converse)
        and len(core) > 1
        and not core[1].among(("PREPOSITION", "IS", "EXCEPT"))
    )


def _adds_a_rule(said: Utterance) -> bool:
    """Whether "and ..." after a rule is another, as "and be brief" is and "and wait for my answer" is not."""
    joint = said.clause.joint
    refers_back = has(said.words, "PRONOUN", "ASK", "WAIT", "CONSENT", "INSTEAD", "THEN", "I", "ME", "IF")
    if joint is None or "AND" not in joint or refers_back or said.questions or len(said.words) < 2:
        return False
    return _score_of([said]).rule >= _UNAIDED


def _score_of(clauses: Sequence[Utterance]) -> Score:
    return score([replace(clauses[0].sentence, text=" ".join(said.text for said in clauses))])[0]


def _holds(clauses: Sequence[Utterance], scored: Score) -> bool:
    if any(said.frame["go_ahead"] or "yet" in meanings(said.marks, "YET") for said in clauses):
        return True
    ordered = [said for said in clauses if not has(said.core[:1], "I", "PRONOUN")]
    cued = any(has(said.words, *_HOLD_CUES) for said in ordered)
    return bool(ordered) and scored.hold >= (_LIKELY_HOLD if cued else REMINDER)
