"""The folders whose files arguments may name, in a process that takes its arguments from someone other than the user.

The rule is the whole process's, so that no route to a file can forget it. Until `confine` is called there is none.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import ArgumentError


@dataclass(frozen=True)
class Folders:
    """The allowed folders, as real paths with no links. If several hold a file, the innermost decides."""

    writable: tuple[Path, ...]
    read_only: tuple[Path, ...] = ()

    def allows(self, path: Path, writing: bool = False) -> bool:
        # Both where it leads and where it lies, since a write may replace a link or go through it.
        places = {Path(os.path.realpath(path))}
        if writing:
            places.add(Path(os.path.realpath(path.parent), path.name))
        return all(self._holds(place, writing) for place in places)

    def _holds(self, place: Path, writing: bool) -> bool:
        for folder in (place, *place.parents):
            if _is_among(folder, self.read_only):
                return not writing
            if _is_among(folder, self.writable):
                return True
        return False


def _is_among(folder: Path, folders: tuple[Path, ...]) -> bool:
    """On a Mac's disk, a name in other letter case is the same folder, and `realpath` leaves it as it is spelt."""
    with suppress(OSError):
        return folder in folders or any(
            os.path.samestat(folder.lstat(), other.stat()) for other in folders if other.exists()
        )
    return False


_folders: Folders | None = None


def confine(folders: Folders) -> None:
    global _folders
    _folders = folders


def applies() -> bool:
    return bool(_folders)


def allows(path: Path, writing: bool = False) -> bool:
    return not _folders or _folders.allows(path, writing)


def check(path: Path, writing: bool = False) -> None:
    if _folders and not _folders.allows(path, writing):
        named = ", ".join(map(str, _folders.writable + (() if writing else _folders.read_only)))
        problem = "does not exist or is an output, and may not be written" if writing else "may not be used"
        raise ArgumentError(
            f"{path} {problem}: it lies, or links to a place, outside {named}. Give a path there, or ask the user to "
            "start the server with --folder for it."
        )
