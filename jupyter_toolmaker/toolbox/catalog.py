"""The user's own toolbox and the shared ones, read as one list of tools. Nothing here writes to any of them."""

import logging
import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..core.record import Record
from ..core.settings import Toolmaker
from ..errors import ToolboxError
from .listings import Listing as Listing
from .listings import Listings
from .store import Toolbox, holder


def records_of(listings: Iterable[Listing]) -> list[Record]:
    """Read the listings' full records, leaving out a tool that was removed or damaged meanwhile."""
    records = []
    for listing in listings:
        with suppress(ToolboxError):
            records.append(listing.record())
    return records


@cache  # so that each warning is given once
def _warn_unreadable(home: Path) -> None:
    logging.getLogger(__name__).warning("%s is not a toolbox that you can read. Check TOOLMAKER_SHARED.", home)


class Catalog:
    def __init__(self, settings: Toolmaker) -> None:
        self._settings, self.own = settings, Toolbox(settings.home_path)
        self.shared = [Toolbox(home) for home in dict.fromkeys(settings.shared_paths) if home != self.own.home]
        self._lock = threading.RLock()
        self._listings = {
            toolbox.home: Listings(toolbox, toolbox is not self.own, settings.cache_path)
            for toolbox in (self.own, *self.shared)
        }
        self._current: dict[str, Listing] = {}
        self._current_stamp: str | None = None
        for toolbox in self.shared:
            if not os.access(toolbox.home / "names", os.R_OK | os.X_OK):
                _warn_unreadable(toolbox.home)

    def stamp(self) -> str:
        """A text that changes whenever `current` would, and costs the same however many tools there are."""
        return " ".join(listings.stamp() for listings in self._listings.values())

    def current(self) -> dict[str, Listing]:
        """Each name's current version, sorted by name: the user's own, or else the first shared toolbox's.

        The same dict is returned until something changes. A damaged tool is left out, so as not to hide the others.
        """
        with self._lock:
            if (stamp := self.stamp()) == self._current_stamp:
                return self._current
            found = {one.name: one for listings in reversed(self._listings.values()) for one in listings.current()}
            self._current_stamp = None if "fresh" in stamp else stamp
            if found != self._current:
                self._current = dict(sorted(found.items())) if self.shared else found
            return self._current

    def versions(self, toolbox: Toolbox, name: str) -> list[Listing]:
        """A tool's versions, in the order of their numbers."""
        with self._lock:
            own = [listing for listing in self._listings[toolbox.home].versions() if listing.name == name]
        return sorted(own, key=lambda listing: listing.number)

    def number(self, record: Record) -> int:
        """The version's number in the toolbox that has it, or 0 if it is only pinned."""
        versions = self.versions(self.holder(record.version), record.name)
        return next((listing.number for listing in versions if listing.version == record.version), 0)

    def holder(self, version: str) -> Toolbox:
        return holder(version, self._settings)

    def get(self, reference: str) -> tuple[Toolbox, Record]:
        """Find NAME or NAME@VERSION, and return the toolbox that has it and its record."""
        name, _, version = reference.partition("@")
        for toolbox in (self.own, *self.shared):
            # A damaged tool of the user's own is reported: another's of the same name may do something else.
            if not version and name.isidentifier() and os.path.isfile(toolbox.home / "names" / name):
                return toolbox, toolbox.get(name)
            if version[:1] in ("v", "V") and self.versions(toolbox, name):
                return toolbox, toolbox.get(reference)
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
