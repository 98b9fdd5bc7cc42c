"""What Python does between a function's return and the end of its process, which a call's fork would skip."""

import atexit
import contextlib
import fcntl
import gc
import io
import os
import signal
import stat
import sys
import time
from typing import Any, List

from .folders import Entries
from .versions import PYTHON2

_WAIT_SECONDS = 30


class _TimedOut(BaseException):
    pass


class Exiting(SystemExit):
    """Ends the fork that `close_files` makes, through a normal exit. Nothing may catch it."""


def _time_out(*_: Any) -> None:
    raise _TimedOut


def run_exit_handlers() -> List[str]:
    """Wait for the threads that Python would wait for, and run `atexit`. Returns what the user must be told."""
    notes, threading = [], sys.modules.get("threading")
    if threading and threading.active_count() > 1:
        signal.signal(signal.SIGALRM, _time_out)
        signal.alarm(_WAIT_SECONDS)
        try:
            with contextlib.suppress(Exception):
                threading._shutdown()
            signal.alarm(0)
        except _TimedOut:
            notes.append("A thread still ran {} s after the function returned, and was stopped.".format(_WAIT_SECONDS))
    atexit._run_exitfuncs()
    return notes


def left_open(entries: Entries) -> List[str]:
    """The names of the `entries` that this process still has open for writing."""
    files = {(status.st_dev, status.st_ino): name for name, status in entries.items() if stat.S_ISREG(status.st_mode)}
    found = []
    for number in os.listdir("/proc/self/fd" if sys.platform.startswith("linux") else "/dev/fd") if files else ():
        with contextlib.suppress(OSError, KeyError):
            status = os.fstat(int(number))
            if fcntl.fcntl(int(number), fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR):
                found.append(files[status.st_dev, status.st_ino])
    return found


def close_files() -> None:
    """Flush open files by letting a fork exit normally. Nothing else flushes Python, C, Fortran and HDF5 alike."""
    for item in gc.get_objects():  # What an exit flushes depends on the order in which it frees things.
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(Exception):
                if type(getattr(item, "buffer", item).raw) is io.FileIO:  # not through a compressor
                    item.flush()
    copy = os.fork()
    if not copy:
        raise Exiting(0)
    deadline = time.monotonic() + 10 * _WAIT_SECONDS
    while not os.waitpid(copy, os.WNOHANG)[0]:
        if time.monotonic() > deadline:
            raise OSError("A file that the function left open could not be closed. Close it before returning.")
        time.sleep(0.002)


def flush_files() -> None:
    """Flush Python's open files, in a process that must keep running."""
    if PYTHON2:  # its files are the C library's
        __import__("ctypes").CDLL(None).fflush(None)
    for item in gc.get_objects():
        if issubclass(type(item), io.IOBase):
            with contextlib.suppress(Exception):
                item.flush()
