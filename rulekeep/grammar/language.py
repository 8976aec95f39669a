"""Parsing the rule language, with errors that give the column and suggest the fix."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar, get_args

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args
from lark.exceptions import VisitError
from pydantic import ValidationError

from rulekeep.errors import RuleSyntaxError, suggest
from rulekeep.rules import policies as p
from rulekeep.rules.effects import EFFECTS, FACTS
from rulekeep.rules.printer import ESCAPES, SUBJECTS, print_policies
from rulekeep.rules.rule import Draft, Moment, Scope, Span, category_of

T = TypeVar("T")
Term = tuple[Token, tuple[str, ...] | p.Bound | None]

_UNESCAPES = {escaped: plain for plain, escaped in ESCAPES.items()}
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_NAMED_SCOPES: dict[str, dict[str, str]] = {
    "session": {},
    "task": {"ends": "task"},
    "project": {"reach": "project"},
    "owner": {"reach": "owner"},
}
_TIME_UNITS = ("minutes", "hours", "days", "weeks")
_TERMINALS = {
    "WORD": ["a name"],
    "STRING": ["text in quotes"],
    "NUMBER": ["a number"],
    "COMPARISON": ["a comparison"],
    "REQUESTED": ['"unless requested"'],
    "POSITION": ['"starts"', '"ends"', '"contains"'],
    "WITH": ['"with"', '"without"'],
    "FRESHNESS": [f'"{words}"' for words in get_args(p.Freshness)],
    "CONTENT": [f'"{words}"' for words in get_args(p.ContentClass)],
    "SEMICOLON": ['";"'],
    "COMMA": ['","'],
    "$END": ["the end of the rule"],
    "<END-OF-FILE>": ["the end of the rule"],
}


def parse_rule(text: str, now: Moment) -> Draft:
    """A rule such as `deny git.push branch "main" because "Reviews first." for task`."""
    draft: Draft = _parse(text, "rule", now)
    return draft


def parse_policies(text: str) -> tuple[p.Policy, ...]:
    """Policies alone, separated by semicolons."""
    policies: tuple[p.Policy, ...] = _parse(text, "policies")
    return policies


def parse_exemption(text: str) -> tuple[str, ...]:
    """The tools that a rules file's line `exempt tool "audit_log"` names."""
    tools: tuple[str, ...] = _parse(text, "exempt")
    return tools


@cache
def _parser() -> Lark:
    return Lark.open_from_package(
        "rulekeep.grammar", "rule_language.lark", parser="lalr", start=["rule", "policies", "exempt"]
    )


def _parse(text: str, start: str, now: Moment | None = None) -> Any:
    # Keywords may have any letter case. Strings are read back from the original by position.
    try:
        return _Builder(text, now).transform(_parser().parse(text.translate(_ASCII_LOWER), start))
    except UnexpectedInput as error:
        raise _explain(text, error) from None
    except VisitError as error:
        raise error.orig_exc from None


