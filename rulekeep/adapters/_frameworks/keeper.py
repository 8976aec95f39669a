"""The options that every adapter takes, and finding the session of a run."""

from __future__ import annotations

import asyncio
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Generic, TypedDict, TypeVar, Unpack

from rulekeep.adapters._api import Session
from rulekeep.adapters._frameworks.run import Run, enclosing_run
from rulekeep.adapters._frameworks.sessions import Sessions, last_receipts
from rulekeep.engine import validation
from rulekeep.engine.models.compiler import Choice
from rulekeep.engine.outside import OutsidePolicy
from rulekeep.engine.reply_check import RETRIES
from rulekeep.engine.reporting import OnChange, OnDecision
from rulekeep.engine.session import Folder
from rulekeep.engine.store.database import Location
from rulekeep.errors import UsageError, suggest

Context = TypeVar("Context")


class Options(TypedDict, Generic[Context], total=False):
    session: str | Callable[[Context], str | None] | None
    """The session's id, or a function of the framework's context. By default the conversation's id."""
    owner: str | Callable[[Context], str | None] | None
    """The user, or a function of the framework's context."""
    retries: int
    """How often in a turn a reply that breaks a rule is sent back."""
    propose: bool
    """Whether the agent gets the `propose` tool, and is invited to use it."""
    subagent: bool | None
    """Whether another agent writes this one's prompts. By default rulekeep goes by where it is run."""
    effects: Mapping[str, Iterable[str]]
    """By a tool's name, what it does, where the name does not say."""
    store: Location
    cwd: Folder
    rules_file: Folder
    compiler: Choice
    policy: OutsidePolicy | None
    on_decision: OnDecision | None
    on_change: OnChange | None


class Keeper(Generic[Context]):
    """The base of every adapter. One serves any number of conversations at once."""

    _HOW_TO_NAME: ClassVar[str] = "give the conversation an id"
    """The framework's own way to name a conversation, for the error about a run that has no name."""

    def __init__(self, **options: Unpack[Options[Context]]) -> None:
        given: dict[str, Any] = dict(options)
        for unknown in given.keys() - Options.__annotations__.keys():
            raise UsageError(f'there is no option "{unknown}"; {suggest(unknown, Options.__annotations__)}')
        self._chosen = {name: given.pop(name, None) for name in ("session", "owner")}
        for name, choice in self._chosen.items():
            if not (choice is None or callable(choice)):
                validation.name(name, choice)
        self._retries = validation.number("retries", given.pop("retries", RETRIES))
        self._proposes = validation.flag("propose", given.pop("propose", False))
        subagent = given.pop("subagent", None)
        self._is_subagent = None if subagent is None else validation.flag("subagent", subagent)
        self._effects = _declared(given.pop("effects", {}))
        self._sessions = Sessions(**given)
        self._warned: set[str] = set()

    def session(self, id: str, *, owner: str | None = None) -> Session:
        """A conversation's `Session`, opened with this adapter's options."""
        fixed = self._chosen["owner"]
        return self._sessions.open(id, owner or (None if callable(fixed) else fixed))

    def receipts(self, id: str, *, owner: str | None = None) -> list[str]:
        """What the user's last turn did to the rules, in lines to show them."""
        return last_receipts(self.session(id, owner=owner))

    async def asession(self, id: str, *, owner: str | None = None) -> Session:
        """`session`, without blocking the event loop."""
        return await asyncio.to_thread(self.session, id, owner=owner)

    async def areceipts(self, id: str, *, owner: str | None = None) -> list[str]:
        """`receipts`, without blocking the event loop."""
        return await asyncio.to_thread(self.receipts, id, owner=owner)

    def _run(
        self,
        context: Context,
        conversation: str | None,
        *,
        user: str | None = None,
        agent: str = "",
        nested: bool = False,
    ) -> Run:
        """The run that an event belongs to. `conversation` and `user` are the framework's own ids.

        Inside a guarded tool it is a subagent's run in the caller's session, whatever its own options say.
        """
        if parent := enclosing_run():
            for option in self._sessions.missing_from(parent.sessions):
                raise UsageError(
                    f"a subagent runs in its caller's session, where its own {option}= would not hold; "
                    "give both agents the same one"
                )
            effects = {**parent.effects, **self._effects}
            return replace(parent, agent=agent or "subagent", outermost=False, effects=effects)
        session = self._choose("session", context, conversation)
        if session is None:
            raise UsageError(
                "this run has no conversation id, so rulekeep cannot tell whose rules apply; "
                f"{self._HOW_TO_NAME}, or pass session= to {type(self).__name__}"
            )
        outermost = not (nested if self._is_subagent is None else self._is_subagent)
        owner = self._choose("owner", context, user)
        agent = agent or ("" if outermost else "subagent")
        return Run(
            self._sessions, session, owner, agent, outermost, self._retries, self._proposes, self._effects
        )

    def _choose(self, option: str, context: Context, default: str | None) -> str | None:
        """A function that finds no name is an error: falling back could put two users in one session."""
        choice = self._chosen[option]
        if callable(choice):
            return validation.name(f"{option}(...)", choice(context))
        name = choice or default
        return validation.name(option, name) if name else None

    def _warn_unguarded(self, tools: Iterable[str]) -> None:
        """Name, once each, the tools whose calls rulekeep never sees."""
        if new := sorted(set(tools) - self._warned):
            warnings.warn(
                f"rulekeep cannot check calls of {', '.join(new)}, which the framework does not hand to it; "
                "the rules are only restated for them. Use function tools where a rule must hold",
                stacklevel=2,
            )
            self._warned.update(new)


def _declared(effects: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(effects, Mapping):
        raise UsageError('effects= takes the effects by tool, as in {"settle": ["payment"]}')
    return {validation.name("effects", tool): validation.effect_names(does) for tool, does in effects.items()}
