"""What a list needs of each version of one toolbox. It is kept in the cache, so that a long list opens at once."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..core.files import write_atomically
from ..core.lock import digest
from ..core.options import Options
from ..core.record import Record, gives_handles
from ..core.render.card import first_sentence
from ..errors import ToolboxError
from .store import Toolbox

# A file system's clock may tick this slowly, and then a second change leaves a folder's time as it was.
_TICK_NS = 2 * 10**9
_DOC_CHARACTERS = 4000
_FEW = 50  # versions that are read as quickly as a file of their listings is written


class Listing(Struct, frozen=True, array_like=True, gc=False):
    """A small part of a version's record."""

    name: str
    version: str
    created: str
    summary: str
    doc: str
    source: str
    options: Options
    gives_handles: bool
    home: str
    shared: bool
    written: int  # the record's time, since a version that is removed and made again has another date
    number: int = 1

    def record(self) -> Record:
        return Toolbox(Path(self.home)).read(self.version)


class _Saved(Struct):
    stamp: str = ""
    versions: list[Listing] = []  # oldest first
    current: list[int] = []  # places in `versions`, sorted by name


class Listings:
    def __init__(self, toolbox: Toolbox, shared: bool, cache: Path) -> None:
        self._toolbox, self._shared, self._saved = toolbox, shared, _Saved()
        self._path = cache / "listings" / digest(str(toolbox.home), shared, Listing.__struct_fields__)[:32]

    def stamp(self) -> str:
        """A text that changes whenever the listings do, and costs the same however many there are."""
        times = []
        for folder in ("names", "versions"):
            with suppress(OSError):
                times.append(os.stat(self._toolbox.home / folder).st_ctime_ns)
        fresh = any(abs(time.time_ns() - changed) < _TICK_NS for changed in times)
        return "-".join(map(str, times)) + ("-fresh" if fresh else "")

    def _listing(self, version: str, known: Listing | None) -> Listing:
        written = os.stat(f"{self._toolbox.home}/versions/{version}/tool.json").st_mtime_ns
        if known and known.written == written:
            return known
        record = self._toolbox.read(version)
        return Listing(
            record.name, version, record.created, first_sentence(record), record.spec.doc[:_DOC_CHARACTERS],
            str(record.lock.source or ""), record.options, gives_handles(record), str(self._toolbox.home), self._shared,
            written,
        )  # fmt: skip

    def _scanned(self, stamp: str) -> _Saved:
        """Only new records are read. A damaged one is left out, and tried again next time."""
        toolbox, known, found = self._toolbox, {listing.version: listing for listing in self._saved.versions}, []
        for version in toolbox.stored():
            try:
                found.append(self._listing(version, known.get(version)))
            except (ToolboxError, OSError):
                stamp = ""
        found.sort(key=lambda listing: listing.created)
        places, numbered, current = defaultdict[str, dict[str, int]](dict), toolbox.numbered(), []
        for place, listing in enumerate(found):
            places[listing.name][listing.version] = place
        for name, own in sorted(places.items()):
            numbers = toolbox.numbers(name, own) if name in numbered else {v: n for n, v in enumerate(own, 1)}
            for version, place in own.items():
                if found[place].number != numbers[version]:
                    found[place] = replace(found[place], number=numbers[version])
            with suppress(OSError, KeyError):
                current.append(own[toolbox.version_named(name)])
        return _Saved("" if stamp.endswith("fresh") else stamp, found, current)

    def _fresh(self) -> _Saved:
        stamp = self.stamp()
        if not self._saved.versions:
            with suppress(OSError, msgspec.DecodeError):
                self._saved = msgspec.msgpack.decode(self._path.read_bytes(), type=_Saved)
        if not stamp or stamp != self._saved.stamp:
            before, self._saved = self._saved, self._scanned(stamp)
            if self._saved != before and max(len(self._saved.versions), len(before.versions)) > _FEW:
                with suppress(OSError, UnicodeError):  # a list must still open where the cache cannot be written
                    write_atomically(self._path, msgspec.msgpack.encode(self._saved))
        return self._saved

    def versions(self) -> list[Listing]:
        return self._fresh().versions

    def current(self) -> list[Listing]:
        saved = self._fresh()
        return [saved.versions[place] for place in saved.current]
