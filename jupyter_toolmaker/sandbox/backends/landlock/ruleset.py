"""Landlock's own system calls. See the kernel's Documentation/userspace-api/landlock.rst."""

import ctypes
import os
import stat
import struct

# The versions from which the kernel itself keeps signals, and connections to Unix sockets, inside the sandbox.
SCOPED_SIGNALS, SCOPED_SOCKETS = 6, 9
_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_EXECUTE, _WRITE, _READ, _LIST, _MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE, _IOCTL, _CONNECT = (
    1 << bit for bit in (0, 1, 2, 3, 6, 11, 14, 15, 16)
)
_OF_A_FILE = _EXECUTE | _WRITE | _READ | _TRUNCATE | _IOCTL | _CONNECT
# How many rights over files there are, from each version that added one.
_RIGHTS = {2: 14, 3: 15, 5: 16, SCOPED_SOCKETS: 17}
libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def syscall(*arguments: int | bytes | None) -> int:
    return checked(libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)))


def version() -> int:
    """The version of the kernel's Landlock, or 0."""
    try:
        return syscall(_CREATE, None, 0, 1)
    except OSError:
        return 0


def restrict(version: int, readable: list[bytes], writable: list[bytes], devices: list[bytes]) -> None:
    """Let this process and its children open only these paths from now on. Missing paths are skipped."""
    handled = (1 << max(count for since, count in _RIGHTS.items() if since <= version)) - 1
    # No rights over TCP are handled: the filter refuses the socket itself, of every protocol.
    attributes = struct.pack("QQQ", handled, 0, 0b11 if version >= SCOPED_SIGNALS else 0)
    ruleset = syscall(_CREATE, attributes, len(attributes), 0)
    for paths, rights in (
        (readable, _EXECUTE | _READ | _LIST),
        (writable, ~(_MAKE_CHAR | _MAKE_BLOCK | _IOCTL)),
        (devices, _READ | _WRITE | _TRUNCATE | _IOCTL),
    ):
        for path in filter(os.path.exists, paths):
            descriptor = os.open(path, os.O_PATH)
            fitting = handled if stat.S_ISDIR(os.fstat(descriptor).st_mode) else handled & _OF_A_FILE
            syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights & fitting, descriptor), 0)
            os.close(descriptor)
    syscall(_RESTRICT, ruleset, 0)
    os.close(ruleset)
