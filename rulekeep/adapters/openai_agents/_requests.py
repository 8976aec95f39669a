"""What goes to the model and comes back: the user's prompts, the rules, and a streamed reply."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from agents import GuardrailFunctionOutput, ItemHelpers, RunResult, output_guardrail
from agents.run import CallModelData, CallModelInputFilter, ModelInputData

from rulekeep.adapters._frameworks import Run
from rulekeep.adapters.openai_agents._turn import Turn, current


def prompts_in(input: str | list[Any]) -> list[str]:
    """What the user has written since the agent last spoke or acted."""
    if isinstance(input, str):
        return [input]
    unanswered = takewhile(lambda item: item.get("role") in ("user", "system", "developer"), reversed(input))
    return [_text(item["content"]) for item in unanswered if item["role"] == "user"][::-1]


def _text(content: str | list[Any]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part.get("type") == "input_text")


def said_in(result: RunResult) -> str:
    return ItemHelpers.text_message_outputs(result.new_items)


async def with_rules(turn: Turn | None, instructions: str | None) -> str | None:
    rules = await asyncio.to_thread(turn.run.instructions) if turn else ""
    if rules in (instructions or ""):
        return instructions
    return f"{instructions}\n\n{rules}" if instructions else rules


def filter_after(own: CallModelInputFilter | None) -> CallModelInputFilter:
    """A run has one filter, so the application's is called from here. It cannot drop the rules."""

    async def filter(data: CallModelData[Any]) -> ModelInputData:
        given, instructions = data.model_data, data.model_data.instructions
        turn = current.get()
        if turn:
            await asyncio.to_thread(_note, turn.run, turn.asked, given.input)
        filtered = own(data) if own else given
        filtered = await filtered if inspect.isawaitable(filtered) else filtered
        if filtered.instructions != instructions:
            return replace(filtered, instructions=await with_rules(turn, filtered.instructions))
        return filtered

    return filter


def _note(run: Run, asked: set[str], items: Sequence[Any]) -> None:
    """A paused call that has an output, and never came to its guardrail, was rejected."""
    if compactions := [item for item in items if item.get("type") == "compaction"]:
        run.compacted(compactions[-1]["encrypted_content"])
    for call_id in asked & {item.get("call_id") for item in items if "output" in item}:
        asked.discard(call_id)
        run.refused(call_id)


@output_guardrail(name="rulekeep")
async def streamed_reply(_: Any, __: Any, output: Any) -> GuardrailFunctionOutput:
    if turn := current.get():
        await asyncio.to_thread(turn.run.review_output, output, can_retry=False)
    return GuardrailFunctionOutput(None, tripwire_triggered=False)
