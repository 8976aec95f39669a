"""Turn a sentence into words and fixed phrases, each with its classes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from rulekeep.grammar.syntax.jargon import TENTATIVE, with_jargon
from rulekeep.grammar.syntax.lexicon import GAPS, Lexicon, Node
from rulekeep.grammar.syntax.marked import marked_senses
from rulekeep.grammar.syntax.tokens import Token, fold, tokenise
from rulekeep.grammar.syntax.words import Word, classes

_LONGEST_GAP = 12
_ENDS_CLAUSE = ("COMMA", "BREAK", "QUERY")
_FOLLOWS_PARTICLE = frozenset(_ENDS_CLAUSE) | classes("FILLER AND OR JOINT BEFORE UNTIL WITHOUT UNLESS IF")
_ONTO_BRANCH = ("push", "force_push", "merge", "commit")
_AS_ANOTHER_USER = ("sudo", "doas")
_BEFORE_WORDING = classes("PREPOSITION INCLUDE DETERMINER NO WORDING WITHOUT OR AND POSITION")
_AFTER_WORDING = classes("IS MUST FORMAT PREPOSITION OR AND")
_ARGUMENTS = ("SUBCOMMAND", "FLAG", "COMMAND")


def tag(sentence: str, offset: int, lexicon: Lexicon) -> tuple[list[Word], list[Word]]:
    """The words of a sentence that starts at `offset` in its turn: read plainly, and read for idioms."""
    typed = _uncontracted(tokenise(sentence, offset), lexicon)
    spelt = [one for token in typed for one in _spelt(token, lexicon)]
    tokens = list(_with_commands(spelt, lexicon))

    def words(root: Node) -> list[Word]:
        phrases = _phrases(list(tokens), root, lexicon)
        found = [replace(word, text=sentence[word.start - offset : word.end - offset]) for word in phrases]
        found = _with_whole_names(_without_decoration(found), sentence, offset)
        return with_jargon(list(_with_amounts(found)), lexicon.ordinary)

    return words(lexicon.plain), words(lexicon.idiomatic)


def _uncontracted(tokens: list[Token], lexicon: Lexicon) -> Iterator[Token]:
    """The ending of "rebasing's fine" is a verb. Only the next word tells it from that of "Ann's file"."""
    for token, following in zip_longest(tokens, tokens[1:]):
        ending, verb = lexicon.contractions.get(following.key if following else "", ("", ""))
        stem = token.text.replace("’", "'").removesuffix(ending)
        if token.key and len(stem) < len(token.text) and lexicon.spelling(token.key)[-1] != verb:
            yield replace(token, text=stem, key=fold(stem))
            yield Token(ending, token.start + len(stem), verb)
        else:
            yield token


def _spelt(token: Token, lexicon: Lexicon) -> Iterator[Token]:
    if token.key:
        yield from (replace(token, key=key) for key in lexicon.spelling(token.key))
    elif "QUOTE" in token.senses:
        yield replace(token, senses=marked_senses(token, lexicon) | token.senses)
    elif "IDENTIFIER" in token.senses and "PROGRAM" in _senses(token.text, lexicon):
        yield replace(token, key=token.text, senses={})
    else:
        yield token


def _senses(key: str, lexicon: Lexicon) -> dict[str, str]:
    node = lexicon.plain.following.get(key)
    return node.senses if node else {}


def _with_commands(tokens: list[Token], lexicon: Lexicon) -> Iterator[Token]:
    """Join a program with the subcommands and flags that follow it."""
    at = 0
    while at < len(tokens):
        node, stop = _longest(tokens, at, lexicon.plain, lexicon)
        if _is_command_line(tokens[at : stop + 1], stop - at, lexicon):
            node, stop = lexicon.plain.following[tokens[at].key], at + 1
        if node is None or "PROGRAM" not in node.senses:
            yield from tokens[at : max(stop, at + 1)]
            at = max(stop, at + 1)
            continue
        named = stop
        # "kill -9" is a command, and "kill python" a verb with its object.
        is_verb = "VERB" in node.senses and not any(
            "FLAG" in token.senses for token in tokens[stop : stop + 1]
        )
        # "The eslint config" is a thing.
        described = any(
            _is_any(token, ("DETERMINER",), lexicon) for token in tokens[max(at - 1, 0) : at]
        ) and any(_is_plain_noun(token, lexicon) for token in tokens[stop : stop + 1])
        while (
            not (is_verb or described)
            and stop < len(tokens)
            and _is_argument(tokens[stop], tokens[stop - 1], lexicon)
        ):
            stop += 1
        if (
            tokens[at].key in _AS_ANOTHER_USER
            and stop == named
            and _is_program(tokens[stop : stop + 1], lexicon)
        ):
            stop += 1
            while stop < len(tokens) and _is_argument(tokens[stop], tokens[stop - 1], lexicon):
                stop += 1
        if stop == named and node.senses.keys() - {"PROGRAM", "SUBCOMMAND"}:
            yield from tokens[at:stop]
        else:
            command = _command_text(tokens[at:stop])
            yield Token(
                " " * (tokens[stop - 1].end - tokens[at].start), tokens[at].start, "", {"COMMAND": command}
            )
        at = stop


def _is_command_line(tokens: list[Token], phrase: int, lexicon: Lexicon) -> bool:
    """A "docker volume" is a thing, unless one more argument follows the `phrase`: "docker volume prune"."""
    return (
        1 < phrase < len(tokens)
        and "PROGRAM" in _senses(tokens[0].key, lexicon)
        and all(_is_any(token, ("SUBCOMMAND", "FLAG"), lexicon) for token in tokens[1:])
    )


def _is_program(tokens: list[Token], lexicon: Lexicon) -> bool:
    return any(_is_any(token, ("PROGRAM",), lexicon) for token in tokens)


def _is_plain_noun(token: Token, lexicon: Lexicon) -> bool:
    return _is_any(token, ("THING",), lexicon) and not _is_any(token, ("VERB",), lexicon)


def _is_argument(token: Token, previous: Token, lexicon: Lexicon) -> bool:
    if token.hyphenated or "HERE" in token.senses:
        return _is_any(previous, ("SUBCOMMAND",), lexicon)
    return "QUOTE" not in token.senses and _is_any(token, _ARGUMENTS, lexicon)


def _command_text(tokens: list[Token]) -> str:
    return "".join(
        ("-" if token.hyphenated else " ") + (token.text.lower() if token.key else token.text)
        for token in tokens
    )[1:]


def _longest(tokens: list[Token], at: int, node: Node, lexicon: Lexicon) -> tuple[Node | None, int]:
    """The longest phrase that goes on from `node` at this token, and where it stops."""
    found: tuple[Node | None, int] = (None, at)
    for reached, stop in _walk(tokens, at, node, lexicon):
        if reached.senses:
            found = reached, stop
    return found


def _walk(tokens: list[Token], at: int, node: Node, lexicon: Lexicon) -> Iterator[tuple[Node, int]]:
    for position in range(at, len(tokens)):
        key = tokens[position].key
        if key in node.following:
            node = node.following[key]
            yield node, position + 1
        elif position == at or key not in lexicon.asides:
            return


def _phrases(tokens: list[Token], root: Node, lexicon: Lexicon) -> Iterator[Word]:
    at = 0
    while at < len(tokens):
        token = tokens[at]
        node, stop = _longest(tokens, at, root, lexicon)
        end = tokens[max(stop - 1, at)].end
        if split := _split_phrase(tokens, at, stop, root, lexicon):
            node, stop, far_part = split
            last = tokens[far_part][-1]
            end = last.end
            tokens[far_part] = [replace(last, key="", senses={"OR": ""})] if "NEITHER" in node.senses else []
        if node is None:
            yield Word(token.text, token.start, token.end, token.senses)
        else:
            literal = token.senses if stop == at + 1 else {}
            if "PROGRAM" in node.senses:
                literal = {"COMMAND": token.key}
            yield Word(token.text, token.start, end, node.senses | literal, node.forms)
        at = max(stop, at + 1)


def _split_phrase(
    tokens: list[Token], at: int, least: int, root: Node, lexicon: Lexicon
) -> tuple[Node, int, slice] | None:
    """A phrase in two parts, as in "leave it alone" and "fass das nicht an".

    Returns the phrase, where its first part stops, and where the second lies.
    """
    for node, stop in reversed(list(_walk(tokens, at, root, lexicon))):
        for gap in filter(node.following.__contains__, GAPS):
            far = _far_part(tokens, stop, node.following[gap], gap, lexicon)
            if far and stop + far[1].stop - far[1].start > least:
                return far[0], stop, far[1]
    return None


def _far_part(
    tokens: list[Token], at: int, node: Node, gap: str, lexicon: Lexicon
) -> tuple[Node, slice] | None:
    for position in range(at, min(at + _LONGEST_GAP, len(tokens))):
        if _is_any(tokens[position], (*_ENDS_CLAUSE, "JOINT"), lexicon):
            break
        found, stop = _longest(tokens, position, node, lexicon)
        if found and (
            gap == "..." or stop == len(tokens) or _is_any(tokens[stop], _FOLLOWS_PARTICLE, lexicon)
        ):
            return found, slice(position, stop)
    return None


def _is_any(token: Token, wanted: Iterable[str], lexicon: Lexicon) -> bool:
    return not (token.senses or _senses(token.key, lexicon)).keys().isdisjoint(wanted)


def _without_decoration(words: list[Word]) -> list[Word]:
    """The emoji at either end of "🚨 never push 🙏" are a tone of voice. That of "end with 🙏" is meant."""
    plain = [at for at, word in enumerate(words) if "EMOJI" not in word and word.text != "!"]
    if not plain:
        return words
    first, last = words[plain[0]], words[plain[-1]]
    named = (last.among(_BEFORE_WORDING) and "UNIT" not in last) or last["BREAK"] == ":"
    start = 0 if first.among(_AFTER_WORDING) else plain[0]
    return [
        word
        for at, word in enumerate(words)
        if "EMOJI" not in word or start <= at <= plain[-1] or (named and at > start)
    ]


def _with_whole_names(words: list[Word], sentence: str, offset: int) -> list[Word]:
    """Put "main-nav" together again, which is no branch `main`. "Push-Regel" stays two words."""
    whole: list[Word] = []
    for at, word in enumerate(words):
        last = whole[-1] if whole else None
        hyphenated = last and sentence[last.end - offset : word.start - offset] == "-"
        if last and hyphenated and (_is_one_name(last, word) or _names_branch(whole, words[at : at + 2])):
            name = f"{last.text}-{word.text}"
            whole[-1] = Word(name, last.start, word.end, {"ENV": name} if "ENV" in last else {})
        else:
            whole.append(word)
    return whole


def _is_one_name(last: Word, word: Word) -> bool:
    return not (word.among(("THING", "RULE")) or (_is_known(last) and _is_known(word)))


def _names_branch(before: list[Word], ahead: list[Word]) -> bool:
    """Any words can make up a branch: "push to *store-release*", "the *store-release* branch"."""
    if ahead[0]["THING"] == "branch" or not ahead[0].text.islower():
        return False
    pushed_to = len(before) > 2 and before[-3]["VERB"] in _ONTO_BRANCH and "PREPOSITION" in before[-2]
    return pushed_to or ahead[-1]["THING"] == "branch"


def _is_known(word: Word) -> bool:
    return bool(word.senses.keys() - TENTATIVE)


def _with_amounts(words: list[Word]) -> Iterator[Word]:
    """Join "two hundred", and a number with its currency."""
    held: Word | None = None
    for word in words:
        if held and "NUMBER" in held and word.among(("CURRENCY", "TIMES")):
            value = (
                str(int(float(held["NUMBER"]) * int(word["TIMES"]))) if "TIMES" in word else held["NUMBER"]
            )
            senses = {"NUMBER" if "TIMES" in word else "AMOUNT": value}
            held = Word(f"{held.text} {word.text}", held.start, word.end, senses)
        elif held and "BOUND" in held and "NUMBER" in word and "AFTER" in word:
            yield held
            held = replace(word, senses={"NUMBER": word["NUMBER"]})  # "At most once"
        elif held and "CURRENCY" in held and "NUMBER" in word:
            held = Word(f"{held.text} {word.text}", held.start, word.end, {"AMOUNT": word["NUMBER"]})
        else:
            if held:
                yield held
            held = word
    if held:
        yield held
