"""The Python interface: `Session`, with its guards and async forms, and the context-bound `guard`."""

from __future__ import annotations

import asyncio
import copy
import functools
from collections.abc import Callable, Coroutine, Iterable
from contextvars import ContextVar
from datetime import datetime
from typing import Any, Concatenate, Literal, ParamSpec, Protocol, Self, TypeVar, overload

from rulekeep.adapters._guards import Approver, Options, wrap
from rulekeep.adapters._tool import Tool, propose_tool
from rulekeep.engine import analysis, validation
from rulekeep.engine.models.compiler import Choice
from rulekeep.engine.outside import PolicyChoice
from rulekeep.engine.reporting import OnChange, OnDecision
from rulekeep.engine.session import BaseSession, Folder
from rulekeep.engine.store import directory
from rulekeep.engine.store.database import Location, open_database
from rulekeep.engine.workspace import Clock
from rulekeep.errors import UsageError

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")
F = TypeVar("F", bound=Callable[..., Any])

_entered: ContextVar[tuple[Session, ...]] = ContextVar("rulekeep_sessions", default=())
analysis.load()  # So that an application's first check does not wait for it.


class _ReasonDecorator(Protocol):
    """Decorates a function that may return the reason for a stop in place of its result."""

    @overload
    def __call__(
        self, function: Callable[P, Coroutine[Any, Any, R]], /
    ) -> Callable[P, Coroutine[Any, Any, R | str]]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Callable[P, R | str]: ...


class Guard:
    """The decorator, as `@guard` or `@guard(...)`."""

    def __init__(self, session: Callable[[], Session]) -> None:
        self._session = session

    @overload
    def __call__(
        self,
        function: F,
        /,
        *,
        effects: Iterable[str] = (),
        name: str | None = None,
        return_reason: Literal[False] = False,
    ) -> F: ...
    @overload
    def __call__(
        self,
        function: Callable[P, Coroutine[Any, Any, R]],
        /,
        *,
        effects: Iterable[str] = (),
        name: str | None = None,
        return_reason: bool,
    ) -> Callable[P, Coroutine[Any, Any, R | str]]: ...
    @overload
    def __call__(
        self,
        function: Callable[P, R],
        /,
        *,
        effects: Iterable[str] = (),
        name: str | None = None,
        return_reason: bool,
    ) -> Callable[P, R | str]: ...
    @overload
    def __call__(
        self,
        /,
        *,
        effects: Iterable[str] = (),
        name: str | None = None,
        return_reason: Literal[False] = False,
    ) -> Callable[[F], F]: ...
    @overload
    def __call__(
        self, /, *, effects: Iterable[str] = (), name: str | None = None, return_reason: bool
    ) -> _ReasonDecorator: ...
    def __call__(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        effects: Iterable[str] = (),
        name: str | None = None,
        return_reason: bool = False,
    ) -> Any:
        """Check each call of a tool function before it runs.

        `effects` declares what it does, if its name does not say. `name` is the tool's name, if that is
        not the function's. With `return_reason` a stopped call returns the reason, for the model to
        read, instead of raising `Denied` or `ApprovalRequired`.
        """
        name = None if name is None else validation.name("name", name)
        options = Options(self._find, name, validation.effect_names(effects), return_reason)
        return (lambda later: wrap(later, options)) if function is None else wrap(function, options)

    def _find(self) -> tuple[BaseSession, Approver | None]:
        session = self._session()
        return session, session.approver


def _current() -> Session:
    if entered := _entered.get():
        return entered[-1]
    raise UsageError(
        "a guarded function was called with no session, so it did not run; "
        "call it inside `with session:`, or decorate it with @session.guard"
    )


guard = Guard(_current)
"""Guards a function with the session of the enclosing `with session:`. With none, it refuses to run."""


