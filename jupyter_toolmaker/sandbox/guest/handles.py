"""The objects to which the user holds handles. They stay in this process, and the kernel knows each by a number."""

import collections
import itertools
import types
from typing import Any, Dict, List, Optional, Set

from . import callbacks
from .encoder import Encoder
from .values import Encoded, class_of
from .versions import PYTHON2

objects: Dict[int, Any] = {}
optional: Set[int] = set()  # those whose attributes the user has too, and which may therefore be given up
_numbers: Dict[int, int] = {}
_classes: Dict[int, Any] = {}
_outlines: Dict[int, List[str]] = {}  # as the kernel last heard them
_counts = itertools.count(1)
_OLD_NAMES = {
    "__nonzero__": "bool", "next": "next", "__div__": "truediv", "__rdiv__": "rtruediv", "__cmp__": "eq ne lt le gt ge",
}  # fmt: skip
_METHODS = (types.FunctionType, type(list.append), staticmethod, classmethod)


def add(number: int, value: Any) -> None:
    objects[number] = value
    _numbers.setdefault(id(value), number)


def drop(numbers: List[int]) -> None:
    for number in numbers:
        optional.discard(number)
        _outlines.pop(number, None)
        if number in objects:
            if _numbers.get(id(objects[number])) == number:
                del _numbers[id(objects[number])]
            del objects[number]


def ancestors(kind: Any) -> List[Any]:
    old_style = not hasattr(kind, "__mro__")
    return [kind, *(up for base in kind.__bases__ for up in ancestors(base))] if old_style else list(kind.__mro__)


def error_names(kind: Any) -> List[str]:
    return ["{}.{}".format(up.__module__, up.__name__) for up in ancestors(kind)]


def _read_class(kind: Any) -> Any:
    members: Dict[str, Any] = {}
    for up in reversed(ancestors(kind)):
        members.update(vars(up) if up is not object else {})
    special = [name[2:-2] + ("=None" if members[name] is None else "") for name in members if name[:2] == "__"]
    special += [new for old, new in _OLD_NAMES.items() if PYTHON2 and old in members]
    methods = {name for name, member in members.items() if name[0] != "_" and isinstance(member, _METHODS)}
    # A class's own attributes hide those of its metaclass, and this hook may hide any.
    if issubclass(kind, type) or isinstance(members.get("__getattribute__"), types.FunctionType):
        methods = set()
    return kind, [kind.__name__, " ".join(sorted(special)), " ".join(sorted(methods))], methods


def outline(value: Any) -> List[str]:
    """The name of the object's class, its special methods, and the methods that the kernel may call without looking."""
    kind = class_of(value)
    if id(kind) not in _classes:
        _classes[id(kind)] = _read_class(kind)
    _, found, methods = _classes[id(kind)]
    hidden = methods and methods.intersection(_own(value))
    return [*found[:2], " ".join(sorted(methods - hidden))] if hidden else found


def _own(value: Any) -> Dict[str, Any]:
    try:
        return vars(value)  # type: ignore[no-any-return]
    except Exception:
        return {}


class Handing:
    """Gives the objects of one message their numbers, and tells the kernel what it must know to make their handles."""

    def __init__(self, serial: int, encoder: Encoder) -> None:
        """`serial` is the request's, which no other request of that kernel has."""
        self._serial, self._handed = serial, collections.OrderedDict()  # type: ignore[var-annotated]
        encoder.refer, encoder.hold = self._refer, self._hold

    def _hand(self, number: int) -> Any:
        self._handed[number] = _outlines[number] = outline(objects[number])
        return {"handle": [number]}

    def _refer(self, value: Any) -> Any:
        number = _numbers.get(id(value))
        return callbacks.node_for(value) if number is None or number in optional else self._hand(number)

    def _hold(self, value: Any, is_optional: bool = False) -> Any:
        if isinstance(value, type) and issubclass(value, Exception):
            return {"raisable": [error_names(value)]}
        if id(value) not in _numbers:
            add((self._serial << 32) + next(_counts) % 2**32, value)
            optional.update([_numbers[id(value)]] if is_optional else ())
        elif not is_optional:
            optional.discard(_numbers[id(value)])
        return self._hand(_numbers[id(value)])

    def look_again(self, numbers: List[int]) -> None:
        """Report those of the objects whose class or methods have changed."""
        for number in numbers:
            if number in objects and outline(objects[number]) != _outlines.get(number):
                self._hand(number)

    def handed(self) -> Optional[Encoded]:
        """The distinct outlines, and for each object its number, the place of its outline, and its hash."""
        places: Dict[Any, int] = collections.OrderedDict()
        found = [
            [number, places.setdefault(tuple(parts), len(places)), _hash(objects[number], parts[1])]
            for number, parts in self._handed.items()
        ]
        return Encoded([list(map(list, places)), found]) if found else None


def _hash(value: Any, special: str) -> Any:
    try:
        return hash(value) if "hash" in special.split() else None
    except Exception:
        return None
