"""Ending the processes that a call has started."""

import contextlib
import os
import signal
import sys
import time

_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Become the parent of every descendant that loses its own, so that a daemon cannot slip away."""
    if sys.platform.startswith("linux"):
        import ctypes

        ctypes.pythonapi.prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def reap() -> bool:
    """Collect the children that have ended. Returns whether any is left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            continue
    except ChildProcessError:
        return False
    return True


def end_all() -> bool:
    """Kill every descendant of this process. Returns True if none is left."""
    deadline, me = time.monotonic() + 2, str(os.getpid()).encode()
    while reap():
        if time.monotonic() > deadline or not os.path.isdir("/proc"):
            return False
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, IndexError), open("/proc/" + name + "/stat", "rb") as file:
                if file.read().rpartition(b")")[2].split()[1] == me:
                    os.kill(int(name), signal.SIGKILL)
        time.sleep(0.001)
    return True
