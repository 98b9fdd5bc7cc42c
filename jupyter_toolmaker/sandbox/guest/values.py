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

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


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


def class_name(value: Any) -> str:
    return "{}.{}".format(type(value).__module__, type(value).__name__)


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
