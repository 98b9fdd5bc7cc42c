"""Showing a make as it happens, wherever it runs."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..events import Entry
from .text import Printer, trajectory_text
from .trajectory import Trajectory

_INTERVAL = 0.2  # The server drops output that comes much faster.


def current_shell() -> Any:
    """IPython's shell, without importing IPython where it is not already running."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def in_kernel() -> bool:
    return hasattr(current_shell(), "kernel")


class _Display:
    """One output, redrawn. It appears with the first event, so that reusing a tool shows no trajectory."""

    def __init__(self) -> None:
        self._trajectory, self._lock, self._done = Trajectory(), threading.Lock(), threading.Event()
        self._handle: Any = None
        self._changed = False
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __call__(self, entry: Entry) -> None:
        with self._lock:
            self._trajectory.add(entry)
            self._changed = True
        if not self._handle:
            from IPython.display import display

            self._handle = display(self._bundle(), raw=True, display_id=True)
            self._ticker.start()

    def _bundle(self) -> dict[str, Any]:
        from .html import trajectory_html

        with self._lock:
            self._changed = False
            return {
                "text/plain": trajectory_text(self._trajectory),
                "text/html": trajectory_html(self._trajectory, time.time()),
            }

    def _tick(self) -> None:
        drawn = time.monotonic()
        while not self._done.wait(_INTERVAL):
            # A redraw closes the folds that the reader has opened, so the clock alone seldom causes one.
            if self._changed or time.monotonic() - drawn > 5:
                self._handle.update(self._bundle(), raw=True)
                drawn = time.monotonic()

    def close(self) -> None:
        self._done.set()
        if self._ticker.is_alive():
            self._ticker.join()
        if self._handle:
            self._handle.update(self._bundle(), raw=True)


@contextmanager
def watching() -> Iterator[Callable[[Entry], None]]:
    if not in_kernel():
        yield Printer(sys.stderr)
        return
    display = _Display()
    try:
        yield display
    finally:
        display.close()
