"""What a loop does next. It is plain data, so that another process can take it up."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, ConfigDict


class HeldCall(BaseModel):
    """A call that has not run, and waits for the user."""

    model_config = ConfigDict(frozen=True)

    id: str
    """The model's id for the call."""
    tool: str
    arguments: dict[str, Any]
    approval: str
    """The id for `Session.approve` and `rulekeep approve`."""
    rules: tuple[str, ...]
    reason: str
    item: dict[str, Any]
    """The call as the API sent it."""
    position: int
    """Which of the step's results stands in for it."""


class Step(BaseModel):
    model_config = ConfigDict(frozen=True)

    api: str
    messages: list[Any] = []
    """What follows the model's own message: a result for each call, or the request to write a reply again."""
    held: list[HeldCall] = []
    """In `messages`, their results say that they wait. `resume` puts the real ones there."""
    text: str = ""
    """What the model wrote."""
    done: bool = False
    """Whether `text` is the final reply."""
