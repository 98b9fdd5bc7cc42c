"""Functions that stand for the caller's own. Calling one runs the caller's, in the kernel."""

import os
import sys
import types
import weakref
from typing import Any, Callable, Dict, Iterator, List, Optional

from . import changes, codec
from .channel import CallbackError, Channel, message
from .values import Shared
from .versions import PYTHON2, RLock

FROM_CALLBACK = "_toolmaker_callback"  # on an exception: the number by which the kernel knows its own
_offered: Any = weakref.WeakValueDictionary()  # the callbacks that the kernel still answers, by number
_calls: List["Callbacks"] = []  # those of the running call, and of the calls that its callbacks made
_lock = RLock()


def as_raised_there(kinds: List[str], text: str, number: int) -> BaseException:
    """An exception that `except` clauses catch as they would the caller's, as far as built-in classes go."""
    builtins = vars(sys.modules["__builtin__" if PYTHON2 else "builtins"])
    base = next(
        builtins[kind] for kind in kinds if kind in builtins and not kind.startswith(("Unicode", "ExceptionGroup"))
    )
    members = {FROM_CALLBACK: number, "__str__": lambda _: text, "__module__": "builtins"}
    error: BaseException = type(kinds[0], (base,), members)(text)
    return error


def function(number: int, name: str, parameters: Any, offered: bool = True) -> Callable[..., Any]:
    def callback(*args: Any, **kwargs: Any) -> Any:
        if os.getpid() != process:
            raise CallbackError(
                "{} runs in the kernel, and another process cannot call it. Use one process.".format(name)
            )
        with _lock:
            if not _calls or number not in _offered:
                raise CallbackError("{} was passed to a call that has ended. Pass it again.".format(name))
            return _calls[-1].call(number, args, kwargs)

    process, callback.__name__ = os.getpid(), name
    vars(callback)[FROM_CALLBACK] = number
    if parameters is not None and not PYTHON2:  # curve fitters read it
        import inspect

        vars(callback)["__signature__"] = inspect.Signature(
            [
                inspect.Parameter(own, kind, **({"default": default[0]} if default else {}))
                for own, kind, default in parameters
            ]
        )
    return _offered.setdefault(number, callback) if offered else callback


def iterator(step: Callable[[], List[Any]]) -> Iterator[Any]:
    """The caller's iterator. `step` gives a list of its next item, which is empty at the end."""
    for item in iter(lambda: step() or None, None):
        yield item[0]


def node_for(value: Any) -> Any:
    """The node by which a callback goes back as the caller's own function, or None."""
    number = vars(value).get(FROM_CALLBACK) if type(value) is types.FunctionType else None
    return {"function": [number]} if number is not None and _offered.get(number) is value else None


def in_use() -> List[int]:
    return list(_offered.keys()) if _offered else []


class Callbacks:
    """Lets the code call back while one call runs."""

    def __init__(self, channel: Channel, libraries: Optional[List[str]], hand: Any, find: Any) -> None:
        """With `hand` and `find`, objects can be passed to a callback as handles, and returned by it."""
        self._channel, self._libraries, self._hand, self._find = channel, libraries, hand, find
        _calls.append(self)

    def end(self) -> None:
        with _lock:
            _calls.remove(self)

    @staticmethod
    def withdraw() -> None:
        """End all callbacks, since no object is left that could hold one."""
        _offered.clear()

    def call(self, number: int, args: Any, kwargs: Dict[str, Any]) -> Any:
        shared = Shared()
        encoder = codec.Encoder(exact=True, shared=shared)
        encoder.libraries = self._libraries
        handing = self._hand and self._hand(encoder)
        fields = {"function": str(number), "argument": codec.Encoded(encoder.encode([list(args), kwargs], "argument"))}
        if handing:
            fields["handed"] = handing.handed()
        tree, buffers = self._channel.exchange(message("callback", fields, encoder))
        decoder = codec.Decoder(buffers, shared.objects, exact=True)
        decoder.handle = self._find
        answer = codec.unpack(tree, buffers, decoder)
        if answer["type"] == "error":
            stopped = answer["error"]["kind"] == "KeyboardInterrupt"
            raise KeyboardInterrupt if stopped else CallbackError(answer["error"]["message"])
        changed, result, raised = answer["result"]
        for place, content, kept in changed:
            changes.update(shared.objects[place], content, kept)
        if raised:
            raise as_raised_there(*raised)
        return result
