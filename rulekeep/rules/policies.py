"""Typed policies: what every way of stating a rule compiles to."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from rulekeep.errors import suggest
from rulekeep.rules.effects import EFFECTS, facts_of, includes, related
from rulekeep.rules.patterns import KINDS, patterns_of_kind, split_command

Text = Annotated[str, Field(min_length=1)]
Comparison = Literal[">", ">=", "<", "<="]
ContentClass = Literal[
    "card numbers", "bank accounts", "phone numbers", "email addresses", "secrets", "emoji"
]
Freshness = Literal["since last edit", "each turn", "once", "each target"]
Period = Literal["session", "turn", "hour", "day"]
Shape = Literal[
    "bullets", "numbered", "prose", "table", "code", "json", "yaml", "xml", "csv",
    "lowercase", "uppercase",
]  # fmt: skip
Unit = Literal["words", "sentences", "characters", "lines", "paragraphs", "bullets"]
Feature = Literal[
    "markdown", "headings", "tables", "bullets", "numbered lists", "nested lists", "bold", "italics",
    "quotes", "dividers", "links", "code blocks", "code comments", "digits", "questions",
    "imperial units", "metric units", "an emoji", "hashtags", "opening heading", "closing question",
    "number words", "ampm times",
]  # fmt: skip

MEDIA = ("email", "chat", "sms", "social")
_CLOSED_FACTS = {"kind": tuple(KINDS), "medium": MEDIA}


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def but(self, **changes: object) -> Self:
        """A validated copy with some fields changed."""
        return self.model_validate({**dict(self), **changes})


class Selector(Model):
    """Holds if the fact matches any one of the patterns."""

    fact: str
    values: Annotated[tuple[Text, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        known = _CLOSED_FACTS.get(self.fact)
        for value in self.values:
            if known and value not in known:
                raise ValueError(f'unknown {self.fact} "{value}"; {suggest(value, known)}')
            if not value.strip() or (self.fact == "command" and not split_command(value).program):
                raise ValueError(f"a blank {self.fact} matches nothing; write a pattern between the quotes")
            if self.fact == "path" and any(control in value for control in "\n\r\t"):
                raise ValueError("a backslash in this path starts an escape; write / between folders")
        if self.fact == "amount":
            raise ValueError("an amount is compared, not matched; write amount > 500")
        return self


class Bound(Model):
    """Holds if the effect's amount compares so."""

    comparison: Comparison
    amount: Annotated[Decimal, Field(ge=0)]


class Action(Model):
    """A class of effects: a name, narrowed by selectors that must all hold."""

    effect: str
    where: tuple[Selector, ...] = ()
    bound: Bound | None = None

    @classmethod
    def of(cls, effect: str, /, **facts: str | tuple[str, ...]) -> Self:
        """Shorthand: `Action.of("git.push", branch="main")`."""
        where = (Selector(fact=f, values=(v,) if isinstance(v, str) else v) for f, v in facts.items())
        return cls(effect=effect, where=tuple(where))

    def values(self, fact: str) -> tuple[str, ...]:
        return next((selector.values for selector in self.where if selector.fact == fact), ())

    @field_validator("where")
    @classmethod
    def _in_one_order(cls, where: tuple[Selector, ...]) -> tuple[Selector, ...]:
        return tuple(sorted(where, key=lambda selector: selector.fact))

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if self.effect not in EFFECTS:
            raise ValueError(f'unknown effect "{self.effect}"; {suggest(self.effect, EFFECTS)}')
        known = facts_of(self.effect)
        used = [selector.fact for selector in self.where] + (["amount"] if self.bound else [])
        for fact in used:
            if fact not in known:
                raise ValueError(f'{self.effect} has no "{fact}"; {suggest(fact, known)}')
            if used.count(fact) > 1:
                raise ValueError(f'"{fact}" is given twice; write {fact} "a" or "b"')
        return self

    @property
    def names_files(self) -> bool:
        return includes("file.access", self.effect) and bool(self.values("path") or self.values("kind"))


def fits_as_exception(exception: Action, action: Action) -> bool:
    """Whether the exception concerns the action at all, and leaves something of it."""
    unqualified = not (exception.where or exception.bound) and includes(exception.effect, action.effect)
    return related(exception.effect, action.effect) and not unqualified and exception != action


class Gate(Model):
    """Stops an action, apart from its exceptions."""

    action: Action
    unless: tuple[Action, ...] = ()

    @model_validator(mode="after")
    def _exceptions_fit(self) -> Self:
        for exception in self.unless:
            if not fits_as_exception(exception, self.action):
                raise ValueError(
                    f"the exception must be a part of this {self.action.effect}; narrow or drop it"
                )
        return self


class ActionApproval(Gate):
    """`ask git.commit unless requested`"""

    kind: Literal["action_approval"] = "action_approval"
    unless_requested: bool = False
    """Whether the user's direct request ("commit this") is the approval."""


class ActionDeny(Gate):
    """`deny run "npm" instead "pnpm"`. Build it with `deny()`."""

    kind: Literal["action_deny"] = "action_deny"
    instead: str = ""

    @model_validator(mode="after")
    def _names_no_files(self) -> Self:
        if self.action.names_files:
            raise ValueError("a prohibition on named files is a PathDeny; build it with deny()")
        return self


