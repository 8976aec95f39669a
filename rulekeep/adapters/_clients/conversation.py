"""One conversation of a loop that the application writes. It holds nothing: all state is in the store."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from rulekeep.adapters._api import Session
from rulekeep.adapters._clients.api import Api, Json, plain
from rulekeep.adapters._clients.batch import Batch, Job
from rulekeep.adapters._clients.executing import Tools, by_name
from rulekeep.adapters._clients.step import Step
from rulekeep.adapters._frameworks import Run
from rulekeep.adapters._frameworks.sessions import last_receipts
from rulekeep.engine import validation
from rulekeep.errors import UsageError

Answers = bool | Mapping[str, bool] | None


class BaseConversation(ABC):
    _APIS: ClassVar[tuple[Api, ...]]

    def __init__(self, run: Callable[[], Run], warn_unguarded: Callable[[Iterable[str]], None]) -> None:
        self._run = run
        self._warn_unguarded = warn_unguarded

    @property
    def session(self) -> Session:
        return self._run().session()

    def observe(self, text: str, *, turn_id: str = "") -> list[str]:
        """Read what the user typed, and return what it did to the rules, in lines to show them.

        The same words again, before the model has answered them, are a retry and are not read twice.
        """
        run = self._run()
        run.hear(validation.text("text", text), validation.text("turn_id", turn_id))
        if run.outermost and text.strip():
            with run._warning("the receipts"):
                return last_receipts(run.session())
        return []

    @abstractmethod
    def request(self, **params: Any) -> Json:
        """The parameters of a model request, with the rules after the static system text."""

    def respond(self, response: object, tools: Tools = ()) -> Step:
        """Run the calls of a response that the rules allow, or check its final reply."""
        work = self._read(response, tools)
        return work.now() if isinstance(work, Batch) else work

    def resume(self, step: Step, tools: Tools = (), *, approve: Answers = None) -> Step:
        """The step with the results of its held calls. An approved one runs, once.

        `approve` answers all of them, or each by its id. One with no answer goes by the session.
        """
        return self._resumed(step, tools, approve).now() if _checked(step).held else step

    async def aobserve(self, text: str, *, turn_id: str = "") -> list[str]:
        """`observe`, without blocking the event loop."""
        return await asyncio.to_thread(self.observe, text, turn_id=turn_id)

    async def arequest(self, **params: Any) -> Json:
        """`request`, without blocking the event loop."""
        return await asyncio.to_thread(self.request, **params)

    async def arespond(self, response: object, tools: Tools = ()) -> Step:
        """`respond` for async tools. Plain ones run in a thread."""
        work = await asyncio.to_thread(self._read, response, tools)
        return await work.awaited() if isinstance(work, Batch) else work

    async def aresume(self, step: Step, tools: Tools = (), *, approve: Answers = None) -> Step:
        """`resume` for async tools. Plain ones run in a thread."""
        return await self._resumed(step, tools, approve).awaited() if _checked(step).held else step

    def _read(self, response: object, tools: Tools) -> Batch | Step:
        run, functions, data = self._run(), by_name(tools), self._as_json(response)
        for api in self._APIS:
            if reading := api.read(data):
                break
        else:
            raise UsageError(
                f"a {type(response).__name__} is not a response that this helper reads; "
                "pass the whole response, and of a stream its final one"
            )
        if reading.compaction:
            run.compacted(reading.compaction)
        if reading.calls or reading.goes_on:
            run.said(reading.text)
        if reading.calls:
            last = len(reading.calls) - 1
            jobs = [
                Job(n, call, cut_off=reading.cut_off and n == last) for n, call in enumerate(reading.calls)
            ]
            return Batch(run, api, functions, jobs, {}, [], reading.text)
        if reading.goes_on:
            return Step(api=api.name, text=reading.text)
        if feedback := run.review(reading.text):
            return Step(api=api.name, messages=[api.feedback(feedback)], text=reading.text)
        return Step(api=api.name, text=reading.text, done=True)

    def _as_json(self, response: object) -> Json:
        return plain(response)

    def _resumed(self, step: Step, tools: Tools, approve: Answers) -> Batch:
        api = next((api for api in self._APIS if api.name == step.api), None)
        if api is None:
            raise UsageError(f"this step is of the {step.api} API; resume it with that provider's helper")
        ids = [call.id for call in step.held]
        answers = (
            approve
            if isinstance(approve, Mapping)
            else {}
            if approve is None
            else dict.fromkeys(ids, approve)
        )
        for id, answer in answers.items():
            validation.choice("approve", id, ids)
            validation.flag("approve", answer)
        functions = by_name(tools)
        for call in step.held:
            if not (call.tool in functions or api.wanted(call.item).remote):
                raise UsageError(f"the held call needs the tool {call.tool}; pass the tools that respond had")
        jobs = [Job(call.position, call.item, answers.get(call.id)) for call in step.held]
        results = dict(enumerate(api.results_in(step.messages)))
        return Batch(self._run(), api, functions, jobs, results, [], step.text)


def _checked(step: Step) -> Step:
    if not isinstance(step, Step):
        raise UsageError(f"step is a {type(step).__name__}; read a saved one with Step.model_validate_json")
    return step
