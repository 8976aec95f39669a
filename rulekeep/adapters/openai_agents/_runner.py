"""The runner: starting a turn, and the loop that has a bad reply written again."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

from agents import Agent, RunConfig, Runner, RunResult, RunResultStreaming, RunState, TResponseInputItem

from rulekeep.adapters._frameworks import Keeper, Options
from rulekeep.adapters.openai_agents import _agents, _requests
from rulekeep.adapters.openai_agents._turn import Turn

Input = str | list[TResponseInputItem] | RunState[Any]


class RulekeepRunner(Keeper[Any]):
    """Runs agents as `Runner` does, with the same arguments, and keeps each conversation's rules.

    `session=` and `owner=` may be functions of the run's `context`.
    """

    _HOW_TO_NAME = "run it with a session, a conversation_id or a RunConfig that has a group_id"

    def __init__(self, **options: Unpack[Options[Any]]) -> None:
        super().__init__(**options)
        _agents.bind()

    async def run(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        turn, options = self._start(input, options, streamed=False)
        with turn.active():
            result = await Runner.run(starting_agent, input, **options)
            while feedback := await asyncio.to_thread(_review, turn, result):
                result = _after(result, await Runner.run(**_retry(result, feedback, options)))
        return result

    def run_sync(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResult:
        turn, options = self._start(input, options, streamed=False)
        with turn.active():
            result = Runner.run_sync(starting_agent, input, **options)
            while feedback := _review(turn, result):
                result = _after(result, Runner.run_sync(**_retry(result, feedback, options)))
        return result

    def run_streamed(self, starting_agent: Agent[Any], input: Input, **options: Any) -> RunResultStreaming:
        """The reply is checked once it has been streamed, and is not written again."""
        turn, options = self._start(input, options, streamed=True)
        with turn.active():
            return Runner.run_streamed(starting_agent, input, **options)

    def _start(self, input: Input, options: dict[str, Any], *, streamed: bool) -> tuple[Turn, dict[str, Any]]:
        config = options.get("run_config") or {}
        config = config if isinstance(config, RunConfig) else RunConfig(**config)
        context, resumed = options.get("context"), set()
        if isinstance(input, RunState):
            if context is None and input._context:
                context = input._context.context
            resumed = {item.call_id for item in input.get_interruptions() if item.call_id}
            input = input.pending_input
        run = self._run(context, _conversation(options) or config.group_id)
        turn = Turn(run, _requests.prompts_in(input), resumed, self._warn_unguarded)
        _agents.bind()
        config = replace(
            config, call_model_input_filter=_requests.filter_after(config.call_model_input_filter)
        )
        if streamed:
            config.output_guardrails = [*(config.output_guardrails or ()), _requests.streamed_reply]
        return turn, {**options, "run_config": config}


def _conversation(options: dict[str, Any]) -> str | None:
    with suppress(ValueError):  # A session on OpenAI's server has no id until it is first used.
        if (session := options.get("session")) is not None:
            return str(session.session_id)
    return options.get("conversation_id")


def _review(turn: Turn, result: RunResult) -> str:
    if result.interruptions:
        turn.run.said(_requests.said_in(result))
        return ""
    return turn.run.review_output(result.final_output)


def _retry(result: RunResult, feedback: str, options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a run that goes on from this one, wherever its history is kept."""
    input: list[TResponseInputItem] = [{"role": "user", "content": feedback}]
    again = {**options, "starting_agent": result.last_agent, "context": result.context_wrapper.context}
    if options.get("previous_response_id") or options.get("auto_previous_response_id"):
        return {**again, "input": input, "previous_response_id": result.last_response_id}
    is_kept = options.get("session") is not None or options.get("conversation_id")
    return {**again, "input": input if is_kept else [*result.to_input_list(mode="normalized"), *input]}


def _after(earlier: RunResult, result: RunResult) -> RunResult:
    result.context_wrapper.usage.add(earlier.context_wrapper.usage)
    return result
