"""Parsing the rule language, with errors that give the column and suggest the fix."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar, get_args

from lark import Lark, Token, Transformer, UnexpectedInput, v_args
from lark.exceptions import VisitError
from pydantic import ValidationError

from rulekeep.errors import RuleSyntaxError, suggest
from rulekeep.grammar.rule_mistakes import likely_mistake, lowered, syntax_error
from rulekeep.rules import policies as p
from rulekeep.rules.effects import EFFECTS, FACTS, facts_of
from rulekeep.rules.printer import ESCAPES, SUBJECTS, print_policies
from rulekeep.rules.rule import Draft, Moment, Scope, Span, category_of

T = TypeVar("T")
Term = tuple[Token, tuple[str, ...] | p.Bound | None]

LONGEST_RULE = 10_000
_UNESCAPES = {escaped: plain for plain, escaped in ESCAPES.items()}
_NAMED_SCOPES: dict[str, dict[str, str]] = {
    "session": {},
    "task": {"ends": "task"},
    "project": {"reach": "project"},
    "owner": {"reach": "owner"},
}
_TIME_UNITS = ("minutes", "hours", "days", "weeks")
_LIKE_A_TIME = re.compile(r"\d[\d\s:./T+-]*(?:Z|[ap]m)?", re.IGNORECASE)


def parse_rule(text: str, now: Moment | None) -> Draft:
    """A rule such as `deny git.push branch "main" because "Reviews first." for task`.

    Its scope counts from `now`. A locked rule is stated at no moment, and so can have no scope.
    """
    draft: Draft = _parse(text, "rule", now)
    return draft


def parse_policies(text: str) -> tuple[p.Policy, ...]:
    """Policies alone, separated by semicolons."""
    policies: tuple[p.Policy, ...] = _parse(text, "policies")
    return policies


def parse_project_rule(text: str) -> tuple[Draft, str]:
    """A line of a project's rules file, and the instruction file that its `from` names, or ""."""
    parsed: tuple[Draft, str] = _parse(text, "project_rule")
    return parsed


def parse_exemption(text: str) -> tuple[str, ...]:
    """The tools that a rules file's line `exempt tool "audit_log"` names."""
    tools: tuple[str, ...] = _parse(text, "exempt")
    return tools


@cache
def _parser() -> Lark:
    starts = ["rule", "policies", "project_rule", "exempt"]
    return Lark.open_from_package("rulekeep.grammar", "rule_language.lark", parser="lalr", start=starts)


def _parse(text: str, start: str, now: Moment | None = None) -> Any:
    if len(text) > LONGEST_RULE:
        fault = f"the rule has more than {LONGEST_RULE:,} characters"
        raise RuleSyntaxError(fault, text[:LONGEST_RULE], LONGEST_RULE, "split it into several rules")
    # Keywords may have any letter case. Strings are read back from the original by position.
    try:
        return _Builder(text, now).transform(_parser().parse(lowered(text), start))
    except UnexpectedInput as error:
        raise syntax_error(text, error) from None
    except VisitError as error:
        raise likely_mistake(text) or error.orig_exc from None


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Turns the parse tree into policies. Each method is named for its rule in the grammar."""

    def __init__(self, text: str, now: Moment | None) -> None:
        super().__init__()
        self._text = text
        self._now = now
        self._last: Token | None = None
        self._scope: dict[str, Any] = {}
        self._words: str | None = None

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
            first = error.errors()[0]
            fault, _, remedy = first["msg"].removeprefix("Value error, ").partition("; ")
            if first["type"] == "greater_than_equal":
                fault, remedy = f"{first['input']} is too small", f"write {first['ctx']['ge']} or more"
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

    def rule(self, policies: tuple[p.Policy, ...], *_: None) -> Draft:
        spans = (Span(text=self._words or print_policies(policies)),)
        scope = Scope(**self._scope)
        return Draft(spans=spans, category=category_of(policies), policies=policies, scope=scope)

    def project_rule(self, draft: Draft, origin: Token | None) -> tuple[Draft, str]:
        return draft, self._string(origin) if origin else ""

    def exempt(self, tools: tuple[str, ...]) -> tuple[str, ...]:
        return tools

    def policies(self, *policies: p.Policy) -> tuple[p.Policy, ...]:
        return policies

    def because(self, words: Token) -> None:
        if self._words is not None:
            raise self._error(words, "the rule already has its words", "put them all in one pair of quotes")
        self._words = self._string(words)

    def remind(self, words: Token) -> tuple[()]:
        self.because(words)
        return ()

    def named_scope(self, name: Token) -> None:
        self._moment(name)
        self._limit(name, **_NAMED_SCOPES[self._choose(name, "scope", list(_NAMED_SCOPES))])

    def counted_scope(self, number: Token, word: Token) -> None:
        now = self._moment(number)
        if word.removesuffix("s") in ("month", "year", "second"):
            raise self._error(word, f'unknown unit "{word}"', f"use turns, {', '.join(_TIME_UNITS)}")
        unit = self._choose(word, "unit", ("turns", *_TIME_UNITS))
        if unit == "turns":
            self._limit(number, last_turn=now.turn + self._count(number))
            return
        try:
            self._end_at(number, now.time + timedelta(**{unit: float(number)}))
        except OverflowError:
            raise self._error(number, "that is too far away", "leave the scope out") from None

    def until_scope(self, token: Token) -> None:
        self._moment(token)
        end = self._string(token)
        if not _LIKE_A_TIME.fullmatch(end):
            self._limit(token, **{"ends": end} if end == "go-ahead" else {"condition": end})
            return
        try:
            time = datetime.fromisoformat(end).astimezone()
        except (ValueError, OverflowError):
            raise self._error(token, f'"{end}" is no date', 'write it as "2031-05-17 18:00"') from None
        self._end_at(token, time)

    def _moment(self, at: Token) -> Moment:
        if self._now is None:
            raise self._error(at, "a locked rule takes no scope", "drop it, and remove the line to end it")
        return self._now

    def _end_at(self, at: Token, time: datetime) -> None:
        if time <= self._moment(at).time:
            raise self._error(at, "the rule would already be over", "give a later end")
        self._limit(at, until=time)

    def _limit(self, at: Token, **limit: object) -> None:
        if limit.keys() & self._scope.keys():
            raise self._error(at, "this scope contradicts an earlier one", "keep one of the two")
        self._scope |= limit
        if {"reach", "last_turn"} <= self._scope.keys():
            raise self._error(at, "turns are counted in one session only", "give a kept rule a time instead")

    # Actions

    def strings(self, *tokens: Token) -> tuple[str, ...]:
        return tuple(map(self._string, tokens))

    def term(self, word: Token, values: tuple[str, ...] | None) -> Term:
        return word, values

    def bound(self, word: Token, comparison: Token, number: Token) -> Term:
        if word != "amount":
            raise self._error(word, f'"{word}" cannot be compared', f"write amount {comparison} {number}")
        return word, self._build(p.Bound, comparison=str(comparison), amount=Decimal(number))

    def action(self, *terms: Term) -> p.Action:
        (name, subject), *selectors = terms
        if endings := [effect for effect in EFFECTS if effect.endswith(f".{name}") and name not in EFFECTS]:
            raise self._error(name, f'unknown effect "{name}"', f"write {' or '.join(endings)}")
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
                if fact not in FACTS:
                    known = facts_of(effect) | {"unless", "instead", "before", "because", "for", "until"}
                    raise self._error(fact, f'unexpected "{fact}"', suggest(fact, known))
                raise self._error(fact, f'"{fact}" has no value', f'write {fact} "..."')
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
