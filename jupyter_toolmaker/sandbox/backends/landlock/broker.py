"""Decides the system calls that neither Landlock nor a filter can, since they depend on a path or on a process.

Where a path decides, the broker finds the file itself and makes the call on that very file, so the caller gains nothing
by changing its arguments or a link meanwhile. It also stands in for two mounts: a private /dev/shm, and a /proc that
holds only the sandbox's own processes.
"""

import _socket
import _thread
import errno
import os

from .family import is_descendant, is_own_group
from .notification import WORKING_FOLDER, Request, enable_fast_wakeups, signed
from .ruleset import syscall

_SHM, _NO_FOLLOW = b"/dev/shm/", 0x100
# Not `root`, `cwd` or anything under `fd`, which lead out of /proc.
_ABOUT_A_PROCESS = (b"auxv cgroup children cmdline comm cpuset fd io limits maps mountinfo mounts smaps smaps_rollup "
                    b"stat statm status task").split()  # fmt: skip
# For each call that changes a file: which arguments are its folder or descriptor, its path and its flags.
_CHANGES = {
    "chmod": (None, 0, None), "fchmod": (0, None, None), "fchmodat": (0, 1, None), "truncate": (None, 0, None),
    "chown": (None, 0, None), "lchown": (None, 0, None), "fchown": (0, None, None), "fchownat": (0, 1, 4),
    "utime": (None, 0, None), "utimes": (None, 0, None), "futimesat": (0, 1, None), "utimensat": (0, 1, 3),
}  # fmt: skip


def _shared_name(path: bytes) -> bytes:
    name = path.removeprefix(_SHM)
    return name if b"/" not in name and name not in (path, b".", b"..") else b""


def _process_file(request: Request, parts: list[bytes], flags: int) -> int | None:
    """Open /proc/PID/NAME or /proc/PID/task/TID/NAME, if it describes only a process of the sandbox."""
    process, *rest = parts
    name = rest[2:] if len(rest) > 2 and rest[0] == b"task" and rest[1].isdigit() else rest
    if len(name) != 1 or name[0] not in _ABOUT_A_PROCESS:
        return None
    if process == b"self":
        with open(f"/proc/{request.thread}/status", "rb") as status:
            process = status.read().partition(b"\nTgid:")[2].split()[0]
    elif process == b"thread-self":
        process = b"%d" % request.thread
    elif not process.isdigit():
        return None
    folder = os.open(b"/proc/" + process, os.O_PATH)  # first, so that the id cannot pass to another after the check
    try:
        if not is_descendant(int(process)):
            raise OSError(errno.ENOENT, "")
        mode = flags & os.O_ACCMODE if name == [b"comm"] else os.O_RDONLY  # CUDA names its threads there
        return os.open(b"/".join(rest), mode, dir_fd=folder)
    finally:
        os.close(folder)


