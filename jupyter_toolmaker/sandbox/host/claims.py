"""Folders that are in use for as long as a process holds them."""

import fcntl
import os
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

from ...core.files import remove_tree


class Claim:
    """Marks a folder as in use, with a file lock that ends when the process does."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = (folder / "claim").open("a+")
        self.share()

    def share(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_SH)

    def alone(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.share()  # a refused conversion drops the shared lock
            return False
        return True

    def release(self, remove: bool = False) -> bool:
        removed = remove and self.alone()
        if removed:
            remove_tree(self.folder)
        self._file.close()
        return removed


def claim_new(parent: Path) -> Claim:
    folder = parent / uuid.uuid4().hex[:12]
    folder.mkdir(parents=True, mode=0o700)
    # A shared disk hands its own group down, and an overlay cannot copy up a file of a group that it has not mapped.
    os.chown(folder, -1, os.getgid())
    folder.chmod(0o700)
    return Claim(folder)


def sweep_unclaimed(folders: Iterable[Path], wanted: Callable[[Path], bool] = lambda _: False) -> None:
    for folder in folders:
        if (folder / "claim").exists():
            claim = Claim(folder)
            claim.release(remove=claim.alone() and not wanted(folder))
        elif time.time() - folder.stat().st_mtime > 3600:  # its removal was cut short
            remove_tree(folder)
