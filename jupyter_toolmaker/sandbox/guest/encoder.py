"""Encoding values as nodes and buffers."""

import collections
import collections.abc
import contextlib
import enum
import os
import sys
from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence

from .libraries import CORE, distribution, libraries_of, module_for, optional_library
from .values import FACTORIES, SENT_AS_BYTES, Attributes, CodecError, Encoded, Place, Shared, State, class_name
from .versions import PYTHON2, backports

_DEEPEST = 60
_LONGEST_DECIMAL = 10**600  # Python can be set to refuse integers of more than 640 digits as text
_LONG, _TEXTS = type(2**64), (str, type(b"".decode()))  # Python 2 has two types of each
_MUTABLE = set(
    """dict attributes ordered counter defaults set deque bytearray array masked objects records strings texts viewed
    sparse values extension series matrix frame described function""".split()  # noqa: SIM905
)
_COMMON_DUNDERS = {
    "__{}__".format(name)
    for name in "module doc dict weakref slots init new repr annotations orig_bases parameters firstlineno static_attributes".split()  # noqa: SIM905
}
_MAPPINGS: Dict[Any, str] = {
    dict: "dict", Attributes: "attributes", State: "state", collections.OrderedDict: "ordered", collections.Counter: "counter",
}  # fmt: skip


def _overrides(kind: type, base: type) -> bool:
    """True if a subclass overrides its base. What it only adds is safe to drop: using it raises AttributeError."""
    names = {name for own in kind.__mro__ if own not in base.__mro__ for name in vars(own)} - _COMMON_DUNDERS
    return any(name.startswith("__") or hasattr(base, name) for name in names)


