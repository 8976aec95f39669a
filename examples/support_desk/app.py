"""A support agent for many customers. Any number of workers may serve it: none keeps state of its own.

uvicorn app:app --workers 2
"""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Annotated

from fastapi import Body, Depends, FastAPI, HTTPException
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from scripted_model import client

from rulekeep.adapters.openai import Conversation, RulekeepLoop, Step

DATA = Path(os.environ.get("SUPPORT_DESK_DATA", "."))
CUSTOMERS = {"token-of-ann": "ann", "token-of-bob": "bob"}  # Stands in for your own sign-in.
SYSTEM = {"role": "system", "content": "You are the support agent of a web shop."}
ORDER = {"type": "object", "properties": {"order": {"type": "string"}, "amount": {"type": "number"}}}
TOOLS = [{"type": "function", "function": {"name": "refund", "parameters": ORDER}}]

# On several machines, give a PostgreSQL URL as the store.
rules = RulekeepLoop(store=DATA / "rulekeep.db", rules_file=Path(__file__).with_name("company.rules"))
app = FastAPI()


def sql(statement: str, *values: object) -> list[tuple]:
    with closing(sqlite3.connect(DATA / "desk.db", timeout=30)) as database, database:
        return database.execute(statement, values).fetchall()


sql("CREATE TABLE IF NOT EXISTS chats (id PRIMARY KEY, history, paused)")
sql("CREATE TABLE IF NOT EXISTS refunds (customer, order_id, amount, worker)")


def signed_in(credentials: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> str:
    if credentials.credentials not in CUSTOMERS:
        raise HTTPException(401, "Sign in first.")
    return CUSTOMERS[credentials.credentials]


class Chat:
    """One chat of the customer who is signed in. Its id names the customer, so no other can reach it."""

    def __init__(self, name: str, customer: Annotated[str, Depends(signed_in)]) -> None:
        self.id, self.customer = f"{customer}/{name}", customer
        self.rules: Conversation = rules.conversation(self.id, owner=customer)
        rows = sql("SELECT history, paused FROM chats WHERE id = ?", self.id)
        history, self.paused = rows[0] if rows else ("[]", None)
        self.history = json.loads(history)

    def refund(self, order: str, amount: float) -> str:
        sql("INSERT INTO refunds VALUES (?, ?, ?, ?)", self.customer, order, amount, os.getpid())
        return f"Refunded {amount:g} for order {order}."

    def run(self, step: Step | None = None) -> dict:
        """Until the final reply, or a call that waits for the customer."""
        while not (step and (step.done or step.held)):
            self.history += step.messages if step else []
            self.save()  # What has run stays in the history even if the model fails now.
            request = self.rules.request(model="scripted", messages=[SYSTEM, *self.history], tools=TOOLS)
            completion = client.chat.completions.create(**request)
            self.history.append(completion.choices[0].message.to_dict())
            step = self.rules.respond(completion, [self.refund])
        self.save(step.model_dump_json() if step.held else None)
        return {"reply": step.text, "held": [{"id": call.id, **call.arguments} for call in step.held]}

    def save(self, paused: str | None = None) -> None:
        sql("REPLACE INTO chats VALUES (?, ?, ?)", self.id, json.dumps(self.history), paused)


@app.post("/chats/{name}/messages")
def say(chat: Annotated[Chat, Depends()], text: Annotated[str, Body(embed=True)]) -> dict:
    if chat.paused:
        raise HTTPException(409, "Answer the held call first.")
    receipts = chat.rules.observe(text)
    chat.history.append({"role": "user", "content": text})
    return {"receipts": receipts, **chat.run()}


@app.post("/chats/{name}/held/{call}")
def answer(chat: Annotated[Chat, Depends()], call: str, approve: Annotated[bool, Body(embed=True)]) -> dict:
    step = Step.model_validate_json(chat.paused) if chat.paused else None
    claim = "UPDATE chats SET paused = NULL WHERE id = ? AND paused = ? RETURNING id"
    if not (step and call in [held.id for held in step.held] and sql(claim, chat.id, chat.paused)):
        raise HTTPException(404, "No such call is waiting.")
    return chat.run(chat.rules.resume(step, [chat.refund], approve={call: approve}))


@app.get("/chats/{name}/rules")
def list_rules(chat: Annotated[Chat, Depends()]) -> list[dict]:
    return [{"id": r.id, "words": r.words, "locked": r.locked} for r in chat.rules.session.rules()]
