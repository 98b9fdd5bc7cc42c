"""The kernel's record of what one process keeps: objects with handles, the callbacks they hold, and synced values."""

import itertools
import weakref
from collections import deque
from collections.abc import Callable, Container, Iterable
from typing import Any

import msgspec

from ..core.shell import current_shell
from ..errors import ToolError
from ..sandbox.guest.codec import CodecError, Decoder, Encoded, Encoder
from ..sandbox.guest.generators import GlobalGenerators
from ..sandbox.guest.syncing import Synced, synced_number
from ..sandbox.guest.values import Attributes, Shared
from ..sandbox.messages import CallReply
from .handles import Handle, Keeper, Methods, Reference, handle_class, new_handle, reference
from .options import CallOptions
from .raised import catching

_Handed = tuple[list[tuple[str, str, str]], list[tuple[int, int, int | None]]]
# Synced values are compared around each call if they are among the latest few that are small. The rest are compared
# around the next call, and then once in each cell.
_SMALL, _OFTEN, _MOST = 2**16, 8, 64
_serials = itertools.count(1)


def new_serial() -> int:
    """A number for one request, from which those of its objects are made."""
    return next(_serials)


def _cell() -> int | None:
    return getattr(current_shell(), "execution_count", None)


class Holdings:
    def __init__(self) -> None:
        self.handles: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()
        self.dropped = deque[int]()  # any thread adds to it, at any moment
        self.functions: dict[int, Callable[..., Any]] = {}
        self.synced, self.generators = Synced(), GlobalGenerators()
        self._compared: dict[int, int | None] = {}  # for a group of synced values, the cell in which it last was
        self._forgotten: list[int] = []

    def take_over(self, other: "Holdings", keeper: Keeper) -> None:
        for number, handle in list(other.handles.items()):
            reference(handle).keeper, self.handles[number] = keeper, handle
        self.dropped += other.dropped
        self.functions |= other.functions
        self.synced.groups |= other.synced.groups
        self._forgotten += other._forgotten
        other.handles.clear()

    def lose(self, why: str) -> None:
        """Mark the handles as lost, other than those that can be imported again, and forget all else."""
        for number, handle in list(self.handles.items()):
            if not reference(handle).path:
                reference(handle).lost = why
                self.dropped.append(number)
                del self.handles[number]
        self.functions, self.synced, self._compared, self._forgotten = {}, Synced(), {}, []

    def due(self) -> list[int]:
        """The groups of synced values to compare around the next call."""
        groups, cell = self.synced.groups, _cell()
        often = [serial for serial in groups if groups[serial].size <= _SMALL][-_OFTEN:]
        due = [serial for serial in groups if serial in often or self._compared.get(serial, ...) != cell]
        ended = [serial for serial in groups if serial not in due and (cell is None or serial in list(groups)[:-_MOST])]
        self._forget(self.synced.objects(ended))
        self._compared = {serial: cell if serial in due else self._compared[serial] for serial in self.synced.groups}
        return due

    def _forget(self, numbers: Iterable[int]) -> None:
        self._forgotten += (numbers := list(numbers))
        self.synced.forget(numbers)

    def changes(self, due: list[int], encoder: Encoder) -> Encoded:
        """Encode what the user has changed in those values."""
        encoder.shared, exact, encoder.exact = Shared(self.synced.objects(due), closed=True), encoder.exact, True
        try:
            changes = self.synced.changes(due, encoder)
            encoder.shared = None
            return Encoded(encoder.encode(changes, ""))
        except CodecError:
            self._forget(self.synced.objects(due))
            raise
        finally:
            encoder.shared, encoder.exact = None, exact

    def forget_unused(self, serials: Iterable[int]) -> None:
        self._forgotten += self.synced.forget_unused(serials)

    def forget_unchanged(self) -> None:
        """Between calls, stop syncing what the user has dropped without changing it, since it may hold handles."""
        groups = self.synced.groups
        self.forget_unused(
            [serial for serial in list(groups) if self.synced.is_unused(serial) and not groups[serial].changed()]
        )

    def released(self) -> tuple[list[int], list[int]]:
        """The numbers of the objects, and of the synced values, that the user has let go of since this was last asked."""
        dropped = [self.dropped.popleft() for _ in range(len(self.dropped))]
        forgotten, self._forgotten = self._forgotten, []
        return [number for number in dropped if number not in self.handles], forgotten

    def receive(
        self, keeper: Keeper, options: CallOptions, classes: Container[str], decoder: Decoder, handed: Any
    ) -> None:
        """Make the handles that a message brings, and let its decoder find them. `classes` are the wrapped ones."""
        found: dict[int, Handle] = {}
        outlines, objects = msgspec.convert(handed, _Handed) if handed else ((), ())
        for number, place, hashed in objects:
            kind = handle_class(keeper.environment, *outlines[place], outlines[place][0] in classes)
            if (handle := self.handles.get(number)) is None:
                handle = self.handles[number] = new_handle(kind, Reference(keeper, number, hashed, options))
            elif type(handle) is not kind:
                object.__setattr__(handle, "__class__", kind)
            found[number] = handle

        def handle_or_attributes(number: int) -> Any:
            attributes = reference(found[number]).attributes()
            return found[number] if attributes is None else attributes

        decoder.handle, decoder.raisable, decoder.methods = handle_or_attributes, catching, _methods
        decoder.function = self.functions.__getitem__

    def take(self, reply: CallReply, serial: int, fixed: Container[int], shares_generators: bool) -> None:
        """Take note of a reply. No change can be made in the `fixed` among its call's arguments."""
        self.functions = {number: self.functions[number] for number in reply.functions if number in self.functions}
        try:
            self.generators.apply(reply.generators if shares_generators else {})
            self.synced.apply([list(change) for change in reply.synced_changes])
        except (TypeError, ValueError, LookupError, AttributeError, OverflowError) as error:
            self._forgotten += [change[0] for change in reply.synced_changes]
            reply.notes.append(f"It changed a value that you hold too, and yours stays as it was, since {error}.")
        self.synced.forget(reply.forgotten)
        if reply.synced:
            crossed = {
                synced_number(serial, n): value for n, value in reply.objects.items() if n >= 0 and n not in fixed
            }
            self.synced.watch(serial, {number: crossed[number] for number in reply.synced if number in crossed})
            self._forgotten += [number for number in reply.synced if number not in crossed]


def _methods(attributes: Attributes, sent: Any) -> Methods:
    handle = sent._rest._handle if isinstance(sent, Attributes) else sent
    if not isinstance(handle, Handle):
        raise ToolError("An object's attributes came with something that is no handle.")
    if reference(handle).attributes() is None:
        reference(handle).attributes = weakref.ref(attributes)
    return Methods(handle, attributes)
