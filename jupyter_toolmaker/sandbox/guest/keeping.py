"""What one request does for the user's handles, before and after its function runs. docs/protocol.md has its fields."""

import collections
import itertools
import os
import sys
from typing import Any, Dict, List

from . import callbacks, handles, tool_code
from .decoder import Decoder
from .encoder import Encoder
from .generators import GlobalGenerators
from .syncing import Synced, remove_unused, synced_number
from .tool_code import Fields
from .values import CodecError, Shared

synced, _generators = Synced(), GlobalGenerators()
given: Any = collections.deque(maxlen=500)  # the user's texts that may be paths, which an object may open later
_shown: List[bytes] = []


def _show(*_: Any, **__: Any) -> None:
    _shown.extend(tool_code.figures())


def note_paths(args: Any, kwargs: Dict[str, Any]) -> None:
    """Fill `given`, by which the hooks for the authors' own paths know what to leave alone."""
    waiting = [*args, *kwargs.values()]
    for value in itertools.islice(waiting, 200):
        if type(value) in (list, tuple, dict):
            waiting += itertools.islice(value.values() if type(value) is dict else value, 50)
        elif isinstance(value, (str, os.PathLike)):
            text = os.fsdecode(value)[:1024]
            if ("." in text or "/" in text or "\\" in text) and value not in given:
                given.append(value)


class Keeping:
    def __init__(self, held: List[Any], encoder: Encoder) -> None:
        self.serial, self.strict, self._draws_on, self._given, self._dropped, self._forgotten, self._due = held[:7]
        self._generators = held[7]
        self._encoder, self.handing = encoder, handles.Handing(self.serial, encoder)
        self._pyplot = sys.modules.get("matplotlib.pyplot")
        self._unsynced: List[int] = []

    def begin(self, decoder: Decoder, changes: Any) -> Dict[int, Any]:
        """Catch up with what the user has done since the last request. Returns the synced values, by number."""
        decoder.handle = self.find
        if self._pyplot and self._draws_on:
            vars(self._pyplot)["show"] = _show
        _generators.apply(self._generators or {})
        try:
            if changes:
                self._take(decoder, changes)
        finally:
            synced.forget(self._forgotten + self._unsynced)
            handles.drop(self._dropped)
        return synced.objects(self._due)

    def find(self, number: int) -> Any:
        return handles.objects[self._given[-1 - number] if number < 0 else number]

    def _take(self, decoder: Decoder, changes: Any) -> None:
        own = Decoder(decoder.buffers, synced.objects(self._due), exact=True)
        own.handle, own.function = decoder.handle, decoder.function
        changes = own.decode(changes)
        self._unsynced = list(own.objects)  # unless all goes well
        if synced.changed_here_too(changes):
            raise CodecError(
                "You changed a value that its object has changed too since you read it, so yours was not taken. "
                "Read it again, and then change it."
            )
        synced.apply(changes)
        self._unsynced = []

    def changes(self, notes: List[str]) -> List[Any]:
        """The synced values that the request has changed."""
        try:
            with self._encoder.attempt():
                return synced.changes(self._due, self._encoder)
        except CodecError as error:
            notes.append("It changed a value that you hold too, and yours stays as it was: {}".format(error))
            self._unsynced = list(synced.objects(self._due))
            synced.forget(self._unsynced)
            return []

    def figures(self, result: Any) -> List[bytes]:
        """Like a notebook, it leaves the figures open for further calls to draw on, until `show` or the cell's end."""
        # A call that was the first to import pyplot may have called its own `show`, unseen.
        if not (self._draws_on and (self._pyplot or type(result).__module__.startswith("matplotlib"))):
            _show()
        images, _shown[:] = list(_shown), []
        return images

    def end(self, crossed: Shared, sent: bool) -> Fields:
        """Start to sync the values of this request that an object has kept. Nothing else may still refer to `crossed`."""
        self.handing.look_again(self._given)
        mine = {synced_number(self.serial, n): value for n, value in crossed.objects.items() if n >= 0 and sent}
        crossed.objects.clear()
        if len(handles.objects) == len(handles.optional):
            mine.clear()
        remove_unused(mine, self._encoder.buffers)
        synced.watch(self.serial, mine)
        pyplot = sys.modules.get("matplotlib.pyplot")
        fields = {
            "synced": list(mine), "forgotten": self._unsynced + synced.forget_unused(self._due),
            "generators": self._generators is not None and _generators.changes(), "functions": callbacks.in_use(),
            "drawing": bool(pyplot and pyplot.get_fignums()),
        }  # fmt: skip
        return {name: value for name, value in fields.items() if value}