class Broker:
    def __init__(
        self, listener: int, numbers: dict[str, int], writable: list[bytes], shm: bytes, stand_ins: dict[bytes, bytes]
    ) -> None:
        self.listener, self._numbers, self._stand_ins = listener, numbers, stand_ins
        self._names = {number: name for name, number in numbers.items()}
        self._writable, self._shm = tuple(folder + b"/" for folder in (*writable, shm)), shm + b"/"
        enable_fast_wakeups(listener)

    def answer(self) -> None:
        try:
            request = Request(self.listener)
        except FileNotFoundError:  # the caller was interrupted meanwhile
            return
        name = self._names[request.number]
        try:
            if name in ("open", "openat", "link", "linkat", "unlink", "unlinkat"):
                self._redirect(request, name)
            elif name in _CHANGES:
                self._change(request, name)
            elif name == "connect":
                self._connect(request)
            else:
                self._check_process_call(request, name)
        except OSError as error:
            request.finish(error.errno or errno.EACCES)

    def _redirect(self, request: Request, name: str) -> None:
        """Handle the few paths that are replaced by another file. Landlock decides on all others."""
        at = name.endswith("at")
        try:
            path = request.text(at)
        except OSError:
            return request.proceed()
        if name.startswith("open"):
            flags = signed(request.arguments[at + 1])
            descriptor = self._open(request, path, flags)
            return request.proceed() if descriptor is None else request.give(descriptor, flags)
        if not _shared_name(path):
            return request.proceed()
        if name.startswith("unlink"):
            os.unlink(self._shm + _shared_name(path))
        else:  # as `sem_open` does
            os.link(self._shm + _shared_name(path), self._shm + _shared_name(request.text(3 if at else 1)))
        return request.finish()

    def _open(self, request: Request, path: bytes, flags: int) -> int | None:
        if flags & os.O_PATH:
            return None
        if path == b"/proc":
            return os.open(path, os.O_RDONLY)
        if path.startswith(b"/proc/"):
            return _process_file(request, path.rstrip(b"/").split(b"/")[2:], flags) if path[6:].strip(b"/") else None
        if _shared_name(path):
            # Not blocking, or a lease that the caller holds on the file would hold the broker up.
            return os.open(self._shm + _shared_name(path), flags | os.O_NONBLOCK, 0o600)
        if path == b"/tmp" and flags & os.O_TMPFILE == os.O_TMPFILE:  # C's `tmpfile` ignores TMPDIR
            return os.open(self._shm, flags, 0o600)
        return os.open(self._stand_ins[path], os.O_RDONLY) if path in self._stand_ins else None

    def _writable_path(self, descriptor: int) -> bytes:
        """A path that always leads to this open file. Raises unless the sandbox may write the file."""
        path = b"/proc/self/fd/%d" % descriptor
        if not (os.readlink(path) + b"/").startswith(self._writable):
            raise OSError(errno.EACCES, "")
        return path

    def _change(self, request: Request, name: str) -> None:
        (folder, path, flags), arguments = _CHANGES[name], request.arguments
        text = request.text(path) if path is not None and arguments[path] else b""
        follow = name != "lchown" and not (flags and arguments[flags] & _NO_FOLLOW)
        descriptor = request.locate(text, WORKING_FOLDER if folder is None else signed(arguments[folder]), follow)
        first = 1 + (path or 0)
        try:
            file = self._writable_path(descriptor)
            if "chmod" in name:
                os.chmod(file, arguments[first] & 0o1777)
            elif "chown" in name:
                syscall(self._numbers["fchownat"], 0, file, *arguments[first : first + 2], 0)
            elif name == "truncate":
                syscall(request.number, file, arguments[first])
            else:
                times = request.memory(first, 32).ljust(32, b"\0") if arguments[first] else None
                syscall(request.number, *([] if folder is None else [0]), file, times, 0)
        finally:
            os.close(descriptor)
        request.finish()

    def _connect(self, request: Request) -> None:
        """Connect a new socket, and put it in the place of the caller's."""
        path = request.memory(1, min(request.arguments[2], 110))[2:].partition(b"\0")[0]
        if not path:  # an abstract name, whose owner cannot be known beforehand
            raise OSError(errno.EACCES, "")
        theirs = signed(request.arguments[0])
        with open(f"/proc/{request.thread}/fdinfo/{theirs}", "rb") as about:
            flags = int(about.read().partition(b"flags:")[2].split()[0], 8)
        descriptor = request.locate(path)

        def connect() -> None:
            try:
                connection = _socket.socket(_socket.AF_UNIX)
                connection.setblocking(not flags & os.O_NONBLOCK)
                connection.connect(self._writable_path(descriptor))
                request.give(connection.detach(), flags, replacing=theirs)
                request.finish()
            except OSError as error:
                request.finish(error.errno or errno.EACCES)
            finally:
                os.close(descriptor)

        _thread.start_new_thread(connect, ())  # it waits while the server's queue is full

    def _check_process_call(self, request: Request, name: str) -> None:
        first, second = map(signed, request.arguments[:2])
        if name in ("setsid", "setpgid"):  # asked only so that they wait while the sandbox is being ended
            allowed = True
        elif name in ("setpriority", "ioprio_set"):  # these can also name all of a user's processes
            allowed = first == (name == "ioprio_set") and (not second or is_descendant(second))
        elif name == "kill" and first <= 0:
            allowed = not first or (first < -1 and is_own_group(-first))
        else:
            allowed = is_descendant(first)
        # A process outside the sandbox appears not to exist, as it would in a namespace.
        request.proceed() if allowed else request.finish(errno.ESRCH)
