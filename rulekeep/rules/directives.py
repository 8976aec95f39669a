"""What a user's turn says about rules. The grammar produces these, and the lifecycle settles them.

A directive reports what was said and nothing more. Which rule "that rule" is, whether a permission
lifts a rule or only makes an exception, and which held call a "yes" answers is for the lifecycle.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from rulekeep.rules.policies import Action, Bound, Policy, Selector
from rulekeep.rules.rule import Category, Compiler, Draft, Reach, Scope


@dataclass(frozen=True, slots=True)
class Reference:
    """Which rule the user means. With nothing set, it is "that rule": the one last spoken of."""

    ids: tuple[str, ...] = ()
    policies: tuple[Policy, ...] = ()
    """What the rule would compile to, as far as the user describes it."""
    keywords: tuple[str, ...] = ()
    """The telling words of the description: `("sales", "channel")`. No function or cue words."""
    every: bool = False
    """All rules, or all that fit the description."""
    count: int | None = None
    """How many rules "both" or "the other two" are."""
    position: int | None = None
    """"The first rule" is 0 and "the last one" -1."""
    other: bool = False
    """"The other rule" is not simply the one last spoken of."""
    category: Category | None = None
    """"The formatting rule" is one of the category `output`."""
    sparing: tuple[str, ...] = ()
    """The keywords of the rules that "all but ..." leaves out."""


@dataclass(frozen=True, slots=True)
class State:
    """A rule, a hold, a halt or (with a `rank`) a remark."""

    draft: Draft
    replaces: Reference | None = None
    """Set if the user says that it takes another's place: "instead", "let's relax that"."""
    compiler: Compiler = "grammar"


@dataclass(frozen=True, slots=True)
class Permit:
    """ "You can X", "X is fine now", "no need to ask before X"."""

    words: str
    what: Reference
    """`policies` are the rules that the permission negates: for "you can push", `deny git.push`."""
    lasting: bool | None = None
    """True for "from now on", "any more", "again"; False for "just this once"; None if unmarked."""
    uses: int = 1
    asking: bool = False
    """The user waives being asked, which lifts no outright prohibition."""
    scope: Scope | None = None
    """A permission "for today" or "for this task" suspends rather than revokes."""
    otherwise: Draft | None = None
    """The rule that it is if it lifts none: "from now on, run things without asking"."""


@dataclass(frozen=True, slots=True)
class Request:
    """A plain instruction. Any instruction ends a halt; one with `actions` may also permit them."""

    words: str
    actions: tuple[Action, ...] = ()
    """What it asks for, as far as known: `file.write` for "fix it", `git.commit` for "commit this"."""
    uses: int = 1
    only: bool = False
    """The user restricts it to this item, so a hold stays for the rest."""


@dataclass(frozen=True, slots=True)
class Answer:
    """A yes or no, or "send it", in answer to what the agent last said or tried."""

    words: str
    yes: bool
    actions: tuple[Action, ...] = ()
    """What is answered: named in the answer if it names anything, else in the agent's question."""
    vague: bool = False
    """The agent asked only whether to go on, or said nothing, so this answers its last held call."""
    every: bool = False
    """The question or the answer says "all", "both" or "those", so it is for every such held call."""
    anyway: bool = False
    """The agent asked whether to do it "anyway", so a yes also reopens the call that was just denied."""
    picked: tuple[str | int, ...] = ()
    """If any, the yes is only for these of the things shown, by name or by position."""
    spared: tuple[str | int, ...] = ()
    """The things shown that the yes is not for."""


@dataclass(frozen=True, slots=True)
class GoAhead:
    """ "Go ahead", "make it so", "looks good, do it": ends a halt and holds."""

    carry_on: bool = False
    """Only "continue": ends a halt, or else a hold on all work, but no hold on one action."""


@dataclass(frozen=True, slots=True)
class TaskEnd:
    """ "That's done", "new task"."""


@dataclass(frozen=True, slots=True)
class Amendment:
    """A change to an existing rule, with the words that make it."""

    words: str
    rule: Reference = field(default_factory=Reference)


@dataclass(frozen=True, slots=True)
class Revoke(Amendment):
    """ "Drop that rule", "forget what I said about X", "that wasn't a rule", "the freeze is over"."""


@dataclass(frozen=True, slots=True)
class Suspend(Amendment):
    scope: Scope = field(default_factory=Scope)


@dataclass(frozen=True, slots=True)
class Resume(Amendment):
    """Brings back a suspended rule, or a lifted one."""