def _in_thread(
    method: Callable[Concatenate[S, P], R],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, R]]:
    name = method.__name__

    @functools.wraps(method)
    async def threaded(self: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        overridable: Callable[P, R] = getattr(self, name)
        return await asyncio.to_thread(overridable, *args, **kwargs)

    threaded.__name__, threaded.__qualname__ = f"a{name}", f"Session.a{name}"
    threaded.__doc__ = f"`{name}`, without blocking the event loop."
    return threaded


class Session(BaseSession):
    """One conversation's rules. Opens the session with this id, or starts it.

    `store` is a path or a SQLAlchemy URL. `cwd` is the project's folder. `owner` names the user, on a
    server that has several. `rules_file` holds the operator's locked rules. `approver` is asked about
    each call that a guard holds, and returns whether it may run. `compiler` is a language model that
    reads each turn after the grammar: by default the one that the environment names, and with False none.
    `policy` is an outside policy, such as `OpaPolicy`, that has a say in every call: by default the one
    that the environment names, and with False none. `on_decision` and `on_change` are told of each
    decision and each change to the rules.
    """

    def __init__(
        self,
        id: str,
        *,
        store: Location = None,
        cwd: Folder = None,
        owner: str | None = None,
        rules_file: Folder = None,
        approver: Approver | None = None,
        compiler: Choice = None,
        policy: PolicyChoice = None,
        on_decision: OnDecision | None = None,
        on_change: OnChange | None = None,
        clock: Clock = datetime.now,
    ) -> None:
        self.approver = validation.optional_function("approver", approver)
        super().__init__(
            id,
            store=store,
            cwd=cwd,
            owner=owner,
            rules_file=rules_file,
            compiler=compiler,
            policy=policy,
            on_decision=on_decision,
            on_change=on_change,
            clock=clock,
        )

    @property
    def guard(self) -> Guard:
        """Guards a function with this session: `@session.guard`."""
        return Guard(lambda: self)

    @property
    def propose_tool(self) -> Tool:
        """`propose` as a tool for the agent. It answers with the receipt, or with what to mend."""
        return propose_tool(self)

    def fork(self, id: str) -> Session:
        """A new session that starts with this one's rules and used limits, and then goes its own way."""
        fork = copy.copy(self)
        fork._workspace = self._workspace.fork(validation.name("id", id))
        return fork

    def forget(self) -> None:
        """Erase this session from the store for good. Rules that were kept from it stay."""
        directory.forget_session(self._workspace.database, self.id)

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    aobserve = _in_thread(BaseSession.observe)
    aobserve_assistant = _in_thread(BaseSession.observe_assistant)
    apropose = _in_thread(BaseSession.propose)
    ainvitation = _in_thread(BaseSession.invitation)
    acheck = _in_thread(BaseSession.check)
    aexplain = _in_thread(BaseSession.explain)
    arecord_result = _in_thread(BaseSession.record_result)
    acheck_reply = _in_thread(BaseSession.check_reply)
    arender = _in_thread(BaseSession.render)
    arecord_compaction = _in_thread(BaseSession.record_compaction)
    arules = _in_thread(BaseSession.rules)
    arule = _in_thread(BaseSession.rule)
    ahistory = _in_thread(BaseSession.history)
    aadd = _in_thread(BaseSession.add)
    aedit = _in_thread(BaseSession.edit)
    arevoke = _in_thread(BaseSession.revoke)
    asuspend = _in_thread(BaseSession.suspend)
    aresume = _in_thread(BaseSession.resume)
    aconfirm = _in_thread(BaseSession.confirm)
    akeep = _in_thread(BaseSession.keep)
    aundo = _in_thread(BaseSession.undo)
    astopped = _in_thread(BaseSession.stopped)
    apending = _in_thread(BaseSession.pending)
    aapprove = _in_thread(BaseSession.approve)
    areject = _in_thread(BaseSession.reject)
    afork = _in_thread(fork)
    aforget = _in_thread(forget)


def forget_owner(owner: str, *, store: Location = None) -> int:
    """Erase an owner's sessions and kept rules for good. Returns how many sessions that were."""
    return directory.forget_owner(open_database(store), validation.name("owner", owner))
