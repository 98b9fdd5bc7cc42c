"""Helpers for files and paths. A killed process cannot leave these writes half done."""

import errno
import hashlib
import os
import shutil
import stat
import subprocess
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NO_SPACE = (errno.ENOSPC, errno.EDQUOT)


def raise_if_full(report: str) -> None:
    """Raise the OSError for a full disk if another program's output says that the disk is full."""
    for number in NO_SPACE:
        if os.strerror(number) in report:
            raise OSError(number, os.strerror(number))


def leaves_its_folder(name: str) -> bool:
    return name.startswith("/") or ".." in name.split("/") or "\0" in name


def _partial(parent: Path) -> Path:
    return parent / f".{uuid.uuid4().hex}.partial"


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial(path.parent)
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def staging(parent: Path) -> Iterator[Path]:
    """Give a temporary folder in `parent`, to fill and then `publish`. Whatever is left of it is removed."""
    folder = _partial(parent)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        remove_tree(folder)


def publish(folder: Path, destination: Path) -> None:
    """Rename `folder` to `destination`. Those are named for their content, so one that exists is just as good."""
    try:
        folder.rename(destination)
    except OSError:
        if not destination.is_dir():
            raise


def discard(path: Path) -> None:
    """Remove a file or a published folder. A folder is renamed first, so that half of one is never taken as whole."""
    with suppress(FileNotFoundError):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
            return
        try:
            path = path.rename(_partial(path.parent))
        except OSError as error:
            if error.errno not in NO_SPACE:  # a full disk may refuse even a new name, and this is how it is emptied
                raise
        remove_tree(path)


def remove_tree(path: Path) -> None:
    """Remove a folder even if sandboxed code took away its permissions. Links are never followed."""
    with suppress(RecursionError):
        shutil.rmtree(path, ignore_errors=True)
    if path.is_dir() and not path.is_symlink():
        # These two also go deeper than Python's recursion and the longest path.
        for command in (["/bin/chmod", "-R", "u+rwX"], ["/bin/rm", "-rf"]):
            subprocess.run([*command, path.absolute()], stderr=subprocess.DEVNULL)


def current_status(path: Path) -> os.stat_result:
    """`stat`, as the file is now. NFS answers `stat` from a cache for up to a minute, but asks its server on `open`."""
    status = path.stat()
    if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
        with suppress(PermissionError):
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                return os.fstat(descriptor)
            finally:
                os.close(descriptor)
    return status


def may_change_unseen(status: os.stat_result) -> bool:
    """True if a write now could leave the file's times as they are. Lustre keeps whole seconds, and FAT even ones."""
    return not status.st_ctime_ns % 10**9 and time.time() - status.st_ctime < 2.1


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if os.path.exists(place))


def can_write_in(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)


def ancestors(path: str) -> Iterator[str]:
    """Yield the path itself and then each folder above it, except the root."""
    while path and path != "/":
        yield path
        path = path.rpartition("/")[0]
