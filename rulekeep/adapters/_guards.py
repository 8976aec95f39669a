"""Wrapping a tool function so that each call is checked first, and its outcome recorded."""

from __future__ import annotations

import asyncio
import functools
import inspect
import logging
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator, Iterator, Mapping
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from rulekeep.adapters._arguments import Binder, as_data
from rulekeep.engine.calls import Decision
from rulekeep.engine.session import BaseSession
from rulekeep.errors import RulekeepError, UsageError

_MOST_RIVALS = 100
"""How many identical calls, made at the same time, may take an approval from one another."""


class Stopped(RulekeepError):
    """A guarded function did not run. The message is the reason, written for the agent."""

    def __init__(self, decision: Decision, tool: str, arguments: Mapping[str, Any]) -> None:
        super().__init__(decision, tool, arguments)
        self.decision = decision
        self.tool = tool
        self.arguments = arguments
        self.reason = decision.reason
        self.rules = decision.rules

    def __str__(self) -> str:
        return self.reason


class Denied(Stopped):
    """A rule forbids the call, the user refused it, or it could not be checked."""


class ApprovalRequired(Stopped):
    """The call is held. After `session.approve(held.id)`, the same call runs once."""

    @property
    def id(self) -> str:
        return self.decision.approval or ""


Approver = Callable[[ApprovalRequired], bool | Awaitable[bool]]


@dataclass(frozen=True, slots=True)
class Options:
    session: Callable[[], tuple[BaseSession, Approver | None]]
    """Finds the session when the function is called."""
    name: str | None
    effects: tuple[str, ...]
    return_reason: bool


class _Run:
    """One call of a guarded function."""

    def __init__(self, options: Options, tool: str, arguments: Mapping[str, Any]) -> None:
        self._session, self._approver = options.session()
        self._options = options
        self._tool = tool
        self._arguments = arguments
        self._id = uuid.uuid4().hex

    def refusal(self) -> str | None:
        """None if the function may run. Otherwise raises, or returns the reason if so configured."""
        stop = self._check()
        if isinstance(stop, ApprovalRequired) and self._approver:
            answer = self._approver(stop)
            if inspect.isawaitable(answer):
                getattr(answer, "close", lambda: None)()
                raise UsageError(f"the approver is async but {self._tool} is not; make both the same")
            stop = self._answer(stop, answer)
        return self._refuse(stop)

    async def async_refusal(self) -> str | None:
        stop = await asyncio.to_thread(self._check)
        if isinstance(stop, ApprovalRequired) and self._approver:
            # A plain approver may wait for a person, so it must not run on the event loop.
            answer = await asyncio.to_thread(self._approver, stop)
            stop = await asyncio.to_thread(
                self._answer, stop, await answer if inspect.isawaitable(answer) else answer
            )
        return self._refuse(stop)

    def _check(self) -> Stopped | None:
        decision = self._session.check(
            self._tool, as_data(self._arguments), call_id=self._id, effects=self._options.effects
        )
        if decision.verdict == "allow":
            return None
        return (ApprovalRequired if decision.verdict == "ask" else Denied)(
            decision, self._tool, self._arguments
        )

    def _answer(self, held: ApprovalRequired, approved: object) -> Stopped | None:
        if not isinstance(approved, bool):
            raise UsageError(f"the approver returned {approved!r}; return True or False")
        stop: Stopped | None = held
        for _ in range(_MOST_RIVALS):
            if not (isinstance(stop, ApprovalRequired) and stop.rules == held.rules):
                break
            with suppress(UsageError):  # Someone else has answered it meanwhile; the check tells how.
                (self._session.approve if approved else self._session.reject)(stop.id)
            stop = self._check()
        return stop

    def _refuse(self, stop: Stopped | None) -> str | None:
        if stop is not None and not self._options.return_reason:
            raise stop
        return None if stop is None else stop.reason

    def record(self, ok: bool) -> None:
        """The function has run, so a failing store must not hide its outcome. The next check reports it."""
        try:
            self._session.record_result(self._id, ok=ok)
        except RulekeepError as error:
            logging.getLogger("rulekeep").warning("the result of %s was not recorded: %s", self._tool, error)

    @contextmanager
    def recorded(self) -> Iterator[None]:
        ok = False
        try:
            yield
            ok = True
        finally:
            self.record(ok)

    async def awaited(self, outcome: Awaitable[Any]) -> Any:
        async with self.async_recorded():
            return await outcome

    @asynccontextmanager
    async def async_recorded(self) -> AsyncIterator[None]:
        ok = False
        try:
            yield
            ok = True
        finally:
            await asyncio.to_thread(self.record, ok)


def wrap(function: Any, options: Options) -> Any:
    """The guarded function: of the same kind, with the same name, signature and annotations."""
    if isinstance(function, staticmethod | classmethod):
        return type(function)(wrap(function.__func__, options))
    if not callable(function):
        raise UsageError(
            f"guard got {function!r}, not a function; pass options by name, as in guard(effects=...)"
        )
    binder = Binder(function)
    tool = options.name or binder.name

    def start(*args: Any, **kwargs: Any) -> _Run:
        return _Run(options, tool, binder.arguments(args, kwargs))

    kinds = (function, type(function).__call__)
    if any(map(inspect.isasyncgenfunction, kinds)):
        wrapper = _async_generator(function, start)
    elif any(map(inspect.iscoroutinefunction, kinds)):
        wrapper = _coroutine(function, start)
    elif any(map(inspect.isgeneratorfunction, kinds)):
        wrapper = _generator(function, start)
    else:
        wrapper = _plain(function, start)
    wrapper.__name__ = binder.name
    return functools.wraps(function)(wrapper)


def _plain(function: Callable[..., Any], start: Callable[..., _Run]) -> Callable[..., Any]:
    def guarded(*args: Any, **kwargs: Any) -> Any:
        run = start(*args, **kwargs)
        if reason := run.refusal():
            return reason
        try:
            result = function(*args, **kwargs)
        except BaseException:
            run.record(ok=False)
            raise
        if inspect.iscoroutine(result):  # An async function behind a plain decorator has not run yet.
            return run.awaited(result)
        run.record(ok=True)
        return result

    return guarded


def _coroutine(function: Callable[..., Any], start: Callable[..., _Run]) -> Callable[..., Any]:
    async def guarded(*args: Any, **kwargs: Any) -> Any:
        run = start(*args, **kwargs)
        if reason := await run.async_refusal():
            return reason
        return await run.awaited(function(*args, **kwargs))

    return guarded


def _generator(function: Callable[..., Any], start: Callable[..., _Run]) -> Callable[..., Any]:
    """Checked when the first item is asked for, which is when its body would begin."""

    def guarded(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        run = start(*args, **kwargs)
        if reason := run.refusal():
            yield reason
            return None
        with run.recorded():
            return (yield from function(*args, **kwargs))

    return guarded


def _async_generator(function: Callable[..., Any], start: Callable[..., _Run]) -> Callable[..., Any]:
    async def guarded(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        run = start(*args, **kwargs)
        if reason := await run.async_refusal():
            yield reason
            return
        # There is no `yield from` here, so values and exceptions are passed in by hand.
        async with run.async_recorded(), aclosing(function(*args, **kwargs)) as inner:
            step = inner.asend(None)
            while True:
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
                    step = inner.asend((yield item))
                except Exception as error:
                    step = inner.athrow(error)

    return guarded
