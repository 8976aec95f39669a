"""Split a sentence into the clauses that can each say one thing."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from rulekeep.grammar.syntax.run_ons import CUES, DIRECTS, OPENS_CLAUSE, SUBORDINATORS, TAILS, runs_on
from rulekeep.grammar.syntax.words import (
    GLUE,
    IDLE,
    LITERALS,
    TARGETS,
    Word,
    Words,
    classes,
    has,
    implied,
    meanings,
    without,
)

_SEPARATORS = classes("COMMA BREAK AND OR JOINT")
_NAMES = LITERALS | classes("THING BRANCH ENV SERVICE FORMAT PRIVATE LANGUAGE VERB BOUND")
_OBJECTS = classes("DETERMINER ME MY EVERY PRONOUN NUMBER")
_SHORTEST_CLAUSE = 3
_LONGEST_ITEM = 5


@dataclass(slots=True)
class Clause:
    words: list[Word] = field(default_factory=list)
    joint: Word | None = None
    """What links it to the clause before it in the sentence."""
    set_off: bool = False
    """Whether a comma stands before that joint."""

    @property
    def start(self) -> int:
        return min(word.start for word in self.words if word.text)

    @property
    def end(self) -> int:
        return max(word.end for word in self.words)

    @property
    def core(self) -> list[Word]:
        """The words that a grammar needs: no fillers, no marks of time, no "well" or "so" in front."""
        words = [word for word in self.words if not word.among(IDLE) or word.among(("DONT", "RULE"))]
        lead = sum(1 for _ in takewhile(lambda word: word.among(("OPENER", *_SEPARATORS)), words))
        return words[lead:]


def split_clauses(words: Words) -> list[Clause]:
    pieces = _pieces(words)
    clauses: list[Clause] = []
    for at, piece in enumerate(pieces):
        link = _link(clauses[-1], piece, pieces[at + 1 : at + 8]) if clauses else None
        if link is None:
            clauses.append(piece)
        else:
            clauses[-1].words += [*link, *_contrasted(clauses[-1], piece)]
    return [_with_main_clause_marked(clause) for clause in clauses]


def _contrasted(clause: Clause, piece: Clause) -> list[Word]:
    """The "nicht" of "push auf dev, nicht auf main" sets one place against another, and negates no verb."""
    opener, *rest = piece.words
    parallel = bool(rest) and rest[0]["PREPOSITION"] in meanings(clause.words, "PREPOSITION")
    if "NOT" in opener and parallel and not has(clause.words, "DONT", "NOT", "NO", "NOTHING", "BANNED"):
        return [replace(opener, senses={"INSTEAD_OF": ""}), *rest]
    return piece.words


def _pieces(words: Words) -> list[Clause]:
    """The stretches between separators, and between clauses that run on with none."""
    pieces = [Clause()]
    for at, word in enumerate(words):
        piece = pieces[-1]
        if word.among(_SEPARATORS) and not _is_named_symbol(words, at):
            if piece.words:
                pieces.append(Clause(_swallowed(word, words[at + 1 : at + 2]), word))
            elif not (piece.joint and "JOINT" in piece.joint) and "BREAK" not in word:
                piece.set_off = piece.joint is not None and "COMMA" in piece.joint
                piece.joint = word
        elif "PURPOSE" in word and has(piece.words, "DONT"):
            # "So I can review it" is the user's reason for a ban, and directs nobody.
            pieces.append(Clause([replace(word, senses={"I": ""})], implied("JOINT", "because")))
        elif "PURPOSE" in word and _concludes(piece, word, words[at + 1 : at + 2]):
            pieces.append(Clause([replace(word, senses={"WE": ""})], implied("JOINT", "so")))
        elif piece.words and runs_on(piece.words, piece.core, words[at : at + _LONGEST_ITEM]):
            pieces.append(Clause([word], implied("BREAK")))
        elif "QUERY" not in word and not (
            piece.words and "YES" in word and has(words[at + 1 : at + 2], "QUERY")
        ):
            piece.words.append(word)
    return [piece for piece in pieces if piece.words]


def _swallowed(joint: Word, following: Words) -> list[Word]:
    """The "that" of "so that command is banned" belongs to the noun."""
    points = joint.text.lower() == "so that" and any(
        "THING" in w and "plural" not in w.forms for w in following
    )
    return [Word("that", joint.end - len("that"), joint.end, {"PRONOUN": "it"})] if points else []


def _concludes(piece: Clause, word: Word, following: Words) -> bool:
    """ "Main is shared *so we* never force push" follows from a fact. After a request it is a purpose."""
    core = piece.core
    states = bool(core) and not core[0].commands and has(core, "IS")
    return states and word.text.lower().endswith("we") and has(following, "DONT")


def _is_named_symbol(words: Words, at: int) -> bool:
    """The marks in "no && or ;", "em dash (—)" and "never use the — character" separate nothing."""
    if "SYMBOL" not in words[at]:
        return False
    before, after = words[at - 1] if at else words[at], words[at + 1 : at + 2]
    named = before.among(("DETERMINER", "NO")) and has(after, "WORDING")
    governs = "NAMING" in before or (before["INCLUDE"] == "plain" and has(words[:at][-3:], "DONT", "STOP"))
    taken = governs and (not after or after[0]["PREPOSITION"] == "in")
    return named or taken or before.among(("OR", "AND", "COMMA")) or before["BREAK"] == "("


def _link(clause: Clause, piece: Clause, later: list[Clause]) -> list[Word] | None:
    """The words that attach the piece to the clause, or None if it starts a new one."""
    joint, before, after = piece.joint, clause.core, piece.core
    if joint is None or not clause.words:
        return None
    if not before:
        return None if has(clause.words, "YES") else []
    if not after:
        return None if has(piece.words, "YES") or (later and "COMMA" not in joint) else []
    if len(before) == 1 and before[0].among(("YES", "NAY")):
        return None
    if (
        joint["JOINT"] == "but"
        and len(before) == 1
        and before[0].commands
        and has(after[:1], "NOTHING", "NO")
    ):
        return []  # "Committe aber nichts"
    if "JOINT" in joint:
        return (
            []
            if joint["JOINT"] == "but" and after[0].among(("ONLY", "NOT")) and _is_condition(after)
            else None
        )
    if "BREAK" in joint:
        return [] if _follows_break(before, joint, piece) else None
    if _shares_a_verb(before, joint, after) or _continues_list(before, piece, later):
        return [joint]
    if "COMMA" not in joint:
        return None
    if before[0].among((*SUBORDINATORS, "FREELY")) and not (has(before, "THEN") or _has_ban(before)):
        return [implied("THEN")]
    if "DONT" in before[-1] and (clause.words[-1].among(IDLE) or piece.words[0]["STANDING"] == "ever"):
        return []
    return [] if _completes(before, after, last=not later) else None


def _has_ban(words: Words) -> bool:
    """Whether a condition has run on into its main clause: "if it fails *don't retry*"."""
    subjects = ("YOU", "I", "WE", "THING", "PRONOUN", *LITERALS)
    return any(
        word["DONT"] in ("plain", "never") and verb.commands and not previous.among(subjects)
        for previous, word, verb in zip(words[2:], words[3:], words[4:], strict=False)
    )


def _is_condition(words: Words) -> bool:
    return len(words) > 1 and words[1].among((*SUBORDINATORS, "PREPOSITION", *LITERALS))


def _follows_break(before: Words, joint: Word, piece: Clause) -> bool:
    """Whether a colon or bracket stands within a clause: "never touch these: a, b"."""
    after = piece.core
    if has(after, *CUES) and joint.text != ")":
        return False
    if joint.text == ":":
        listed = all(word.among((*LITERALS, *GLUE)) for word in after) or has(piece.words[:1], "LABEL")
        return listed or before[-1].among(("DONT", "BEFORE", "HANDS_OFF", "BANNED", "FOLLOWING"))
    if joint.text == "(":
        return all(word.among(LITERALS) for word in after)
    return joint.text == ")" and before[-1].among(LITERALS) and not after[0].among(OPENS_CLAUSE)


def _completes(before: Words, after: Words, *, last: bool) -> bool:
    """Whether what follows a comma is a part of the clause: a condition, or the object of "remember,"."""
    if "IF" in after[0]:
        return last and not any(word.commands or word.among(DIRECTS) for word in after[3:])
    if "NOT" in after[0] and len(after) > 2 and "infinitive" in after[-1].forms:
        return False  # ", und nicht auf main pushen" has a verb of its own.
    if "BEFORE" in after[0] and has(after[1:2], "EVERY", "COMMAND") and has(after, "MUST", "ASK"):
        return False  # ", vor jedem Push fragst du mich" is a clause.
    if after[0].among(TAILS) or after[0]["RULE"] == "said":
        return True
    if len(after) > 1 and "ONLY" in after[0] and after[1].among(SUBORDINATORS):
        return True
    waiting = all(word.among(("MUST", "MAY", "YOU", "NEEDNT", "DONT", "IS", "ALLOWED")) for word in before)
    return (waiting and has(before, "MUST", "MAY", "NEEDNT")) or (
        len(before) == 1 and before[0]["STOP"] == "doing" and "infinitive" in after[-1].forms
    )


def _continues_list(before: Words, piece: Clause, later: list[Clause]) -> bool:
    joint, item = piece.joint, _item(piece)
    if joint is None or not item or has(item, *DIRECTS):
        return False
    if ("AND" in joint and _changes_mood(before, item)) or _turns_negative(before, piece):
        return False
    if "DONT" in before[0] and _is_also_banned(piece, later):
        return True
    if item[0].among(CUES):
        return False
    if has(piece.words[:1], "STANDING") or "OPENER" in piece.words[0]:
        return False
    if has(before, "FORMAT") and has(item, "UNIT") and has(item, "BOUND") and not has(before, "UNIT"):
        return False
    if "OR" in joint and item[0].commands:
        return True
    if has(item, *CUES) and not has(item[:-1], "YOU"):
        is_subject = not (has(before, *CUES) or (before[0].commands and len(before) > 1))
        return is_subject and ("COMMA" not in joint or before[-1].among(LITERALS))
    if "OR" in joint:
        return True
    if _stands_alone(before, piece, item):
        return False
    runs_to_conjunction = _runs_to_conjunction(item, later)
    if "AND" in joint and (_is_an_order(item) or (item[0].commands and has(piece.core, "IF", "AFTER"))):
        return _shares_a_cue(before, piece)
    if item[0].commands and not (len(item) == 1 and "THING" in item[0]):
        bare = _ends_in_a_verb(before)
        return runs_to_conjunction == "OR" or (bare and (len(item) == 1 or bool(runs_to_conjunction)))
    if "AND" in joint:
        return bool(without(item, GLUE)) and (len(item) <= _LONGEST_ITEM or item[0].among(_NAMES))
    named = without(item, GLUE)
    return bool(runs_to_conjunction) or (bool(named) and all(word.among(LITERALS) for word in named))


def _shares_a_verb(before: Words, joint: Word, after: Words) -> bool:
    """ "*ios/ and* android/ must not be changed" has two subjects."""
    subject = list(takewhile(lambda word: not word.among(("DONT", "MUST", "MAY")), after))
    if "COMMA" in joint or len(subject) == len(after) or (before[0].commands and len(before) > 1):
        return False
    names = (without(words, (*GLUE, "COMMA", "AND")) for words in (before, subject))
    return all(part and not without(part, (*TARGETS, "THING", "BRANCH", "ENV")) for part in names)


def _stands_alone(before: Words, piece: Clause, item: Words) -> bool:
    """A finite verb makes a clause, and so does a comma before "and", unless it ends a list."""
    verbs = without(item[:-1], ("THING", "DEED", "FORMAT", "REPLY"))
    set_off = piece.set_off and not has(before, "COMMA") and len(without(item, GLUE)) >= _SHORTEST_CLAUSE
    return set_off or any("finite" in word.forms for word in verbs)


def _is_also_banned(piece: Clause, later: list[Clause]) -> bool:
    """Orders that run up to an "or" are all under the "never" before them, however long they are."""
    for one in (piece, *later):
        if one.joint is None or len(one.core) < 2 or not one.core[0].commands or has(one.core, *DIRECTS):
            break
        if "COMMA" not in one.joint:
            return "OR" in one.joint and (one is piece or one.set_off)
    return False


def _changes_mood(before: Words, item: Words) -> bool:
    """After a clause that ends in its verb comes an imperative or a limit: "nicht pushen und *antworte*"."""
    if "infinitive" not in before[-1].forms:
        return False
    return ("BOUND" in item[0]) if "infinitive" in item[-1].forms else item[0].commands and len(item) > 1


def _turns_negative(before: Words, piece: Clause) -> bool:
    """ "Deploy das, und den Ordner x/ *nicht lesen*" forbids only the second."""
    complete = before[0].commands or ("infinitive" in before[-1].forms and has(before, "NO", "NOT"))
    return complete and has(piece.core[-2:-1], "NOT", "DONT") and "VERB" in piece.core[-1]


def _is_an_order(item: Words) -> bool:
    """An object shows the verb where the lexicon does not: "*file* my receipts", "*back up* the disk"."""
    if item[0].commands:
        return len(item) > 1 or "THING" not in item[0]
    verb = list(takewhile(lambda word: not word.among(_OBJECTS), item))
    unread = not item[0].senses or item[0].among(("THING", "BACK"))
    return (
        unread
        and len(verb) < len(item)
        and len(verb) == 1 + has(verb[1:], "RETUNE")
        and item[0].text.islower()
    )


def _shares_a_cue(before: Words, piece: Clause) -> bool:
    """ "Don't commit and push" forbids both. "Don't push, and delete the logs" asks for the second."""
    item = _item(piece)
    if not (_ends_in_a_verb(before) and has(before, *CUES, *SUBORDINATORS)) or has(item, "BOUND"):
        return False
    if has(before[-2:-1], "COMMA") or not without(item[1:], GLUE):
        return not piece.set_off or len(piece.core) == len(item)
    return not piece.set_off and (has(before, *SUBORDINATORS) or item[1].among(("PREPOSITION", "ANYTHING")))


def _ends_in_a_verb(words: Words) -> bool:
    noun = has(words[-2:-1], "DETERMINER", "PREPOSITION", "EVERY", "NO") or "plural" in words[-1].forms
    after_cue = has(words[-2:-1], "DONT", "YOU", "COMMA")
    return words[-1].commands and not noun and (after_cue or "THING" not in words[-1])


def _item(piece: Clause) -> list[Word]:
    return list(takewhile(lambda word: not word.among(TAILS), piece.core))


def _runs_to_conjunction(item: Words, later: list[Clause]) -> str:
    """The class of the conjunction that closes the list which `item` is in, if it is in one."""
    for piece in later:
        following = _item(piece)
        if len(item) > _LONGEST_ITEM or not following or following[0].among(CUES) or piece.joint is None:
            break
        if "COMMA" not in piece.joint:
            return next((name for name in ("OR", "AND") if name in piece.joint), "")
        item = following
    return ""


def _with_main_clause_marked(clause: Clause) -> Clause:
    """Find the comma that "before every commit run the tests" lacks."""
    core = clause.core
    if core and core[0].among(("BEFORE", "IF")) and not has(core, "THEN"):
        for previous, word in pairwise(core[1:]):
            opens = word.commands or word.among(("ASK", "DONT", "MUST", "YOU"))
            if opens and not previous.among(
                ("DETERMINER", "PREPOSITION", "AND", "OR", "MUST", "YOU", "I", "LIGHT", "EVERY")
            ):
                clause.words.insert(clause.words.index(word), implied("THEN"))
                break
    for before, every, noun, word in zip(core, core[1:], core[2:], core[3:], strict=False):
        timed = "BEFORE" in before and "EVERY" in every and "DEED" in noun
        if timed and word.among(("DETERMINER", "COMMAND")) and not has(clause.words, "THEN"):
            clause.words.insert(clause.words.index(word), implied("THEN"))
    return clause
