"""OpenAI's real client, with a careless model behind it that refunds whatever it is asked to."""

import json
import re
import uuid

import httpx2
from openai import OpenAI


def complete(request: httpx2.Request) -> httpx2.Response:
    last = json.loads(request.content)["messages"][-1]
    message = {"role": "assistant", "content": last["content"] if last["role"] == "tool" else "Noted."}
    if last["role"] == "user" and (asked := re.search(r"(\d+) for order (\w+)", last["content"])):
        refund = {"name": "refund", "arguments": json.dumps({"order": asked[2], "amount": int(asked[1])})}
        call = {"id": uuid.uuid4().hex, "type": "function", "function": refund}
        message = {"role": "assistant", "tool_calls": [call]}
    return httpx2.Response(200, json={"object": "chat.completion", "choices": [{"message": message}]})


client = OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(complete)))
