"""What a loop needs to know of an API: how to read its responses, and how to answer them."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel
from pydantic_core import to_json

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Reading:
    text: str = ""
    calls: Sequence[Json] = ()
    compaction: str = ""
    """What tells this compaction from any other, if there was one."""
    goes_on: bool = False
    """Whether the turn is unfinished even if there are no calls."""
    cut_off: bool = False
    """Whether the last call may lack some of its arguments."""


@dataclass(frozen=True, slots=True)
class Wanted:
    """A call that the model wants made."""

    id: str
    tool: str
    arguments: object
    """An object, or its JSON text."""
    seen_as: tuple[str, Json | None] | None = None
    """The name and the arguments for rules to see, where they differ from the function's."""
    remote: bool = False
    """Whether the provider runs it, and only asks for leave."""


@dataclass(frozen=True, slots=True)
class Result:
    output: Any
    ok: bool

    @property
    def text(self) -> str:
        return self.output if isinstance(self.output, str) else to_json(self.output, fallback=str).decode()

    def content(self, kinds: Iterable[str]) -> str | list[Json]:
        """A list of the API's own content blocks stays one. Anything else becomes text."""
        is_list = isinstance(self.output, list) and self.output
        kinds = tuple(kinds)
        if is_list and all(isinstance(part, dict) and part.get("type") in kinds for part in self.output):
            return list(self.output)
        return self.text


class Api(ABC):
    name: ClassVar[str]

    @abstractmethod
    def read(self, response: Json) -> Reading | None:
        """None if the response is not this API's."""

    @abstractmethod
    def wanted(self, call: Json) -> Wanted: ...

    @abstractmethod
    def result(self, call: Json, result: Result) -> Json: ...

    def succeeded(self, call: Json, output: object) -> bool:
        """For a tool that returned."""
        return True

    def feedback(self, text: str) -> Json:
        return {"role": "user", "content": text}

    def messages_of(self, results: list[Json]) -> list[Json]:
        return results

    def results_in(self, messages: list[Json]) -> list[Json]:
        return messages


def plain(value: object) -> Json:
    """An SDK's object as the JSON that it was made from. What is neither that nor a mapping is empty."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    return dict(value) if isinstance(value, Mapping) else {}


def as_object(arguments: object) -> Json | None:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            return None
    return arguments if isinstance(arguments, dict) else None
