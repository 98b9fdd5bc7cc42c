"""Values that both the user and an object in the sandbox hold, such as a list that was read from an attribute.

Natively they are one value. Here each side has a copy, and sends its changes to the other around each call.
"""

import sys
from typing import Any, Dict, Iterable, List

from .changes import Watch, new_content, update
from .encoder import Encoder
from .values import Encoded


def synced_number(serial: int, number: int) -> int:
    """The lasting number of a request's object. It is negative, so that it can be used beside any request's own."""
    return -1 - ((serial << 32) + number)


def _serial_of(number: int) -> int:
    return (-1 - number) >> 32


def _in_use(objects: Dict[int, Any], number: int, ours: Dict[int, int]) -> bool:
    """Whether anything else refers to the object or, for an array, to its memory."""
    if sys.getrefcount(objects[number]) > 2 + ours.get(id(objects[number]), 0):
        return True
    array = getattr(sys.modules.get("numpy"), "ndarray", ())
    if not (isinstance(objects[number], array) and isinstance(objects[number].base, array)):
        return False
    return sys.getrefcount(objects[number].base) > 2 + ours.get(id(objects[number].base), 0)


def remove_unused(objects: Dict[int, Any], buffers: Iterable[Any] = ()) -> List[int]:
    """Remove the objects that only `objects` and `buffers` still hold, and return their numbers."""
    ours: Dict[int, int] = {}
    for owner in [id(getattr(buffer, "base", None)) for buffer in buffers]:
        ours[owner] = ours.get(owner, 0) + 1
    removed = []
    for number in sorted(objects):  # a container comes before what it holds, and lets go of that
        if not _in_use(objects, number, ours):
            del objects[number]
            removed.append(number)
    return removed


class Synced:
    """One side's copies, in groups by the request with which they crossed."""

    def __init__(self) -> None:
        self.groups: Dict[int, Watch] = {}

    def watch(self, serial: int, objects: Dict[int, Any]) -> None:
        """Take the objects' present content as the one that both sides have."""
        if objects:
            self.groups[serial] = Watch(objects)
        else:
            self.groups.pop(serial, None)

    def among(self, serials: Iterable[int]) -> List[int]:
        return [serial for serial in serials if serial in self.groups]

    def objects(self, serials: Iterable[int]) -> Dict[int, Any]:
        return dict(pair for serial in self.among(serials) for pair in self.groups[serial].objects.items())

    def changes(self, serials: Iterable[int], encoder: Encoder) -> List[Any]:
        """Encode what has changed on this side. The encoder must know `objects` by their numbers."""
        found = []
        for serial in self.among(serials):
            objects, changed = self.groups[serial].objects, self.groups[serial].changed()
            for number in sorted(changed, reverse=True):
                content = new_content(encoder, objects[number], "a value that a handle holds")
                found.append([number, Encoded(content), changed[number]])
            if changed:
                self.watch(serial, objects)
        return found

    def changed_here_too(self, changes: List[Any]) -> bool:
        serials = self.among({_serial_of(change[0]) for change in changes})
        mine = {number for serial in serials for number in self.groups[serial].changed()}
        return any(change[0] in mine for change in changes)

    def apply(self, changes: List[Any]) -> None:
        """Make the other side's changes. If one cannot be made, that group's copies go their own ways."""
        if not changes:
            return
        serials = self.among({_serial_of(change[0]) for change in changes})
        groups = {serial: self.groups.pop(serial).objects for serial in serials}
        for number, content, kept in changes:
            if number in groups.get(_serial_of(number), ()):
                update(groups[_serial_of(number)][number], content, kept)
        for serial, objects in groups.items():
            self.watch(serial, objects)

    def forget(self, numbers: List[int]) -> None:
        gone = set(numbers)
        for serial in self.among(set(map(_serial_of, gone))) if gone else ():
            self.watch(serial, {n: value for n, value in self.groups[serial].objects.items() if n not in gone})

    def is_unused(self, serial: int) -> bool:
        """Whether nothing else refers to the group's outermost value."""
        objects = self.groups[serial].objects
        return not _in_use(objects, min(objects), {})

    def forget_unused(self, serials: Iterable[int]) -> List[int]:
        removed = [number for serial in self.among(serials) for number in remove_unused(self.groups[serial].objects)]
        self.forget(removed)
        return removed
