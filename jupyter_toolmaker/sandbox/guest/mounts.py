"""Mounts that only one call sees, where the sandbox lets a process have namespaces of its own.

They give it no new reach: what is read-only outside these namespaces is locked so inside them.
"""

import contextlib
import ctypes
import os
import struct
from typing import Iterator, List

_NEW_USER, _NEW_MOUNTS, _BIND, _RECURSIVE, _DETACH, _ADMIN = 0x10000000, 0x20000, 0x1000, 0x4000, 2, 1 << 21
_libc = ctypes.CDLL(None, use_errno=True)
_made: List[str] = []
possible = False


def _check(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _use(capabilities: int) -> None:
    _check(_libc.capset(struct.pack("Ii", 0x20080522, 0), struct.pack("6I", capabilities, _ADMIN, 0, 0, 0, 0)))


@contextlib.contextmanager
def _allowed() -> Iterator[None]:
    _use(_ADMIN)
    try:
        yield
    finally:
        _use(0)


def _enter() -> None:
    user, group = os.getuid(), os.getgid()
    _check(_libc.unshare(_NEW_USER | _NEW_MOUNTS))
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", "{0} {0} 1".format(user)),
        ("gid_map", "{0} {0} 1".format(group)),
    ):
        with open("/proc/self/" + name, "w") as file:
            file.write(text)
    _use(0)


def begin() -> None:
    """Enter new namespaces, once per worker. A child tries first, since a system may refuse halfway through."""
    global possible
    trial = os.fork()
    if not trial:
        try:
            _enter()
            bind("/dev/null", "/dev/null")
            os._exit(0)
        finally:
            os._exit(1)
    if not os.waitpid(trial, 0)[1]:
        _enter()
        possible = True


def separate() -> None:
    """Give a call's process its own mounts, which end with it. This must run before it starts threads."""
    if possible:
        with _allowed():
            _check(_libc.unshare(_NEW_MOUNTS))


def bind(source: str, target: str) -> None:
    with _allowed():
        _check(_libc.mount(os.fsencode(source), os.fsencode(target), None, ctypes.c_ulong(_BIND | _RECURSIVE), None))
    _made.append(target)


def undo() -> None:
    """Remove the last call's mounts, in a process that serves more than one call."""
    while _made:
        with _allowed():
            _libc.umount2(os.fsencode(_made.pop()), _DETACH)
