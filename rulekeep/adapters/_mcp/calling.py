"""One `tools/call` on its way through the proxy: check it, ask the user if need be, pass it on."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

import anyio
from mcp_types import (
    INVALID_PARAMS,
    ErrorData,
    JSONRPCError,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from rulekeep.adapters._mcp.gate import Gate, Ruling
from rulekeep.adapters._mcp.peer import OURS, Json, Peer, Reply, member, new_id, request
from rulekeep.adapters._mcp.profile import Profile, is_stateless

_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Run this call once", "default": False}},
    "required": ["approve"],
}
_QUESTION = "rulekeep"
_CONTINUATION = ("requestState", "inputResponses")
_MOST_ROUNDS = 1000


@dataclass(frozen=True, slots=True)
class _Round:
    """A call that went back to the client for input, and will come again with this round's token."""

    ruling: Ruling
    continuation: Json
    """The state and the answers that are the server's."""


class Calls:
    def __init__(self, client: Peer, server: Peer, profile: Profile, gate: Gate) -> None:
        self._client, self._server, self._profile, self._gate = client, server, profile, gate
        self._rounds: dict[str, _Round] = {}
        self._in_order = anyio.Lock()

    async def answer(self, call: JSONRPCRequest) -> Reply:
        params = dict(call.params or {})
        name, arguments = params.get("name"), params.get("arguments")
        if not (isinstance(name, str) and name.strip() and isinstance(arguments, dict | None)):
            return _error(call, 'tools/call takes a "name" that is text and "arguments" that are an object')
        async with self._in_order:
            await self._profile.look_up(self._server, params)
            ruling = await self._rule(params)
        while ruling.held and self._profile.can_ask(params) and not is_stateless(params):
            if (yes := await self._elicit(ruling)) is None:
                break
            ruling = await asyncio.to_thread(self._gate.answer, ruling, ruling.call, yes=yes)
        if ruling.decision.verdict == "allow":
            return await self._pass_on(call.model_copy(update={"params": params}), ruling)
        if ruling.question and self._profile.can_ask(params) and is_stateless(params):
            form = {"method": "elicitation/create", "params": _form(ruling)}
            state = self._suspend(ruling, {key: params[key] for key in _CONTINUATION if key in params})
            return _result(call, resultType="input_required", inputRequests={_QUESTION: form}, **state)
        if "task" in params:  # The client expects a task, and would not read a result.
            return _error(call, ruling.reason)
        complete = {"resultType": "complete"} if is_stateless(params) else {}
        return _result(call, content=[{"type": "text", "text": ruling.reason}], isError=True, **complete)

    async def _rule(self, params: Json) -> Ruling:
        """Takes the proxy's own token and answer out of `params`, and puts the server's back."""
        token = str(params.get("requestState"))
        earlier = self._rounds.pop(token, None)
        call = self._profile.call(earlier.ruling.call.id if earlier else new_id(), params)
        if token.startswith(OURS):
            del params["requestState"]
            is_servers = earlier and not earlier.ruling.held
            answers = {} if is_servers else params.pop("inputResponses", None)
            params |= earlier.continuation if earlier else {}
            if earlier and earlier.ruling.held:
                if (yes := _said(member(answers, _QUESTION))) is None:
                    return earlier.ruling.unanswered()
                return await asyncio.to_thread(self._gate.answer, earlier.ruling, call, yes=yes)
        return await asyncio.to_thread(self._gate.rule, call)

    async def _elicit(self, ruling: Ruling) -> bool | None:
        question = request("elicitation/create", _form(ruling))
        try:
            reply = await self._client.ask(question)
        except asyncio.CancelledError:
            closing = {"requestId": question.id}
            with anyio.move_on_after(1, shield=True):
                await self._client.send(
                    JSONRPCNotification(jsonrpc="2.0", method="notifications/cancelled", params=closing)
                )
            raise
        return _said(reply.result) if isinstance(reply, JSONRPCResponse) else None

    async def _pass_on(self, call: JSONRPCRequest, ruling: Ruling) -> Reply:
        assert ruling.run
        reply = await self._server.ask(call)
        result = reply.result if isinstance(reply, JSONRPCResponse) else {}
        if result.get("resultType") == "input_required":
            theirs = {key: result[key] for key in _CONTINUATION if key in result}
            return _result(call, **(result | self._suspend(ruling, theirs)))
        succeeded = "content" in result and not result.get("isError")
        await asyncio.to_thread(ruling.run.record, ruling.call.id, ok=succeeded)
        return reply

    def _suspend(self, ruling: Ruling, continuation: Json) -> Json:
        """The token ties the next round to this one, so that the call counts once. It works once."""
        if len(self._rounds) >= _MOST_ROUNDS:
            del self._rounds[next(iter(self._rounds))]
        self._rounds[token := new_id()] = _Round(ruling, continuation)
        return {"requestState": token}


def _form(ruling: Ruling) -> Json:
    return {"message": ruling.question, "requestedSchema": _FORM}


def _said(answer: Json) -> bool | None:
    """None if the form was dismissed, or came back empty from a client that accepts everything."""
    if answer.get("action") == "decline":
        return False
    ticked = member(answer, "content").get("approve")
    return ticked if answer.get("action") == "accept" and isinstance(ticked, bool) else None


def _result(call: JSONRPCRequest, /, **result: object) -> Reply:
    return JSONRPCResponse(jsonrpc="2.0", id=call.id, result=result)


def _error(call: JSONRPCRequest, message: str) -> Reply:
    return JSONRPCError(jsonrpc="2.0", id=call.id, error=ErrorData(code=INVALID_PARAMS, message=message))
