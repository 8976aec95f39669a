"""The calls of one response: each is checked just before its turn to run, and each gets a result."""

from __future__ import annotations

import asyncio
import functools
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from rulekeep.adapters._clients.api import Api, Json, Result, Wanted, as_object
from rulekeep.adapters._clients.executing import Execution, Function, Refusal, as_bound, is_async
from rulekeep.adapters._clients.step import HeldCall, Step
from rulekeep.adapters._frameworks import Run, ToolCall
from rulekeep.adapters._guards import Stopped
from rulekeep.errors import UsageError
from rulekeep.grammar.model.prompts import TOOL_NAME

_log = logging.getLogger("rulekeep")


@dataclass(frozen=True, slots=True)
class Job:
    position: int
    item: Json
    answer: bool | None = None
    cut_off: bool = False


class _Unfit(Exception):
    """The model's mistake, which it is told about."""


@dataclass(slots=True)
class Batch:
    run: Run
    api: Api
    tools: Mapping[str, Function]
    jobs: list[Job]
    results: dict[int, Json]
    """By position. On resuming, those of the calls that did not wait are here already."""
    held: list[HeldCall]
    text: str

    def now(self) -> Step:
        if name := next((name for name, tool in self.tools.items() if is_async(tool)), None):
            raise UsageError(f"the tool {name} is async; use arespond and aresume")
        for job in self.jobs:
            with self._settling(job) as settle:
                settle(self._propose(job) or self._execution(job).now())
        return self._step()

    async def awaited(self) -> Step:
        for job in self.jobs:
            with self._settling(job) as settle:
                settle(await asyncio.to_thread(self._propose, job) or await self._execution(job).awaited())
        return self._step()

    def _propose(self, job: Job) -> str:
        """The receipt, if the call is a proposal. It can only tighten, so no rule stops it."""
        wanted = self.api.wanted(job.item)
        if not (self.run.proposes and wanted.tool == TOOL_NAME):
            return ""
        arguments = _arguments(wanted)
        return self.run.propose(arguments.get("quote", ""), arguments.get("policy"))

    def _execution(self, job: Job) -> Execution:
        wanted = self.api.wanted(job.item)
        if job.cut_off:
            raise _Unfit("This call was cut off at the token limit, so it did not run.")
        arguments = _arguments(wanted)
        function = None if wanted.remote else self.tools.get(wanted.tool)
        if not (function or wanted.remote):
            raise _Unfit(f'There is no tool "{wanted.tool}".')
        name, seen = wanted.seen_as or (wanted.tool, None)
        call = ToolCall(wanted.id, name, seen or (as_bound(function, arguments) if function else arguments))
        succeeded = functools.partial(self.api.succeeded, job.item)
        return Execution(self.run, call, function, arguments, job.answer, succeeded)

    @contextmanager
    def _settling(self, job: Job) -> Iterator[Callable[[object], None]]:
        """A call that fails gets a result too, or those of the calls that have run would be lost."""

        def settle(output: object, ok: bool = True) -> None:
            self.results[job.position] = self.api.result(job.item, Result(output, ok))

        wanted = self.api.wanted(job.item)
        try:
            yield settle
        except Refusal as refusal:
            decision = refusal.decision
            settle(decision.reason, ok=False)
            if decision.approval:
                call = HeldCall(
                    id=wanted.id,
                    tool=wanted.tool,
                    arguments=_arguments(wanted),
                    approval=decision.approval,
                    rules=decision.rules,
                    reason=decision.reason,
                    item=job.item,
                    position=job.position,
                )
                self.held.append(call)
        except (_Unfit, Stopped) as error:
            settle(str(error), ok=False)
        except Exception as error:
            _log.exception("the tool %s failed", wanted.tool)
            settle(f"{type(error).__name__}: {error}", ok=False)

    def _step(self) -> Step:
        messages = self.api.messages_of([self.results[position] for position in sorted(self.results)])
        return Step(api=self.api.name, messages=messages, held=self.held, text=self.text)


def _arguments(wanted: Wanted) -> Json:
    if (arguments := as_object(wanted.arguments)) is None:
        raise _Unfit("The arguments are not a JSON object, so the call did not run.")
    return arguments
