"""A lock between processes, which also holds between machines that share a disk.

`flock` ends with its process, but on a network file system it may bind one machine only (Lustre's `localflock`, NFS's
`nolock`, most of FUSE) or be missing (Lustre's `noflock`). So each holder also leaves a note beside the lock, and touches
it while it lives. A contender writes its own note before it reads the others, so of any two at least one sees the other.
No process id is used: it means nothing on another machine.
"""

import errno
import fcntl
import hashlib
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Self

from .files import NO_SPACE, current_status

_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_TOUCH_SECONDS = 10
# How long a note must lie untouched before its holder counts as dead. A job that was only suspended loses little if
# another takes its turn, since all is published by renaming, and much if its files are removed.
WAITING_SECONDS, REMOVING_SECONDS = 120, 3600
_ours: set[Path] = set()
os.register_at_fork(after_in_child=_ours.clear)


@cache
def _keep_touching(process: int) -> None:
    def touch() -> None:
        while True:
            time.sleep(_TOUCH_SECONDS)
            for note in _ours.copy():
                with suppress(OSError):
                    os.utime(note)

    threading.Thread(target=touch, name="toolmaker-locks", daemon=True).start()


@cache
def _machine() -> str:
    boot = Path("/proc/sys/kernel/random/boot_id")
    return os.uname().nodename + (boot.read_text() if boot.exists() else "")


class FileLock:
    """Exclusive unless `shared`. A silent holder on another machine counts for `patience` seconds. `stop` ends a wait."""

    def __init__(
        self, path: Path, shared: bool = False, patience: float = WAITING_SECONDS, stop: threading.Event | None = None
    ) -> None:
        self._path, self._shared, self._patience, self._stop = path, shared, patience, stop
        self._notes = path.parent / ".holders"
        self._file: IO[bytes] | None = None
        self._note: Path | None = None

    def _flock(self, shared: bool) -> str | None:
        """Take the system's lock. Returns a name for the processes that it binds, or None if one of them has it."""
        self._file, self._process = self._path.open("a+b"), os.getpid()  # NFS locks only what is open for both
        try:
            fcntl.flock(self._file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        except OSError as error:
            if error.errno not in _NO_FLOCK:
                raise
            return uuid.uuid4().hex[:16]
        mount = os.stat(self._path.parent).st_dev
        return hashlib.sha256(os.fsencode(f"{_machine()} {mount}")).hexdigest()[:16]

    def _write_note(self, reach: str) -> float:
        """Returns the time by the disk's own clock, which may differ from this machine's."""
        note = self._notes / f"{self._path.name}@{'shared' if self._shared else 'alone'}@{reach}@{uuid.uuid4().hex[:8]}"
        try:
            self._notes.mkdir(exist_ok=True)
            self._note = note
            note.touch(exist_ok=False)
        except OSError as error:
            if error.errno not in NO_SPACE:  # `gc` has to work on a full disk
                raise
            return time.time()
        _ours.add(note)
        _keep_touching(os.getpid())
        return note.stat().st_mtime

    def _rivals(self, reach: str, shared: bool, now: float) -> Iterator[Path]:
        """The notes of live holders that `flock` does not bind. Those of the dead are removed."""
        for note in self._notes.glob(f"{self._path.name}@{'alone' if shared else '*'}@*"):
            with suppress(FileNotFoundError, PermissionError):
                if note == self._note:
                    continue
                if note.name.split("@")[-2] == reach or now - current_status(note).st_mtime > self._patience:
                    note.unlink()
                else:
                    yield note

    def take(self) -> bool:
        """Take the lock if it is free, without waiting. Its folder must exist."""
        taken = False
        try:
            if reach := self._flock(self._shared):
                taken = not any(self._rivals(reach, self._shared, self._write_note(reach)))
        finally:
            if not taken:
                self.release()
        return taken

    def is_taken(self) -> bool:
        """Whether some process holds the lock alone. Asking leaves no note."""
        try:
            reach = self._flock(shared=True)
            return not reach or any(self._rivals(reach, True, time.time()))
        finally:
            self.release()

    def wait(self) -> Self:
        pause = 0.002
        while not self.take():
            if self._stop and self._stop.is_set():
                raise KeyboardInterrupt
            # Two that saw each other have both stepped back, and must not return together.
            time.sleep(pause * (0.5 + os.urandom(1)[0] / 256))
            pause = min(1.3 * pause, 0.5)
        return self

    def release(self) -> None:
        file, note, self._file, self._note = self._file, self._note, None, None
        if not file:
            return
        with file:
            if self._process != os.getpid():  # a forked child has only a copy of its parent's lock
                return
            if note:
                _ours.discard(note)
                with suppress(OSError):
                    note.unlink()
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_UN)

    def __enter__(self) -> Self:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        return self.wait()

    def __exit__(self, *_: object) -> None:
        self.release()
