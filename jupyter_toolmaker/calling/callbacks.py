"""Running the functions that the user passed to a tool, when the tool calls them."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import ArgumentError
from ..sandbox.guest import channel
from ..sandbox.guest.changes import Watch, new_content
from ..sandbox.guest.encoder import Encoder
from ..sandbox.guest.values import CodecError, Encoded, Shared
from ..sandbox.messages import Asked

Functions = Mapping[int, Callable[..., Any]]


def outline(function: Callable[..., Any]) -> list[Any]:
    """What the sandbox learns of a function: its name, and its parameters with those defaults that are numbers."""
    name = getattr(function, "__name__", None)
    name = name if isinstance(name, str) and name.isascii() else "callback"
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return [name, None]
    shown = {p.name: p.default if type(p.default) in (bool, int, float) else None for p in parameters}
    return [name, [[p.name, int(p.kind), [] if p.default is p.empty else [shown[p.name]]] for p in parameters]]


class KernelCallbacks:
    """Answers one call's callbacks. It can reach these functions and nothing else."""

    def __init__(self, functions: Functions) -> None:
        self.offer(lambda: functions, None)
        self.count = 0
        self.raised: Exception | None = None  # the latest; it is known to the sandbox by `raised_at`
        self.raised_at = 0

    def offer(self, functions: Callable[[], Functions], refer: Callable[[Any], Any] | None) -> None:
        """Replace the functions by those that `functions` gives when one is called. `refer` encodes a handle."""
        self._functions, self._refer = functions, refer

    def __call__(self, asked: Asked) -> list[Any]:
        function = self._functions().get(int(asked.function)) if re.fullmatch(r"[0-9]{1,20}", asked.function) else None
        if function is None:
            raise ArgumentError(f"This call offers no function `{asked.function}`.")
        match asked.argument:
            case [list(args), dict(kwargs)] if all(isinstance(name, str) for name in kwargs):
                watch = Watch(asked.objects)
            case _:
                raise ArgumentError("A callback takes a list of arguments and a dict of keywords.")
        result, raised, self.count = None, None, self.count + 1
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            self.raised, self.raised_at = error, self.count
            raised = [[kind.__name__ for kind in type(error).__mro__], str(error), self.count]
        encoder = Encoder(exact=True, shared=Shared(asked.objects))
        encoder.refer = self._refer
        try:
            changed = [
                [number, Encoded(new_content(encoder, asked.objects[number], "the callback's argument")), kept]
                for number, kept in watch.changed().items()
            ]
            answer = Encoded(encoder.encode(result, "the callback's result"))
        except CodecError as error:
            raise ArgumentError(str(error)) from None
        encoder.shared = None
        return channel.reply({"result": [changed, answer, raised]}, encoder)