@dataclass(frozen=True, slots=True)
class Narrow(Amendment):
    """ "That only applies to src/billing", "only above 100"."""

    where: tuple[Selector, ...] = ()
    bound: Bound | None = None


@dataclass(frozen=True, slots=True)
class Widen(Amendment):
    """ "Same for develop" gives `where`; "that goes for merging too" gives `actions`.

    A selector with the fact `name` stands for a bare word, and extends whichever selector the rule has.
    The same holds for `Narrow` and `Except`.
    """

    where: tuple[Selector, ...] = ()
    actions: tuple[Action, ...] = ()
    instead_of: tuple[Selector, ...] = ()
    """The targets that `where` replaces: "I meant trunk, not main"."""


@dataclass(frozen=True, slots=True)
class Generalise(Amendment):
    """ "Make that any table": the rule no longer selects by these facts."""

    facts: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Except(Amendment):
    """ "That doesn't apply to the README"."""

    where: tuple[Selector, ...] = ()


@dataclass(frozen=True, slots=True)
class Unexcept(Amendment):
    """ "Cancel the README exception". With no `where`, it is every exception of the rule."""

    where: tuple[Selector, ...] = ()


@dataclass(frozen=True, slots=True)
class Retune(Amendment):
    """ "Make the limit 100": a new amount, count or length."""

    number: Decimal = Decimal(0)


@dataclass(frozen=True, slots=True)
class Reweigh(Amendment):
    """ "Just ask me instead" turns a denial into a question, and "don't even ask" does the reverse."""

    ask: bool = True


@dataclass(frozen=True, slots=True)
class Keep(Amendment):
    """ "Remember that for this project", "in all future sessions"."""

    reach: Reach = "project"


@dataclass(frozen=True, slots=True)
class Confirm(Amendment):
    """ "Make that a rule": promotes a remark, or confirms a rule that rulekeep was unsure of."""


@dataclass(frozen=True, slots=True)
class Conclude(Amendment):
    """ "The audit is over" ends the rule, or the pause, that was to last until then."""

    meets: tuple[tuple[str, ...], ...] = ()
    """The conditions that it meets, each as the words that such a condition holds."""


@dataclass(frozen=True, slots=True)
class Undo:
    """ "Undo that rule change"."""


@dataclass(frozen=True, slots=True)
class Recite:
    """ "Which rules apply?"."""


@dataclass(frozen=True, slots=True)
class Fact:
    """ "My number is ...": something that a later rule may refer to."""

    name: str
    value: str


Rewriting = Narrow | Widen | Generalise | Except | Unexcept | Retune | Reweigh
AnyAmendment = Revoke | Suspend | Resume | Keep | Confirm | Conclude | Rewriting


@dataclass(frozen=True, slots=True)
class Guess:
    """A change that the words only hint at. It counts if the rules bear it out, and is else ignored."""

    change: Permit | AnyAmendment
    sentence: str
    """If the guess is right, no part of this sentence is a reminder or a remark."""
    named: bool = False
    """The user speaks of a rule as such."""
    likely: bool = False
    """The scorer takes the sentence for a lifting."""
    where: tuple[Selector, ...] = ()
    """The paths, branches and the like that it names."""
    numbers: tuple[Decimal, ...] = ()
    admitted: bool = False
    """The user owns up to a slip of their own."""
    displaces: tuple[Directive, ...] | None = None
    """Set if it reads several clauses as one correction: what they would else say, one by one."""

    @property
    def reference(self) -> Reference:
        return self.change.what if isinstance(self.change, Permit) else self.change.rule


Plain = State | Permit | Request | Answer | GoAhead | TaskEnd | AnyAmendment | Undo | Recite | Fact
Directive = Plain | Guess


Doubt = Literal["all", "extent"]
"""Whether the turn may give no leave at all, or less than it seems to."""


@dataclass(frozen=True, slots=True)
class Reading:
    """One turn, understood: its directives in the order said, and the language it was said in."""

    directives: tuple[Directive, ...] = ()
    language: str = "en"
    withheld: tuple[Directive, ...] = ()
    """Leave that the turn itself takes back or hedges. It changes nothing."""
    doubt: Doubt | None = None


def loosens(said: Directive) -> bool:
    change = said.change if isinstance(said, Guess) else said
    agrees = isinstance(change, Answer) and change.yes
    return agrees or isinstance(change, Permit | GoAhead | Revoke | Suspend | Except)