def _explain(text: str, error: UnexpectedInput) -> RuleSyntaxError:
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    position = len(text.rstrip()) if at_end else error.pos_in_stream or 0
    expected = getattr(error, "accepts", None) or getattr(error, "allowed", None) or ()
    choices = sorted({c for name in expected for c in _TERMINALS.get(name, [f'"{name.lower()}"'])})
    found, *_ = text[position:].split() or [""]
    before, *_ = text[:position].split()[-1:] or [""]
    content = [c for c in get_args(p.ContentClass) if before and c.startswith(before.lower()[:5])]

    fault, remedy = f'unexpected "{found}"', f"expected {' or '.join(choices)}"
    if at_end:
        fault = "the rule ends too early" if text.strip() else "the rule is empty"
    elif found[0] in "\"'“„‘" and not isinstance(error, UnexpectedToken):
        fault, remedy = "this quote is never closed", "add the closing quote"
    elif before.lower() in FACTS - {"amount"} or before.lower() in SUBJECTS:
        fault, remedy = f"{found} has no quotes", f'write "{found}"'
    elif content and found.lower() == "in":
        fault, remedy = f'unknown content "{before}"', f'did you mean "{content[0]}"?'
        position = text.rindex(before, 0, position)
    elif (nearest := suggest(found, (c.strip('"') for c in choices if c[0] == '"'))).endswith("?"):
        remedy = nearest
    return RuleSyntaxError(fault, text=text, column=position + 1, remedy=remedy)


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Turns the parse tree into policies. Each method is named for its rule in the grammar."""

    def __init__(self, text: str, now: Moment | None) -> None:
        super().__init__()
        self._text = text
        self._now = now
        self._last: Token | None = None

    def __default_token__(self, token: Token) -> Token:
        self._last = token
        return token

    def _error(self, at: Token | None, fault: str, remedy: str) -> RuleSyntaxError:
        column = (at.start_pos or 0) + 1 if at else 1
        return RuleSyntaxError(fault, text=self._text, column=column, remedy=remedy)

    def _build(self, make: Callable[..., T], at: Token | None = None, /, **fields: Any) -> T:
        """The models word their complaints as "fault; remedy"."""
        try:
            return make(**fields)
        except ValidationError as error:
            message = error.errors()[0]["msg"].removeprefix("Value error, ")
            fault, _, remedy = message.partition("; ")
            raise self._error(at or self._last, fault, remedy or "correct the value") from None

    def _choose(self, word: Token, what: str, known: Sequence[str], text: str = "") -> Any:
        text = text or str(word)
        for spelling in (text, f"{text}s"):
            if spelling in known:
                return spelling
        raise self._error(word, f'unknown {what} "{text}"', suggest(text, known))

    def _count(self, number: Token) -> int:
        if not number.isdigit():
            raise self._error(number, f"{number} is not a whole number", "leave out the decimals")
        return int(number)

    def _string(self, token: Token) -> str:
        quoted = self._text[token.start_pos : token.end_pos]
        if len(quoted) == 2:
            raise self._error(token, "the quotes are empty", "write something between them")
        if quoted[0] != '"':
            return quoted[1:-1]
        return re.sub(r"\\.", lambda escape: _UNESCAPES.get(escape[0], escape[0]), quoted[1:-1])

    # Rules and scopes

    def rule(self, *parts: Any) -> Draft:
        policies = next((part for part in parts if isinstance(part, tuple)), ())
        span = next((part for part in parts if isinstance(part, Span)), Span(text=print_policies(policies)))
        limits = {key: value for part in parts if isinstance(part, dict) for key, value in part.items()}
        return Draft(spans=(span,), category=category_of(policies), policies=policies, scope=Scope(**limits))

    def exempt(self, tools: tuple[str, ...]) -> tuple[str, ...]:
        return tools

    def policies(self, *policies: p.Policy) -> tuple[p.Policy, ...]:
        return policies

    def because(self, words: Token) -> Span:
        return Span(text=self._string(words))

    remind = because

    def named_scope(self, name: Token) -> dict[str, str]:
        return _NAMED_SCOPES[self._choose(name, "scope", list(_NAMED_SCOPES))]

    def counted_scope(self, number: Token, word: Token) -> dict[str, object]:
        assert self._now is not None
        unit = self._choose(word, "unit", ("turns", *_TIME_UNITS))
        if unit == "turns":
            return {"last_turn": self._now.turn + self._count(number)}
        try:
            return {"until": self._now.time + timedelta(**{unit: float(number)})}
        except OverflowError:
            raise self._error(number, "that is too far away", "leave the scope out") from None

    def until_scope(self, token: Token) -> dict[str, object]:
        end = self._string(token)
        try:
            return {"until": datetime.fromisoformat(end).astimezone()}
        except (ValueError, OverflowError):
            return {"ends": "go-ahead"} if end == "go-ahead" else {"condition": end}

    # Actions

    def strings(self, *tokens: Token) -> tuple[str, ...]:
        return tuple(map(self._string, tokens))

    def term(self, word: Token, values: tuple[str, ...] | None) -> Term:
        return word, values

    def bound(self, word: Token, comparison: Token, number: Token) -> Term:
        self._choose(word, "quantity", ["amount"])
        return word, self._build(p.Bound, comparison=str(comparison), amount=Decimal(number))

    def action(self, *terms: Term) -> p.Action:
        (name, subject), *selectors = terms
        effect = self._choose(name, "effect", list(EFFECTS))
        if subject is not None and effect not in SUBJECTS:
            raise self._error(name, f"{effect} takes no text of its own", 'name the fact, as in path "src"')
        if subject is not None:
            selectors.insert(0, (name.update(value=SUBJECTS[effect]), subject))
        return self._select(effect, selectors)

    def _select(self, effect: str, terms: Sequence[Term]) -> p.Action:
        action = p.Action(effect=effect)
        for fact, values in terms:
            where, bound = action.where, action.bound
            if isinstance(values, p.Bound):
                if bound is not None:
                    raise self._error(fact, '"amount" is given twice', "put the second bound in an exception")
                bound = values
            elif values is None:
                name = self._choose(fact, "word", sorted(FACTS | {"unless", "instead", "before", "for"}))
                raise self._error(fact, f'"{name}" has no value in quotes', f'write {name} "..."')
            else:
                where += (self._build(p.Selector, fact, fact=str(fact), values=values),)
            action = self._build(p.Action, fact, effect=effect, where=where, bound=bound)
        return action

    def exception(self, *terms: Term) -> tuple[Term, ...]:
        return terms

    def exceptions(self, *exceptions: tuple[Term, ...]) -> Callable[[p.Action], tuple[p.Action, ...]]:
        """An exception that starts with a fact has the effect of its rule, which is not known here."""
        return lambda rule: tuple(
            self._select(rule.effect, terms) if terms[0][0] in FACTS else self.action(*terms)
            for terms in exceptions
        )

    # Policies

    def deny(self, action: p.Action, unless: Callable[..., Any], instead: Token | None) -> p.Policy:
        alternative = self._string(instead) if instead else ""
        return self._build(p.deny, action=action, unless=unless(action), instead=alternative)

    def ask(self, action: p.Action, unless: Callable[..., Any], requested: Token | None) -> p.Policy:
        return self._build(
            p.ActionApproval, action=action, unless=unless(action), unless_requested=bool(requested)
        )

    def content(self, what: Token | tuple[str, ...]) -> dict[str, object]:
        return {"texts": what} if isinstance(what, tuple) else {"content": " ".join(what.split())}

    def places(self, *places: p.Action | Token) -> dict[str, object]:
        actions = [p.EVERY_CALL if place == "calls" else place for place in places if place != "replies"]
        return {"actions": actions, "replies": len(actions) < len(places)}

    def deny_content(self, content: dict[str, object], places: dict[str, object]) -> p.Policy:
        return self._build(p.ContentDeny, **content, **places)

    def ask_content(self, content: dict[str, object], places: dict[str, object]) -> p.Policy:
        return self._build(p.ContentDeny, ask=True, **content, **places)

    def require_text(self, word: Token, texts: tuple[str, ...], places: dict[str, object]) -> p.Policy:
        position = self._choose(word, "position", ("starting", "ending", "containing"))
        return self._build(p.ContentRequire, position=position, texts=texts, **places)

    def prerequisite(self, needs: p.Action, before: p.Action | Token, freshness: Token | None) -> p.Policy:
        action = before if isinstance(before, p.Action) else None
        fresh = " ".join(freshness.split()) if freshness else "since last edit" if action else "each turn"
        return self._build(p.Prerequisite, needs=needs, before=action, freshness=fresh)

    def limit(self, action: p.Action, most: Token, total: Token | None, word: Token) -> p.Policy:
        per = self._choose(word, "period", get_args(p.Period))
        return self._build(p.Limit, total, action=action, most=self._count(most), total=bool(total), per=per)

    def halt(self) -> p.Policy:
        return p.Halt()

    def reply_shape(self, word: Token) -> p.Policy:
        return p.ReplyShape(shape=self._choose(word, "shape", get_args(p.Shape)))

    def reply_length(self, bound: Token, count: Token, unit: Token, per: Token | None) -> p.Policy:
        parts = get_args(p.ReplyLength.model_fields["per"].annotation)
        return self._build(
            p.ReplyLength,
            count,
            bound=self._choose(bound, "bound", ("max", "min", "exactly")),
            count=self._count(count),
            unit=self._choose(unit, "unit", get_args(p.Unit)),
            per=self._choose(per, "part", parts) if per else "reply",
        )

    def reply_text(self, never: Token | None, position: Token, texts: tuple[str, ...]) -> p.Policy:
        if never and position == "contains":
            return p.ContentDeny(texts=texts, replies=True)
        return self._build(p.ReplyText, position=f"never {position}" if never else str(position), texts=texts)

    def reply_language(self, code: Token) -> p.Policy:
        return self._build(p.ReplyLanguage, language=self._string(code))

    def reply_feature(self, wanted: Token, *words: Token) -> p.Policy:
        feature = self._choose(words[0], "feature", get_args(p.Feature), " ".join(words))
        return p.ReplyFeature(feature=feature, wanted=wanted == "with")
