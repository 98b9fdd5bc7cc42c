"""Folders that are in use for as long as a process holds them, on this machine or another."""

import os
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ...core.file_lock import REMOVING_SECONDS, FileLock
from ...core.files import remove_tree


class Claim:
    """Marks a folder as in use, until it is released or the process ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = FileLock(folder / "claim", shared=True).wait()

    def share(self) -> None:
        self._lock.release()
        self._lock = FileLock(self.folder / "claim", shared=True).wait()

    def alone(self) -> bool:
        """Keep others out until `share`, if none of them has a claim."""
        self._lock.release()
        self._lock = FileLock(self.folder / "claim", patience=REMOVING_SECONDS)
        if not (alone := self._lock.take()):
            self.share()
        return alone

    def release(self, remove: bool = False) -> None:
        self._lock.release()
        if remove:
            remove_unclaimed(self.folder)


def remove_unclaimed(folder: Path, give_up: Callable[[], bool] = lambda: True) -> bool:
    """Remove a folder that nobody claims, if `give_up` agrees. It is called while nobody can claim it."""
    lock = FileLock(folder / "claim", patience=REMOVING_SECONDS)
    try:
        if not (lock.take() and give_up()):
            return False
    except FileNotFoundError:  # another process has removed it
        return True
    finally:
        lock.release()  # first, since NFS keeps a folder that holds an open file
    remove_tree(folder)
    return True


def claim_new(parent: Path) -> Claim:
    folder = parent / uuid.uuid4().hex[:12]
    folder.mkdir(parents=True, mode=0o700)
    # A shared disk hands its own group down, and an overlay cannot copy up a file of a group that it has not mapped.
    os.chown(folder, -1, os.getgid())
    folder.chmod(0o700)
    claim = Claim(folder)
    (folder / "claimed").touch()  # until now, a sweep passes over it
    return claim


def sweep_unclaimed(folders: Iterable[Path], wanted: Callable[[Path], bool] = lambda _: False) -> None:
    for folder in folders:
        with suppress(FileNotFoundError):
            # Without that file it is either being made, or its removal was cut short.
            if (folder / "claimed").exists() or time.time() - folder.stat().st_mtime > REMOVING_SECONDS:
                remove_unclaimed(folder, lambda: not wanted(folder))  # noqa: B023
