"""The user's own toolbox and the shared ones, read as one list of tools. Nothing here writes to any of them."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..core.options import Options
from ..core.record import Record, gives_handles
from ..core.render.text import first_sentence
from ..core.settings import Toolmaker
from ..errors import ToolboxError
from .store import Toolbox, holder

# A file system's clock may tick this slowly, and then a second change leaves a folder's time as it was.
_TICK_NS = 2 * 10**9
_DOC_CHARACTERS = 4000


@dataclass(frozen=True)
class Listing:
    """What a list or a search needs of one version: a small part of its record."""

    name: str
    version: str
    created: str
    summary: str
    doc: str
    source: str
    environment: str
    toolbox: Toolbox
    shared: bool
    options: Options
    gives_handles: bool = False

    def record(self) -> Record:
        return self.toolbox.read(self.version)


def records_of(listings: Iterable[Listing]) -> list[Record]:
    """Read the listings' full records, leaving out a tool that was removed or damaged meanwhile."""
    records = []
    for listing in listings:
        with suppress(ToolboxError):
            records.append(listing.record())
    return records


def _modified_at(toolbox: Toolbox, folder: str) -> int:
    try:
        return (toolbox.home / folder).stat().st_mtime_ns
    except OSError:
        return 0


@cache  # so that each warning is given once
def _warn_unreadable(home: Path) -> None:
    logging.getLogger(__name__).warning("%s is not a toolbox that you can read. Check TOOLMAKER_SHARED.", home)


class Catalog:
    def __init__(self, settings: Toolmaker) -> None:
        self._settings, self.own = settings, Toolbox(settings.home_path)
        self.shared = [Toolbox(home) for home in dict.fromkeys(settings.shared_paths) if home != self.own.home]
        self._lock = threading.RLock()
        self._listings: dict[tuple[Toolbox, str], Listing] = {}
        self._current: dict[str, Listing] = {}
        self._current_stamp: str | None = None
        for toolbox in self.shared:
            if not os.access(toolbox.home / "names", os.R_OK | os.X_OK):
                _warn_unreadable(toolbox.home)

    def _times(self) -> list[int]:
        return [
            _modified_at(toolbox, folder) for toolbox in (self.own, *self.shared) for folder in ("names", "versions")
        ]

    def stamp(self) -> str:
        """A text that changes whenever `current` would, and costs the same however many tools there are."""
        times = self._times()
        fresh = any(abs(time.time_ns() - changed) < _TICK_NS for changed in times)
        return "-".join(map(str, times)) + ("-fresh" if fresh else "")

    def listing(self, toolbox: Toolbox, version: str) -> Listing:
        """The listing of one version. A version never changes, so each is read once."""
        if (toolbox, version) not in self._listings:
            record = toolbox.read(version)
            self._listings[toolbox, version] = Listing(
                record.name, version, record.created, first_sentence(record), record.spec.doc[:_DOC_CHARACTERS],
                str(record.lock.source or ""), record.lock.key, toolbox, toolbox is not self.own, record.options,
                gives_handles(record),
            )  # fmt: skip
        return self._listings[toolbox, version]

    def current(self) -> dict[str, Listing]:
        """Each name's current version, sorted by name: the user's own, or else the first shared toolbox's.

        The same dict is returned until something changes. A damaged tool is left out, so as not to hide the others.
        """
        with self._lock:
            stamp, found = self.stamp(), dict[str, Listing]()
            if stamp == self._current_stamp:
                return self._current
            for toolbox in (self.own, *self.shared):
                if not os.access(toolbox.home / "names", os.R_OK):
                    continue
                for name in toolbox.names():
                    with suppress(ToolboxError, OSError):
                        version = toolbox.version_named(name)
                        if name not in found and toolbox.has(version) and self.listing(toolbox, version).name == name:
                            found[name] = self.listing(toolbox, version)
            self._current_stamp = None if stamp.endswith("fresh") else stamp
            if found != self._current:
                self._current = dict(sorted(found.items()))
            return self._current

    def versions(self, toolbox: Toolbox) -> list[Listing]:
        listings = []
        with self._lock:
            for version in toolbox.stored():
                with suppress(ToolboxError):
                    listings.append(self.listing(toolbox, version))
        return listings

    def holder(self, version: str) -> Toolbox:
        return holder(version, self._settings)

    def get(self, reference: str) -> tuple[Toolbox, Record]:
        """Find NAME or NAME@VERSION, and return the toolbox that has it and its record."""
        name, _, version = reference.partition("@")
        for toolbox in (self.own, *self.shared):
            # A damaged tool of the user's own is reported: another's of the same name may do something else.
            if not version and name.isidentifier() and os.path.isfile(toolbox.home / "names" / name):
                return toolbox, toolbox.get(name)
            folders = toolbox.home.glob(f"versions/{version}*") if version.isalnum() else ()
            records = []
            with suppress(ToolboxError, OSError):
                records = [
                    record for record in (toolbox.read(folder.name) for folder in folders) if record.name == name
                ]
            if records:
                return toolbox, records[0] if len(records) == 1 else toolbox.get(reference)
        return self.own, self.own.get(reference)

    def callable(self, reference: str) -> Record:
        """Find a tool to call. A shared tool that needs grants is refused, since the user has not given them."""
        toolbox, record = self.get(reference)
        if (grants := record.options.grant_flags()) and toolbox is not self.own:
            raise ToolboxError(
                f"`{record.name}`, in the shared toolbox {toolbox.home}, needs {grants}, which only you can "
                "grant. Run its %%maketool cell, which then takes the shared copy."
            )
        return record
