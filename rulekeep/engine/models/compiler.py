"""The compiler model that a user configures, and the deadline that it is held to."""

from __future__ import annotations

import contextvars
import inspect
import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Literal

from rulekeep.errors import ModelError, UsageError

Complete = Callable[[str], str]
TIMEOUT = 10.0
_LONGEST_TIMEOUT = 600


class CompilerModel:
    """A language model that reads each turn after the grammar has.

    `model` is `"openai:NAME"` for any OpenAI-compatible server, `"anthropic:NAME"`, or a function from a
    prompt to the model's text. Without a `url`, the vendor is asked, by default with its usual key variable.
    `timeout` is the most that a turn waits, in seconds.
    """

    def __init__(
        self,
        model: str | Complete,
        *,
        url: str | None = None,
        key: str | None = None,
        timeout: float = TIMEOUT,
    ) -> None:
        if (
            isinstance(timeout, bool)
            or not isinstance(timeout, int | float)
            or not 0 < timeout <= _LONGEST_TIMEOUT
        ):
            raise UsageError(
                f"the compiler model's timeout is not valid; give up to {_LONGEST_TIMEOUT} seconds"
            )
        if not (isinstance(url, str | None) and isinstance(key, str | None)):
            raise UsageError("the compiler model's URL or key is not text; pass a str")
        self._timeout = timeout
        self._complete: Callable[[str, float], object]
        if isinstance(model, str):
            from rulekeep.engine.models.endpoints import Endpoint

            self._complete = Endpoint.named(model, url, key).ask
        elif not callable(model) or inspect.iscoroutinefunction(model):
            raise UsageError("the compiler is neither a model's name nor a plain function; pass one of them")
        elif url or key:
            raise UsageError("a function takes no URL or key; leave them out, or name a model")
        else:
            self._complete = lambda prompt, _: model(prompt)


Choice = CompilerModel | Complete | str | Literal[False] | None
"""None leaves it to the environment, and False uses no model."""


def chosen(choice: Choice) -> Callable[[], CompilerModel | None]:
    """A faulty argument is refused at once. A faulty environment must not keep a session from opening."""
    if choice is None:
        return _from_environment
    model = (
        None if choice is False else choice if isinstance(choice, CompilerModel) else CompilerModel(choice)
    )
    return lambda: model


def _from_environment() -> CompilerModel | None:
    name, url, key, seconds = (
        os.environ.get(f"RULEKEEP_COMPILER{part}", "").strip() or None
        for part in ("", "_URL", "_KEY", "_TIMEOUT")
    )
    if name is None:
        return None
    try:
        timeout = float(seconds or TIMEOUT)
    except ValueError:
        raise UsageError("RULEKEEP_COMPILER_TIMEOUT is not a number; set it to seconds") from None
    return CompilerModel(name, url=url, key=key, timeout=timeout)


class Consultation:
    """The questions about one turn, which share one deadline."""

    def __init__(self, model: CompilerModel) -> None:
        self._model = model
        self._deadline = time.monotonic() + model._timeout

    def ask(self, prompt: str) -> str:
        """A function cannot be interrupted, so it runs in a thread that is abandoned at the deadline."""
        outcome: queue.SimpleQueue[str | ModelError] = queue.SimpleQueue()
        work = (lambda: outcome.put(self._attempt(prompt)),)
        threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True).start()
        try:
            answer = outcome.get(timeout=max(self._deadline - time.monotonic(), 0))
        except queue.Empty:
            raise self._too_slow() from None
        if isinstance(answer, ModelError):
            raise answer if time.monotonic() < self._deadline else self._too_slow()
        return answer

    def _attempt(self, prompt: str) -> str | ModelError:
        try:
            text = self._model._complete(prompt, self._deadline)
        except ModelError as error:
            return error
        except Exception as error:
            # The message of a client library's error may hold its key.
            return ModelError(f"it raised {type(error).__name__}; call it yourself to see why")
        if not isinstance(text, str):
            return ModelError(f"it returned {type(text).__name__}; return the model's text as a str")
        return text

    def _too_slow(self) -> ModelError:
        return ModelError(
            f"no answer within {self._model._timeout:g} s; raise the timeout, or use a faster model"
        )
