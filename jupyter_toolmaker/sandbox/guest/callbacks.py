"""Functions that stand for the caller's own. Calling one runs the caller's, in the kernel."""

import os
import sys
import threading
from typing import Any, Callable, Dict, List

from . import changes, codec
from .channel import CallbackError, Channel, message
from .values import Shared
from .versions import PYTHON2

FROM_CALLBACK = "_toolmaker_callback"  # on an exception: the number by which the kernel knows its own


def _as_raised_there(kinds: List[str], text: str, number: int) -> BaseException:
    """An exception that `except` clauses catch as they would the caller's, as far as built-in classes go."""
    builtins = vars(sys.modules["__builtin__" if PYTHON2 else "builtins"])
    base = next(
        builtins[kind] for kind in kinds if kind in builtins and not kind.startswith(("Unicode", "ExceptionGroup"))
    )
    members = {FROM_CALLBACK: number, "__str__": lambda _: text, "__module__": "builtins"}
    error: BaseException = type(kinds[0], (base,), members)(text)
    return error


class Callbacks:
    """The callbacks of one call. They end with it."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._process, self._lock, self._ended = channel, os.getpid(), threading.Lock(), False

    def end(self) -> None:
        with self._lock:
            self._ended = True

    def function(self, number: int, name: str, parameters: Any) -> Callable[..., Any]:
        def callback(*args: Any, **kwargs: Any) -> Any:
            return self._call(number, name, args, kwargs)

        callback.__name__ = name
        if parameters is not None and not PYTHON2:  # curve fitters read it
            import inspect

            vars(callback)["__signature__"] = inspect.Signature(
                [
                    inspect.Parameter(own, kind, **({"default": default[0]} if default else {}))
                    for own, kind, default in parameters
                ]
            )
        return callback

    def _call(self, number: int, name: str, args: Any, kwargs: Dict[str, Any]) -> Any:
        if os.getpid() != self._process:
            raise CallbackError(
                "{} runs in the kernel, and another process cannot call it. Use one process.".format(name)
            )
        shared = Shared()
        fields = {"function": str(number), "argument": [list(args), kwargs]}
        pieces = message("callback", fields, codec.Encoder(exact=True, shared=shared))
        with self._lock:
            if self._ended:
                raise CallbackError("{} was passed to a call that has ended. Pass it again.".format(name))
            tree, buffers = self._channel.exchange(pieces)
        answer = codec.unpack(tree, buffers, codec.Decoder(buffers, shared.objects, exact=True))
        if answer["type"] == "error":
            raise CallbackError(answer["error"]["message"])
        changed, result, raised = answer["result"]
        for place, content, kept in changed:
            changes.update(shared.objects[place], content, kept)
        if raised:
            raise _as_raised_there(*raised)
        return result
