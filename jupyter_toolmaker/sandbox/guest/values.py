"""Values as a tree of JSON plus raw buffers. Nothing is pickled, and decoding runs no sender's code.

A node is a JSON scalar, a list, or `{kind: parts}`. Python's own types are in `encoder` and `decoder`;
those of any other library are in `data_LIBRARY.py`, which is imported when one of its values is met.
"""

import collections
import collections.abc
from typing import Any, Dict, Optional, Tuple

FACTORIES = {kind.__name__: kind for kind in (list, dict, set, int, float, str, bool, tuple, collections.Counter)}
SENT_AS_BYTES: Dict[int, bytes] = {}  # on Python 2, where nothing else tells them from text


class CodecError(TypeError):
    """A value cannot cross between the kernel and the sandbox."""


class Place:
    """A path that the other side resolves: a name in its "input" or "output" area, or a path as the "user" wrote it."""

    def __init__(self, area: str, name: str, as_path: bool = False) -> None:
        self.area, self.name, self.as_path = area, name, as_path


class Encoded:
    """A node that is already encoded. It must be sent with the encoder that holds its buffers."""

    def __init__(self, node: Any) -> None:
        self.node = node


class Parts:
    """The new content of an optional library's object, which that library's `update_KIND` puts into the caller's."""

    def __init__(self, library: str, kind: str, parts: Any) -> None:
        self.library, self.kind, self.parts = library, kind, parts


class Attributes(Dict[str, Any]):
    """The public attributes of a library's own result object, readable by key or as attributes."""

    _rest: Any = None  # it has the object's methods, while that can be reached

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        if self._rest is None or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._rest, name)

    def __reduce__(self) -> Any:
        return Attributes, (list(self.items()),)

    def __copy__(self) -> "Attributes":
        copied = Attributes(self)
        copied._rest = self._rest
        return copied


class State(Attributes):
    """The class of an object that could not be kept, and the data that it held."""


def named_tuple(name: str, fields: Tuple[str, ...], values: Tuple[Any, ...]) -> Any:
    """A namedtuple that also takes its fields' names as keys."""

    def item(self: Any, key: Any) -> Any:
        return self._asdict()[key] if isinstance(key, str) else tuple.__getitem__(self, key)

    make: Any = collections.namedtuple
    members = {
        "__getitem__": item, "__slots__": (), "_crosses_as_base": True,
        "__reduce__": lambda self: (named_tuple, (name, fields, tuple(self))),
    }  # fmt: skip
    return type(name, (make(name if name.isidentifier() else "Result", fields, rename=True),), members)(*values)


def class_of(value: Any) -> Any:
    return value.__class__ if type(value).__name__ == "instance" else type(value)  # as Python 2's old classes need


def class_name(value: Any) -> str:
    return "{}.{}".format(class_of(value).__module__, class_of(value).__name__)


class Shared:
    """Numbers the mutable objects of one call, so that one which occurs twice is decoded as one object."""

    def __init__(self, objects: Optional[Dict[int, Any]] = None, closed: bool = False) -> None:
        """If `closed`, the encoder adds no further objects."""
        self.objects, self.closed = dict(objects or {}), closed
        self.numbers = {id(value): number for number, value in self.objects.items()}

    def add(self, value: Any) -> int:
        number = self.numbers[id(value)] = len(self.objects)
        self.objects[number] = value
        return number
