"""Stopping a call without ending the process that keeps the user's objects.

The host writes an `interrupt` message, which a busy process would not read. So the worker that supervises it sends a signal
whenever input is waiting. That signal is ignored by default, and so does nothing to any other call.
"""

import select
import signal
import sys
from typing import Any, Callable, List

from .channel import Channel

NUDGE = signal.SIGURG
_running: List[None] = []


def listen(channel: Channel) -> None:
    def on_signal(*_: Any) -> None:
        if _running and select.select([channel.incoming], [], [], 0)[0] and not channel.waiting:
            channel.skip()
            raise KeyboardInterrupt

    signal.signal(NUDGE, on_signal)
    if sys.version_info < (3, 5):  # these do not repeat a system call that a signal cut short
        signal.siginterrupt(NUDGE, False)


def interruptible(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    _running.append(None)
    try:
        return function(*args, **kwargs)
    finally:
        _running.pop()