class Encoder:
    """With `loose`, an object of an unknown class becomes its attributes and is not refused.

    What cannot be sent whole is reported in `notes`. With `exact`, as for arguments, it is refused instead, and numpy's
    scalars keep their type. `text` sees each string and path, and whether it lies in a table, and may replace it.
    Only the optional `libraries` are sent whole, or all if that is None. The others' values are objects like any other.

    `refer` gives the node of an object that has a handle, or None. `hold` gives one for an object that would be refused;
    with `exact`, also for one that would lose anything.
    """

    def __init__(
        self, loose: bool = False, exact: bool = False, shared: Optional[Shared] = None,
        text: Optional[Callable[[Any, bool], Any]] = None,
    ) -> None:  # fmt: skip
        self.loose, self.exact, self.shared, self.text = loose, exact, shared, text
        self.buffers: List[Any] = []
        self.notes: Dict[str, str] = {}  # one for each cause
        self.inside: List[int] = []
        self.tables = 0
        self.libraries: Optional[List[str]] = [] if loose else None
        self.unwanted: Sequence[str] = ()  # the exceptions, if that is all
        self.met: List[str] = []  # the optional libraries whose values it encoded
        self.function: Optional[Callable[[Any], List[Any]]] = None  # if set, it gives the parts of a callback's node
        self.refer: Optional[Callable[[Any], Any]] = None
        self.hold: Optional[Callable[..., Any]] = None
        self._objects_deep = 0

    def encode(self, value: Any, where: str) -> Any:
        kind, shared = type(value), self.shared
        if value is None or kind is bool or kind is float:
            return value
        if kind is int or kind is _LONG:
            return value if abs(value) < _LONGEST_DECIMAL else {"integer": ["{:#x}".format(value)]}
        if kind in _TEXTS:
            return self.string(value)
        if kind is Encoded:
            return value.node
        if shared and id(value) in shared.numbers:
            return {"same": [shared.numbers[id(value)]]}
        if kind is list and not (value or shared):
            return []
        if kind is list or kind is dict or kind is tuple:
            node = self.content(value, where)
        else:
            node = (self.refer and self.refer(value)) or self._content_or_handle(value, where)
        if shared and not shared.closed and _is_mutable(node):
            return {"object": [shared.add(value), node]}
        return node

    def _content_or_handle(self, value: Any, where: str) -> Any:
        if not self.hold or self._objects_deep:
            return self.content(value, where)
        try:
            with self.attempt():
                return self.content(value, where)
        except Exception as error:
            if not (self.exact or isinstance(error, CodecError)):
                raise
            return self.hold(value)

    def content(self, value: Any, where: str) -> Any:
        """Encode an object's content without recording its identity, as for a temporary part of a larger value."""
        if id(value) in self.inside or len(self.inside) > _DEEPEST:
            raise CodecError("{} contains itself or is nested too deeply. Use plain data.".format(where))
        self.inside.append(id(value))
        try:
            if type(value) is list:
                return self.items(value, where)
            if type(value) is dict:
                return {"dict": [self.pairs(value, where)]}
            if type(value) is tuple:
                return {"tuple": [self.items(value, where)]}
            for library in libraries_of(type(value)):  # type: ignore[arg-type]
                node = self.by_library(library, value, where)
                if node is not NotImplemented:
                    return node
            if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value):
                return module_for("numpy").sparse(self, value, where)
            return self.container(value, where)
        finally:
            self.inside.pop()

    def sends(self, library: str) -> bool:
        return library not in self.unwanted if self.libraries is None else library in self.libraries

    def by_library(self, library: str, value: Any, where: str) -> Any:
        if library in CORE:
            return module_for(library).encode(self, value, where)
        module = self.sends(library) and module_for(library)
        if not module:
            return NotImplemented
        with self.table():
            node = module.encode(self, value, where)
        if node is not NotImplemented and library not in self.met:
            self.met.append(library)
        return node

    def items(self, values: Any, where: str) -> List[Any]:
        plain = (bool, float) if self.text or PYTHON2 else (bool, float, str)
        return [
            value
            if type(value) in plain or (type(value) is int and abs(value) < _LONGEST_DECIMAL)
            else self.string(value)
            if type(value) is str
            else self.encode(value, "{}[{}]".format(where, number))
            for number, value in enumerate(values)
        ]

    def pairs(self, value: Any, where: str) -> List[Any]:
        found = []
        for key, item in value.items():
            if type(key) in _TEXTS:
                node = self.string(key, True)
            else:
                with self.table():
                    node = self.encode(key, where)
            simple = type(item) in (bool, int, float, str) or isinstance(node, dict)
            found.append([node, self.encode(item, where if simple else "{}[{!r}]".format(where, key))])
        return found

    def string(self, value: Any, is_key: bool = False) -> Any:
        if PYTHON2 and (id(value) in SENT_AS_BYTES or backports.texts.is_binary(value)):
            return {"bytes": [self.buffer(value)]}
        value = self.text(value, is_key or self.tables > 0) if self.text else value
        if type(value) in _TEXTS:
            return value
        if isinstance(value, Place):
            return {"place": [value.area, value.name, value.as_path]}
        return {"path": [str(os.fsdecode(value))]}

    def buffer(self, content: Any) -> int:
        self.buffers.append(content)
        return len(self.buffers) - 1

    @contextlib.contextmanager
    def table(self) -> Iterator[None]:
        """Mark the text encoded in this block as labels or cells, which are more likely data than paths."""
        self.tables += 1
        try:
            yield
        finally:
            self.tables -= 1

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """If the block fails, forget the buffers and objects that it added, since its nodes will not be sent."""
        shared = self.shared or Shared()
        objects, buffers = len(shared.objects), len(self.buffers)
        try:
            yield
        except Exception:
            del self.buffers[buffers:]
            for number in range(objects, len(shared.objects)):
                del shared.numbers[id(shared.objects.pop(number))]
            raise

    @contextlib.contextmanager
    def copies(self) -> Iterator[None]:
        """Record no identities in this block, which encodes temporary copies: a change to those would reach nobody."""
        shared, self.shared = self.shared, None
        try:
            yield
        finally:
            self.shared = shared

    def note(self, where: str, problem: str, instead: str) -> None:
        """Report a difference that does not make an argument unfit."""
        self.notes.setdefault(problem, "{} {}, so {}.".format(where, problem, instead))

    def only_known(self, value: Any, where: str, known: Any = ()) -> None:
        """Report the attributes that were added to an object, and that are not sent with it."""
        names = [n for n in vars(value) if not (n.startswith("_") or n in known or hasattr(type(value), n))]
        if names and self.exact and self.hold:
            raise CodecError(where)
        if names:
            self.note(
                where, "has attributes of its own ({})".format(", ".join(sorted(names))), "it crossed without them"
            )

    def lose(self, where: str, problem: str, becomes: str) -> None:
        if self.exact:
            raise CodecError("{} {}. Convert it to {} first.".format(where, problem, becomes))
        self.notes.setdefault(problem, "{} {}, so it came back as {}.".format(where, problem, becomes))

    def subclass(self, value: Any, where: str, base: str) -> None:
        problem = "is a {}, whose own behaviour cannot cross between the kernel and the sandbox"
        self.lose(where, problem.format(class_name(value)), "a plain " + base)

    def expect(self, value: Any, where: str, *kinds: Any) -> None:
        """Report or refuse a value whose type is not exactly one of `kinds`. A subclass is sent as the first."""
        if type(value) in kinds or getattr(type(value), "_crosses_as_base", False):
            return
        base = kinds[0]
        if self.exact and not self.hold and isinstance(value, base) and not _overrides(type(value), base):
            note = "{} is a {}, and arrived as a plain {}.".format(where, class_name(value), base.__name__)
            self.notes.setdefault(class_name(value), note)
        else:
            self.subclass(value, where, base.__name__)

    def container(self, value: Any, where: str) -> Any:
        if isinstance(value, enum.Enum):
            self.subclass(value, where, type(value.value).__name__)
            return self.encode(value.value, where)
        if isinstance(value, collections.abc.Mapping):
            return self.mapping(value, where)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            fields, kind = list(value._fields), type(value)
            operators = {"__add__", "__mul__", "__eq__", "__lt__", "__getitem__", "__iter__", "__len__", "__str__"}
            if not hasattr(value, "_crosses_as_base") and (tuple not in kind.__bases__ or operators & set(vars(kind))):
                self.subclass(value, where, "named tuple")
            return {"named": [kind.__name__, fields, self.items(tuple(value)[: len(fields)], where)]}
        for base in (list, tuple, frozenset, set, collections.deque):
            if isinstance(value, base):
                self.expect(value, where, base)
                items = self.items(value, where)
                longest = [value.maxlen] if isinstance(value, collections.deque) else []
                return items if base is list else {base.__name__: [items, *longest]}
        return self.scalar(value, where)

    def mapping(self, value: Any, where: str) -> Any:
        kind = type(value)
        if kind is collections.defaultdict and value.default_factory in (None, *FACTORIES.values()):
            return {"defaults": [getattr(value.default_factory, "__name__", None), self.pairs(value, where)]}
        self.expect(value, where, *_MAPPINGS)
        return {_MAPPINGS.get(kind, "dict"): [self.pairs(value, where)]}

    def scalar(self, value: Any, where: str) -> Any:
        if isinstance(value, Place):
            return {"place": [value.area, value.name, value.as_path]}
        if isinstance(value, os.PathLike) and backports:  # there it is a string too
            return self.string(value)
        if PYTHON2 and type(value).__name__ == "xrange":
            return list(value)
        for base, plain in ((_LONG, _LONG.__int__), (int, int.__int__), (float, float.__float__), (str, str.__str__)):
            if isinstance(value, base):
                self.expect(value, where, base)
                return self.encode(plain(value), where)  # type: ignore[arg-type]
        if isinstance(value, (bytes, bytearray)):
            kind = bytes if isinstance(value, bytes) else bytearray
            self.expect(value, where, kind)
            return {kind.__name__: [self.buffer(bytes(value))]}
        if isinstance(value, complex):
            self.expect(value, where, complex)
            return {"complex": [value.real, value.imag]}
        if isinstance(value, range):
            return {"span": self.items([value.start, value.stop, value.step], where)}
        if self.exact and isinstance(value, slice):
            return {"slice": self.items([value.start, value.stop, value.step], where)}
        if self.exact and value is Ellipsis:
            return {"ellipsis": []}
        if "decimal" in sys.modules and isinstance(value, sys.modules["decimal"].Decimal):
            self.expect(value, where, sys.modules["decimal"].Decimal)
            return {"decimal": [str(value)]}
        if "fractions" in sys.modules and type(value) is sys.modules["fractions"].Fraction:
            return {"fraction": self.items([value.numerator, value.denominator], where)}
        return self.string(value) if isinstance(value, os.PathLike) else self.unknown(value, where)

    def refuse_if_not_installed(self, value: Any, where: str) -> None:
        library = optional_library(value)
        if library and not self.sends(library) and Encoder().by_library(library, value, where) is not NotImplemented:
            raise CodecError(
                "{0} is a {1}, and the kernel lacks {2}. Install {2} there and import it, or return plain data.".format(
                    where, class_name(value), distribution(library)
                )
            )

    def unknown(self, value: Any, where: str) -> Any:
        if self.function and callable(value) and not isinstance(value, type):
            return {"function": self.function(value)}
        if not self.loose:
            if not self.hold:
                self.refuse_if_not_installed(value, where)
            raise CodecError(
                "{} is a {}, which cannot cross between the kernel and the sandbox. "
                "Use plain data, arrays, DataFrames or a file.".format(where, class_name(value))
            )
        if isinstance(value, collections.abc.Iterator):
            return self.items(value, where)
        if hasattr(value, "__array__"):
            self.subclass(value, where, "ndarray")
            return self.content((value.detach().cpu() if hasattr(value, "detach") else value).__array__(), where)
        drawing = type(value).__module__.startswith("matplotlib")
        is_code = callable(value) or (not self._objects_deep and isinstance(value, type(sys)))
        node = None if drawing or is_code or len(self.inside) > 8 else self.attributes(value, where)
        # Where there are no handles, a text says more than the object's state, unless it is only an address.
        if node or drawing or self._objects_deep or not (self.hold and (self.refer or " at 0x" in repr(value))):
            return node or repr(value)
        return self.hold(value)

    def attributes(self, value: Any, where: str) -> Any:
        """Encode an object as its public attributes, with its handle if there are handles. None if it has none."""
        pairs = []
        self._objects_deep += 1
        for name in dir(value):
            # A property may not apply, or may lead back to this object.
            with contextlib.suppress(Exception), self.attempt():
                if not name.startswith("_") and not callable(getattr(value, name)):
                    pairs.append([name, self.encode(getattr(value, name), "{}.{}".format(where, name))])
        self._objects_deep -= 1
        if not pairs:
            return None
        return {"attributes": [pairs, self.hold(value, True)] if self.refer and self.hold else [pairs]}

    def state_of(self, value: Any) -> Any:
        """Encode an object for a caller that takes no handles: its class, and the data that it holds. No property runs."""
        pairs = [["class", class_name(value)]]
        plain = isinstance(value, (type, type(sys), type(class_name))) or type(value).__module__.startswith(
            "matplotlib"
        )
        if not plain and id(value) not in self.inside[:-1] and len(self.inside) < 8:
            self.inside.append(id(value))
            for name, item in sorted(getattr(value, "__dict__", {}).items(), key=lambda pair: str(pair[0])):
                with contextlib.suppress(Exception), self.attempt():
                    pairs.append([str(name), self.encode(item, name)])
            self.inside.pop()
        return {"state": [pairs]}


def _is_mutable(node: Any) -> bool:
    if not isinstance(node, dict):
        return isinstance(node, list)
    kind = next(iter(node))
    return kind in _MUTABLE or ("." in kind and kind != "numpy.dtype")
