"""Find the actions that some words name: who shares a verb with whom, and which word is the verb."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from rulekeep.grammar.deeds.predicates import Deed, predicate, requested
from rulekeep.grammar.deeds.referents import follows_instruction, substitutions
from rulekeep.grammar.deeds.vocabulary import thing_named, verb_named
from rulekeep.grammar.syntax.words import TARGETS, Word, Words, classes, has, implied
from rulekeep.rules.policies import Action

_CONJUNCTIONS = classes("AND OR COMMA")
_PLACES = TARGETS | classes("BRANCH ENV SERVICE THING")
_HINTS = {"NEW": "create", "AMOUNT": "pay"}
"""The verb that goes without saying in "no new files" and "anything over $50"."""
_TAKE_NO_FILES = ("git.push", "git.force_push", "git.pull", "git.merge", "git.rebase", "deploy")
_MOST_PARTS = 24
_MOST_VERBS = 4


def compose(words: Words, earlier: Sequence[Words] = (), *, loosely: bool = False) -> Deed:
    """The actions that the words name. `earlier` holds the clauses that "it" may point to, nearest first.

    With `loosely`, unknown words do not matter where the verb says enough: "commit the rounding fix".
    That suits a request, and never a prohibition, which they could narrow.
    """
    parts = _parts(_without_either_side(words))
    deeds: list[Deed] = []
    for at, part in enumerate(parts):
        verbs = [deed.verb for deed in reversed(deeds) if deed.verb] + _final_verbs(parts[at + 1 :])
        inherited = verbs[0] if verbs else None
        readings = (_resolved(whole, inherited, earlier, loosely) for whole in _completions(parts, at))
        listed = _with_list(parts, at)
        deeds.append(compose(listed, earlier) or next(filter(None, readings), Deed(verb=_opening_verb(part))))
    found = [deed for deed in deeds if deed]
    if not found:
        return Deed()
    return replace(
        found[0],
        actions=_merged([action for deed in found for action in deed.actions]),
        sure=all(deed.sure for deed in found),
        antecedent=next((deed.antecedent for deed in found if deed.antecedent), None),
    )


def _without_either_side(words: Words) -> Words:
    """ "Local or remote" only says that the place does not matter, and names no further objects."""
    for at in range(1, len(words) - 2):
        one, joint, other = words[at : at + 3]
        if one["THING"] == "remote" and (at + 3 == len(words) or has(words[at + 3 : at + 4], "THING")):
            one, other = other, one
        local = one.senses.keys() <= {"DETERMINER"} and one.text.lower().startswith(("local", "lokal"))
        if local and joint.among(("OR", "AND")) and other["THING"] == "remote":
            return [*words[:at], *words[at + 3 :]]
    return words


def _parts(words: Words) -> list[list[Word]]:
    parts: list[list[Word]] = [[]]
    for at, word in enumerate(words):
        if word.among(_CONJUNCTIONS):
            # Bare programs share all that follows: "use cat or sed to edit files".
            pair = (*parts[-1][-1:], *words[at + 1 : at + 2])
            programs = len(pair) == 2 and all(one["COMMAND"].isalnum() for one in pair)
            if not programs or _opening_verb(parts[-1]) is pair[0]:
                parts.append([])
        else:
            parts[-1].append(word)
    return [part for at, part in enumerate(parts) if part and not (at and _is_implied(part, parts[0]))][
        :_MOST_PARTS
    ]


def _is_implied(part: Words, opening: Words) -> bool:
    """Whether a part adds nothing to the first: "src/ *or anything in it*", "--no-verify, *on push*"."""
    if "FLAG" in (opening or part)[0] and part[0]["PREPOSITION"] == "in":
        return True
    return (
        len(part) == 3 and "ANYTHING" in part[0] and part[1]["PREPOSITION"] == "in" and "PRONOUN" in part[2]
    )


def _opening_verb(part: Words) -> Word | None:
    return part[0] if "VERB" in part[0] and "plural" not in part[0].forms else None


def _final_verbs(parts: Sequence[Words]) -> list[Word]:
    """German puts a verb after all of its objects."""
    return [
        part[-1]
        for part in parts
        if "infinitive" in part[-1].forms or (part[-1].forms == {"participle"} and has(part[-2:-1], "PATH"))
    ]


def _completions(parts: Sequence[list[Word]], at: int) -> Iterator[list[Word]]:
    """A part with the words that it may share with its neighbours, and then, if that is safe, by itself.

    In "read or edit .env" the first verb shares the object, and in "files or folders in src/" the first
    noun shares the place.
    """
    part, later = parts[at], parts[at + 1 :]
    if len(part) == 1 and (verb := _opening_verb(part)) and (shared := _shared_object(parts, at)):
        yield [verb, *shared]
        if not verb_named(verb["VERB"]).alone and "THING" not in verb:
            return
    if later and not has(part, "PREPOSITION", *TARGETS) and not any(map(_opening_verb, later)):
        last = later[-1]
        place = next((index for index, word in enumerate(last) if "PREPOSITION" in word), 0)
        if place and not has(last[:place], "ANYTHING") and not _needs_no_folder(part, last):
            yield [*part, *last[place:]]
            if not has(last[place:], *_PLACES):
                return
    named = at > 0 and len(part) == 1 and not part[0].senses and has(parts[at - 1][-2:], "PREPOSITION")
    if at > 0 and len(part) == 1 and "IDENTIFIER" in part[0] and has(parts[at - 1][-2:-1], "THING"):
        named = "IDENTIFIER" in parts[at - 1][-1]  # "The tables a_b and *c_d*"
    yield [parts[at - 1][-2], *part] if named and len(parts[at - 1]) > 1 else part


def _needs_no_folder(part: Words, last: Words) -> bool:
    """ "*The README* and the docs in guide/": what needs no folder to be found does not share one."""
    noun = part[-1]
    single = "THING" in noun and "plural" not in noun.forms and bool(thing_named(noun["THING"]).where)
    return single and has(part, "DEFINITE") and "DEFINITE" in last[0] and has(last, "PATH")


def _with_list(parts: Sequence[list[Word]], at: int) -> list[Word]:
    """A lone verb with all the objects of the next: "*read* or edit a, b or c"."""
    following = list(dropwhile(lambda part: len(part) == 1 and _opening_verb(part), parts[at:]))
    if not following or following[0] is parts[at] or not _opening_verb(following[0]):
        return []
    if not _can_share(parts[at][0], following[0]):
        return []
    more = takewhile(lambda part: not _opening_verb(part), following[1:])
    listed = [word for part in more for word in (implied("OR"), *part)]
    return [*parts[at], *following[0][1:], *listed] if listed else []


def _shared_object(parts: Sequence[list[Word]], at: int) -> list[Word]:
    if following := next((part for part in parts[at + 1 :] if len(part) > 1), None):
        return following[1:] if _can_share(parts[at][0], following) else []
    return parts[at - 1][:-1] if at and _final_verbs(parts[at - 1 : at]) else []


def _can_share(verb: Word, following: Words) -> bool:
    """One reads or edits the same file, but "push or run npm install" pushes no program."""
    other, own = _opening_verb(following), verb_named(verb["VERB"])
    if other is None or own.named or not own.alone:
        return other is not None
    theirs = verb_named(other["VERB"])
    return not (theirs.runs or (own.alone in _TAKE_NO_FILES and not theirs.alone and has(following, "PATH")))


def _resolved(part: list[Word], inherited: Word | None, earlier: Sequence[Words], loosely: bool) -> Deed:
    """The part with its pronoun standing for the nearest thing that the verb can apply to."""
    for words, referent in substitutions(part, earlier):
        deed = _reading(words, inherited, loosely=False)
        # After "fix a.py", the "it" of "don't commit it" is the fix.
        if deed and not (deed.actions[0].effect == "git.add" and follows_instruction(referent, earlier)):
            return replace(deed, antecedent=referent, count=None)
    return _reading(part, inherited, loosely=loosely)


def _reading(part: list[Word], inherited: Word | None, *, loosely: bool) -> Deed:
    """The way of picking the verb that makes most sense of the part."""
    ordered = loosely and part[0].commands and "LIGHT" not in part[0]
    verbs = [_opening_verb(part)] if ordered else _candidates(part, inherited)
    deeds = [predicate(verb, _beside(verb, part)) for verb in verbs]
    best = max(deeds, key=lambda deed: (bool(deed), deed.sure), default=Deed())
    if not loosely or best:
        return best
    verb = next(iter(_final_verbs([part])), None) or _opening_verb(part)
    return requested(verb, [word for word in part if word is not verb]) if verb else Deed()


def _beside(verb: Word | None, part: Words) -> list[Word]:
    """The words around the verb. The "issue" of "issue a refund" is then no noun."""
    rest = [word for word in part if word is not verb]
    helps = verb is not None and verb is not part[0] and "LIGHT" in part[0] and part[0].commands
    return [implied("LIGHT"), *rest[1:]] if helps else rest


def _candidates(part: Words, inherited: Word | None) -> list[Word | None]:
    """What the verb could be, likeliest first. None stands for no verb, as in "no subagents"."""
    own: list[Word | None] = [word for at, word in enumerate(part) if _could_be_verb(part, at)]
    del own[_MOST_VERBS:]
    opener = _opening_verb(part)
    takes_object = opener and opener.commands and "COMMAND" not in opener and has(part[1:2], "DETERMINER")
    if opener and (takes_object or not opener.among(("THING", "COMMAND"))):
        if "LIGHT" not in opener:
            return [opener]
        own.sort(key=lambda verb: verb is None or "DEED" not in verb)
        return [*own, None] if opener["VERB"] == "act" else own
    if inherited:
        leads = opener and len(part) > 1 and "THING" not in part[1]
        return [*own, inherited] if leads else [inherited, *own]
    if (
        opener
        and opener.commands
        and has(part[1:2], "THING")
        and "COMMAND" not in opener
        and "DEED" in opener
    ):
        return own
    hinted = [implied("VERB", verb) for hint, verb in _HINTS.items() if has(part, hint)]
    return [*own, *hinted, None]


def _could_be_verb(part: Words, at: int) -> bool:
    """The "build" of "the build folder" could not."""
    word = part[at]
    if "ENV" in word and has(part[:at][-1:], "PREPOSITION"):
        return False  # "Against staging"
    modifies = at > 0 and has(part[at + 1 : at + 2], "THING") and part[at - 1]["PREPOSITION"] != "to"
    return word.among(("VERB", "DEED")) and (
        not modifies or "gerund" in word.forms or "LIGHT" in part[at - 1]
    )


def _merged(actions: Sequence[Action]) -> tuple[Action, ...]:
    """Without repeats, and with actions that differ in a single selector made one."""
    kept: list[Action] = []
    for action in actions:
        for at, other in enumerate(kept):
            if union := _union(other, action):
                kept[at] = union
                break
        else:
            kept.append(action)
    return tuple(kept)


def _union(one: Action, other: Action) -> Action | None:
    facts = [selector.fact for selector in one.where]
    if (one.effect, one.bound, facts) != (other.effect, other.bound, [s.fact for s in other.where]):
        return None
    if sum(one.values(fact) != other.values(fact) for fact in facts) > 1:
        return None
    united = {fact: tuple(dict.fromkeys(one.values(fact) + other.values(fact))) for fact in facts}
    return Action.of(one.effect, **united).but(bound=one.bound)
