"""Names that differ only in letter case or in how an accent is encoded. A Mac's disk takes them for one file."""

import os
import re
import tempfile
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from ..errors import SourceError

REMEDY = "Set TOOLMAKER_CACHE to a folder on a case-sensitive volume, which Disk Utility can add on a Mac."
_ONLY_READ_BY_PEOPLE = re.compile(r"(?i)(^|/)(read_?me|licen[cs]e|copying|authors|changelog)(\.txt)?$|\.(md|rst)$")


def _ignores_case(folder: Path) -> bool:
    with tempfile.NamedTemporaryFile(prefix=".case", dir=folder) as probe:
        return os.path.lexists(folder / Path(probe.name).name.upper())


class Spellings:
    """The files that are written into one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._seen = folder, dict[str, str]()

    def overwritten_by(self, name: str) -> str:
        """Add a file. Returns the one of another name that it would replace on this disk, if any."""
        name = os.path.normpath(name)
        first = self._seen.setdefault(unicodedata.normalize("NFD", name).casefold(), name)
        return first if first != name and _ignores_case(self._folder) else ""


def require_distinct(names: Iterable[str], folder: Path) -> None:
    """Refuse a source of whose files, written into `folder`, one would silently stand in for another."""
    spellings = Spellings(folder)
    for name in names:
        if not _ONLY_READ_BY_PEOPLE.search(name) and (first := spellings.overwritten_by(name)):
            raise SourceError(f"The source has both {first} and {name}, which this disk takes for one file. {REMEDY}")