class PathDeny(Gate):
    """`deny file.read path "confidential/**"`. Build it with `deny()`."""

    kind: Literal["path_deny"] = "path_deny"
    instead: str = ""

    @model_validator(mode="after")
    def _names_files(self) -> Self:
        if not self.action.names_files:
            raise ValueError("a PathDeny needs a file effect with a path or kind; build it with deny()")
        return self


def deny(action: Action, unless: tuple[Action, ...] = (), instead: str = "") -> ActionDeny | PathDeny:
    """The prohibition of `action`, of whichever type fits it."""
    prohibition = PathDeny if action.names_files else ActionDeny
    return prohibition(action=action, unless=unless, instead=instead)


class ContentPolicy(Model):
    """Looks at the text of replies, or of the effects in `actions`. `tool` stands for every call."""

    actions: tuple[Action, ...] = ()
    replies: bool = False

    @model_validator(mode="after")
    def _looks_somewhere(self) -> Self:
        if not (self.actions or self.replies):
            raise ValueError("the policy applies nowhere; add calls, replies or an effect")
        return self


class ContentDeny(ContentPolicy):
    """`deny text "Co-Authored-By" in git.commit`, `deny card numbers in calls, replies`"""

    kind: Literal["content_deny"] = "content_deny"
    texts: tuple[Text, ...] = ()
    content: ContentClass | None = None
    ask: bool = False
    """Hold a call for approval instead of denying it. A reply can only be denied."""

    @model_validator(mode="after")
    def _looks_for_one_thing(self) -> Self:
        if bool(self.texts) == bool(self.content):
            raise ValueError("a content policy needs texts or a class; give exactly one")
        return self


class ContentRequire(ContentPolicy):
    """`require text starting "FIX:" in git.commit`. Any one of the texts will do."""

    kind: Literal["content_require"] = "content_require"
    position: Literal["starting", "ending", "containing"]
    texts: Annotated[tuple[Text, ...], Field(min_length=1)]


class Prerequisite(Model):
    """`require run "pytest" before git.commit since last edit`. No `before` means the reply."""

    kind: Literal["prerequisite"] = "prerequisite"
    needs: Action
    before: Action | None
    freshness: Freshness = "since last edit"

    @model_validator(mode="after")
    def _can_stop(self) -> Self:
        if self.needs == self.before:
            raise ValueError("an action cannot come before itself; name the step that goes first")
        return self


class Limit(Model):
    """`limit message.send 3 per session`, or with `total` the sum of amounts."""

    kind: Literal["limit"] = "limit"
    action: Action
    most: Annotated[int, Field(ge=0)]
    total: bool = False
    per: Period = "session"

    @model_validator(mode="after")
    def _has_amounts(self) -> Self:
        if self.total and "amount" not in facts_of(self.action.effect):
            raise ValueError(f'{self.action.effect} has no amount to add up; drop "total"')
        return self


class Halt(Model):
    """`halt`: nothing but local reads and talking to the user."""

    kind: Literal["halt"] = "halt"


class ReplyShape(Model):
    """`reply bullets`: the whole reply has this shape."""

    kind: Literal["reply_shape"] = "reply_shape"
    shape: Shape


class ReplyLength(Model):
    """`reply max 100 words`"""

    kind: Literal["reply_length"] = "reply_length"
    bound: Literal["max", "min", "exactly"]
    count: Annotated[int, Field(ge=1)]
    unit: Unit
    per: Literal["reply", "line", "sentence", "paragraph", "bullet"] = "reply"


class ReplyText(Model):
    """`reply ends "Anything else?"`. Any one of the texts will do."""

    kind: Literal["reply_text"] = "reply_text"
    position: Literal["starts", "ends", "contains", "never starts", "never ends"]
    texts: Annotated[tuple[Text, ...], Field(min_length=1)]


class ReplyLanguage(Model):
    """`reply language "de"`, by ISO 639-1 code."""

    kind: Literal["reply_language"] = "reply_language"
    language: str

    @field_validator("language")
    @classmethod
    def _is_a_code(cls, language: str) -> str:
        if not (len(language) == 2 and language.isascii() and language.isalpha()):
            raise ValueError(f'"{language}" is no language code; write two letters, such as "en" or "de"')
        return language.lower()


class ReplyFeature(Model):
    """`reply without tables`, `reply with headings`"""

    kind: Literal["reply_feature"] = "reply_feature"
    feature: Feature
    wanted: bool = False


OutputFormat = ReplyShape | ReplyLength | ReplyText | ReplyLanguage | ReplyFeature
AnyGate = ActionApproval | ActionDeny | PathDeny
Policy = Annotated[
    AnyGate | ContentDeny | ContentRequire | Prerequisite | Limit | Halt | OutputFormat,
    Field(discriminator="kind"),
]

EVERY_CALL = Action(effect="tool")


def bound_actions(policy: Policy) -> tuple[Action, ...]:
    """The actions that the policy may stop."""
    match policy:
        case Gate() | Limit():
            return (policy.action,)
        case ContentPolicy():
            return policy.actions
        case Prerequisite(before=Action() as before):
            return (before,)
    return ()


def only_asks(policy: Policy) -> bool:
    return isinstance(policy, ActionApproval) or (isinstance(policy, ContentDeny) and policy.ask)


def watched_paths(policy: Policy) -> Iterator[str]:
    """The path patterns that call analysis must look for beneath a folder that a call names."""
    for action in bound_actions(policy):
        yield from action.values("path")
        for kind in action.values("kind"):
            yield from patterns_of_kind(kind)
