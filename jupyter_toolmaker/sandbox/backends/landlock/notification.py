"""A system call that waits for the broker, and the ways to answer it. See seccomp_unotify(2)."""

import errno
import fcntl
import os
import struct

_RECEIVE, _SEND, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
WORKING_FOLDER = -100


def signed(word: int) -> int:
    """Read a system call's argument as a C `int`."""
    return (word + 2**31) % 2**32 - 2**31


def enable_fast_wakeups(listener: int) -> None:
    """Ask the kernel to switch directly between a caller and the broker, which is faster. Needs Linux 6.6."""
    try:
        fcntl.ioctl(listener, _SET_FLAGS, 1)
    except OSError:
        return


class Request:
    def __init__(self, listener: int) -> None:
        self._listener = listener
        fields = struct.unpack("QIIiIQ6Q", fcntl.ioctl(listener, _RECEIVE, bytes(80)))
        self._identity: int = fields[0]
        self.thread: int = fields[1]
        self.number: int = fields[3]
        self.arguments: tuple[int, ...] = fields[6:]

    def memory(self, index: int, size: int) -> bytes:
        """A copy of what an argument points to. The caller may change the original at any time."""
        descriptor = os.open(f"/proc/{self.thread}/mem", os.O_RDONLY)
        try:
            return os.pread(descriptor, size, self.arguments[index])
        except OverflowError:
            raise OSError(errno.EFAULT, "") from None
        finally:
            os.close(descriptor)

    def text(self, index: int) -> bytes:
        return self.memory(index, 4096).partition(b"\0")[0]

    def locate(self, path: bytes, folder: int = WORKING_FOLDER, follow: bool = True) -> int:
        """A descriptor of the file that the caller means; with no path, of `folder` itself."""
        own = b"/proc/%d/" % self.thread
        if path.startswith(b"/proc/self/"):
            path = own + path.removeprefix(b"/proc/self/")
        base = own + (b"cwd" if folder == WORKING_FOLDER else b"fd/%d" % folder)
        if not path:
            return os.open(base, os.O_PATH)
        return os.open(os.path.join(base, path), os.O_PATH | (0 if follow else os.O_NOFOLLOW))

    def finish(self, error: int = 0, flags: int = 0) -> None:
        try:
            fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", self._identity, 0, -error, flags))
        except FileNotFoundError:  # the caller was killed meanwhile
            return

    def proceed(self) -> None:
        """Let the kernel carry on. That is safe only if Landlock checks the call, or it was judged by numbers alone."""
        self.finish(flags=1)

    def give(self, descriptor: int, flags: int, replacing: int | None = None) -> None:
        """Hand a descriptor over: as the call's result, or in place of one that the caller has."""
        how = (2, descriptor, 0) if replacing is None else (1, descriptor, replacing)
        try:
            fcntl.ioctl(
                self._listener, _ADD_DESCRIPTOR, struct.pack("QIIII", self._identity, *how, flags & os.O_CLOEXEC)
            )
        finally:
            os.close(descriptor)
