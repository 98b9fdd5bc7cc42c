"""Decoding nodes and buffers into values. Every kind that was ever stored must still decode."""

import collections
import collections.abc
import importlib
import os
from typing import Any, Callable, Dict, List, Optional

from .libraries import CORE, IN_KERNEL, module_for
from .values import FACTORIES, SENT_AS_BYTES, Attributes, CodecError, Parts, State, named_tuple
from .versions import PYTHON2

# A new kind is called LIBRARY.KIND. These are in stored files without their library.
_KINDS = {
    "datetime": "datetime date time timedelta",
    "numpy": "array scalar masked objects records strings texts viewed sparse",
    "pandas": """column categories zoned typed thinned labels periods intervals values extension index range levels
        multi_index series matrix frame described missing timestamp duration period interval offset""",
}
_LIBRARY_OF = {kind: module for module, kinds in _KINDS.items() for kind in kinds.split()}


class Decoder:
    """Each kind of node has a function named `as_` and the kind, which gets the node's decoded parts.

    `objects` are those that the other side may refer to. `moved` maps the user's paths to their places here. What
    this side's libraries cannot represent is reported in `notes`, or refused if `exact` is set.
    """

    def __init__(
        self, buffers: List[Any], objects: Optional[Dict[int, Any]] = None, exact: bool = False,
        moved: Optional[Dict[str, str]] = None,
    ) -> None:  # fmt: skip
        self.buffers, self.objects, self.exact, self.moved = buffers, dict(objects or {}), exact, moved or {}
        self.notes: Dict[str, str] = {}
        self.met: List[str] = []  # the optional libraries whose values it decoded
        self.function: Optional[Callable[..., Any]] = None  # makes a callback; only a call's arguments may hold one
        self.iterator: Optional[Callable[..., Any]] = None  # makes an iterator of a callback
        self.handle: Optional[Callable[[int], Any]] = None  # finds a handle, or its object, by number
        self.raisable: Optional[Callable[[List[str]], Any]] = None  # makes a class that catches a sandbox's exception
        self.methods: Callable[[Attributes, Any], Any] = lambda _, value: value  # of an object sent as its attributes

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.decode(item) if isinstance(item, (list, dict)) else item for item in node]
        if isinstance(node, dict):
            ((kind, parts),) = node.items()
            library, _, kind = kind.rpartition(".")
            if library and library not in CORE and library not in self.met:
                self.met.append(library)
            if library or kind in _LIBRARY_OF:
                return getattr(module_for(library or _LIBRARY_OF[kind]), "as_" + kind)(self, *self.decode(parts))
            return getattr(self, "as_" + kind)(*self.decode(parts))
        return node

    def note(self, problem: str, instead: str) -> None:
        self.notes[problem] = "{}, so {}.".format(problem, instead)

    def lose(self, problem: str, instead: str, advice: str) -> None:
        if self.exact:
            raise CodecError("{}. {}".format(problem, advice))
        self.note(problem, instead)

    as_state, as_tuple, as_set, as_frozenset, as_slice = State, tuple, set, frozenset, slice
    as_ordered, as_deque, as_complex, as_span = collections.OrderedDict, collections.deque, complex, range
    as_parts = Parts

    def as_dict(self, pairs: List[Any]) -> Dict[Any, Any]:
        return dict(pairs)  # a call, so that on an old Python its translation keeps the order

    def as_object(self, number: int, value: Any) -> Any:
        self.objects[number] = value
        return value

    def as_function(self, *parts: Any) -> Any:
        if not self.function:
            raise CodecError("A function was sent.")
        return self.function(*parts)

    def as_attributes(self, pairs: List[Any], *handle: Any) -> Attributes:
        value = Attributes(pairs)
        if handle:
            value._rest = self.methods(value, handle[0])
        return value

    def as_handle(self, number: int) -> Any:
        if not self.handle:
            raise CodecError("A handle was sent.")
        return self.handle(number)

    def as_raisable(self, names: List[str]) -> Any:
        if not self.raisable:
            raise CodecError("A class was sent.")
        return self.raisable(names)

    def _only_in_the_sandbox(self) -> None:
        if IN_KERNEL:
            raise CodecError("A name was sent.")

    def as_method(self, value: Any, name: str) -> Any:
        self._only_in_the_sandbox()
        return getattr(value, name)

    def as_global(self, module: str, name: str) -> Any:
        self._only_in_the_sandbox()
        return getattr(importlib.import_module("__builtin__" if PYTHON2 and module == "builtins" else module), name)

    def as_iterator(self, step: Any) -> Any:
        if not self.iterator:
            raise CodecError("An iterator was sent.")
        return self.iterator(step)

    def as_ellipsis(self) -> Any:
        return Ellipsis

    def as_same(self, number: int) -> Any:
        return self.objects[number]

    def as_counter(self, pairs: List[Any]) -> Any:
        return collections.Counter(dict(pairs))

    def as_defaults(self, factory: Optional[str], pairs: List[Any]) -> Any:
        return collections.defaultdict(FACTORIES[factory] if factory else None, pairs)

    def as_named(self, name: str, fields: List[str], values: List[Any]) -> Any:
        return named_tuple(name, tuple(fields), tuple(values))

    def as_integer(self, digits: str) -> int:
        return int(digits, 16)

    def as_bytes(self, number: int) -> bytes:
        content = bytes(self.buffers[number])
        if PYTHON2 and len(content) > 1:  # shorter ones are one object with any equal text
            SENT_AS_BYTES[id(content)] = content
        return content

    def as_bytearray(self, number: int) -> bytearray:
        return bytearray(self.buffers[number])

    # Each import is made where it is needed, since a worker's start pays for all that are made above.
    def as_decimal(self, text: str) -> Any:
        import decimal

        return decimal.Decimal(text)

    def as_fraction(self, numerator: int, denominator: int) -> Any:
        import fractions

        return fractions.Fraction(numerator, denominator)

    def as_number(self, dtype: str, value: Any) -> Any:
        """Decode a numpy scalar, or give the plain Python number where numpy is not installed."""
        try:
            import numpy
        except ImportError:
            return value
        return numpy.dtype(dtype).type(value)

    def as_path(self, text: str) -> Any:
        import pathlib

        return pathlib.Path(text)

    def as_place(self, area: str, name: str, as_path: bool) -> Any:
        if area == "user":
            path = self.moved.get(name, name)
        else:
            root = os.environ[{"input": "TOOLMAKER_INPUT", "output": "TOOLMAKER_OUTPUT"}[area]]
            path = root + "/" + name if name else root
        return self.as_path(path) if as_path else path
