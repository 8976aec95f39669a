"""One step of a scripted model, as each vendor's API would send it: whole, or as a list of events."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Say:
    text: str
    tokens: int = 100
    """The size of the context that the answer reports. A large one makes a host compact."""


@dataclass(frozen=True)
class Use:
    tool: str
    args: dict | str
    """Bare text makes a custom tool call, in OpenAI's Responses API."""
    tokens: int = 100
    namespace: str = ""


def anthropic(step, number, model, stream):
    if isinstance(step, Say):
        block, stop = {"type": "text", "text": step.text}, "end_turn"
        opening, delta = {**block, "text": ""}, {"type": "text_delta", "text": step.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": step.args}
        opening, stop = {**block, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.args)}
    usage = {"input_tokens": step.tokens, "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    if not stream:
        return {**message, "content": [block], "stop_reason": stop}
    return [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]


def openai_responses(step, number, model, stream):
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text, "annotations": []}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    else:
        item = {"call_id": f"call_{number}", "name": step.tool}
        item |= {"namespace": step.namespace} if step.namespace else {}
        if isinstance(step.args, str):
            item |= {"type": "custom_tool_call", "input": step.args}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.args)}
    usage = {"input_tokens": step.tokens, "output_tokens": 5, "total_tokens": step.tokens + 5}
    response = {
        "id": f"resp_{number}",
        "object": "response",
        "model": model,
        "output": [item],
        "usage": usage,
    }
    if not stream:
        return response
    return [
        {"type": "response.created", "response": {**response, "output": []}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def openai_chat(step, number, model, stream):
    if isinstance(step, Say):
        message, finish = {"role": "assistant", "content": step.text}, "stop"
    else:
        function = {"name": step.tool, "arguments": json.dumps(step.args)}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        message, finish = {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": step.tokens, "completion_tokens": 5, "total_tokens": step.tokens + 5}
    head = {"id": f"chat_{number}", "object": "chat.completion", "created": 0, "model": model}
    if not stream:
        return {
            **head,
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": usage,
        }
    head["object"] = "chat.completion.chunk"
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        "[DONE]",
    ]


def gemini(step, number, model, stream):
    said = isinstance(step, Say)
    part = {"text": step.text} if said else {"functionCall": {"name": step.tool, "args": step.args}}
    usage = {"promptTokenCount": step.tokens, "candidatesTokenCount": 5, "totalTokenCount": step.tokens + 5}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    response = {"candidates": [candidate], "usageMetadata": usage}
    return [response] if stream else response


def event_stream(events):
    def frame(event):
        if isinstance(event, str):
            return f"data: {event}\n\n"
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n"

    return "".join(map(frame, events))
